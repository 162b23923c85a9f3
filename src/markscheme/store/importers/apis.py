"""What model APIs return: batch results, and responses saved bare or inside a row."""

from __future__ import annotations

from typing import Any

from markscheme.model.answer import Row
from markscheme.store.importers.transcripts import user_text
from markscheme.store.responses import Reply, error_text, get_nested, replies_of

_HOLDERS = ("response", "body", "completion", "result", "raw_response")
_OURS = ("id", "arm", "repeat", "input", "expected", "group", "holdout", "cost", "seconds")


def is_batch_result(row: Row) -> bool:
    response = row.get("response")
    is_openai = get_nested(response, "status_code") is not None or (response is None and bool(row.get("error")))
    return "custom_id" in row and (is_openai or get_nested(row, "result", "type") is not None)


def batch_rows(row: Row) -> list[Row]:
    kind, status = get_nested(row, "result", "type"), get_nested(row, "response", "status_code")
    body = get_nested(row, "result", "message") or get_nested(row, "response", "body")
    error = row.get("error") or get_nested(row, "result", "error") or get_nested(body, "error")
    if kind not in (None, "succeeded") or status not in (None, 200) or row.get("error"):
        replies = [Reply(error=error_text(error or f"the request ended as {kind or status}"))]
    else:
        replies = replies_of(body) or [Reply(error="the result holds no model's response")]
    return _rows(replies, {**_ours(row), "id": row["custom_id"]})


def is_response(row: Row) -> bool:
    return _holder(row) is not None or any(not reply.error or reply.model for reply in replies_of(row))


def response_rows(row: Row) -> list[Row]:
    holder = _holder(row)
    if holder is None:
        replies, rest = replies_of(row), _ours(row)
    else:
        replies, rest = replies_of(row[holder]), {name: value for name, value in row.items() if name != holder}
    if asked := user_text(get_nested(row, "request", "messages") or row.get("messages")):
        rest.setdefault("input", asked)
    if id := row.get("custom_id") or (None if "id" in row else row.get("key")):
        rest["id"] = id
    return _rows(replies, rest)


def _holder(row: Row) -> str | None:
    return next((name for name in _HOLDERS if replies_of(row.get(name))), None)


def _ours(row: Row) -> Row:
    return {name: row[name] for name in _OURS if name in row}


def _rows(replies: list[Reply], rest: dict[str, Any]) -> list[Row]:
    """Several choices are repeats."""
    rest = {name: value for name, value in rest.items() if value is not None}
    return [{**reply.row(), **rest, **({"repeat": at} if replies[1:] else {})} for at, reply in enumerate(replies)]
