"""Recognise the chunks of a streamed response. Each holds a few words, and must not be graded as an answer."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Row
from markscheme.model.finish import finish_reason_in
from markscheme.model.json_text import loads
from markscheme.store.responses import get_nested, objects

_ANTHROPIC_EVENTS = ("message_start", "content_block_start", "content_block_delta", "message_delta")
_BEDROCK_EVENTS = frozenset(("messageStart", "contentBlockDelta"))
_HOLDERS = ("chunk", "data", "response", "body")
_MAX_LINES = 5


def stream_error(rows: Sequence[Row], path: str) -> Diagnostic | None:
    """An error if a file's first rows are a stream's chunks, bare or each under a key."""
    for bodies in (rows, *(objects([row.get(key) for row in rows]) for key in _HOLDERS)):
        if any(map(_is_chunk, bodies)) or _continue_each_other(bodies):
            hint = "save each whole response, with streaming off, or join each stream's text into one row's `output`"
            return Diagnostic("these are the chunks of a streamed response, and not answers", hint, path)
    return None


def first_events(text: str) -> list[Row]:
    """The objects on a text's first lines, whether they are JSON lines or server-sent events."""
    events: list[Any] = []
    for line in text.split("\n", _MAX_LINES)[:_MAX_LINES]:
        if line.startswith(("{", "data:")):
            try:
                events.append(loads(line.removeprefix("data:")))
            except ValueError:
                break
    return objects(events)


def _is_chunk(body: Row) -> bool:
    """Whether the body says of itself that it is a chunk."""
    kind = str(body.get("type"))
    is_ollama = body.get("done") in (False, "false", "False") and {"model", "created_at"} <= body.keys()
    is_openai = body.get("object") == "chat.completion.chunk" or any(
        choice.get("delta") and not choice.get("message") for choice in objects(body.get("choices"))
    )
    is_responses = kind.startswith("response.") and (kind.endswith(".delta") or kind == "response.created")
    return is_ollama or is_openai or is_responses or kind in _ANTHROPIC_EVENTS or bool(body.keys() & _BEDROCK_EVENTS)


def _continue_each_other(bodies: Sequence[Row]) -> bool:
    """Whether a response has no finish, and the next goes on with it. Gemini's chunks look like whole responses."""
    for body, following in pairwise(bodies):
        now, then = (objects(each.get("candidates") or each.get("choices")) for each in (body, following))
        if not now or not then or finish_reason_in(now[0]) or "message" in now[0]:
            continue
        ids = [each.get("responseId") or each.get("response_id") or each.get("id") for each in (body, following)]
        is_gemini = get_nested(now[0], "content", "parts") is not None
        is_api = is_gemini or body.get("object") == "text_completion"
        if is_api and ids[0] == ids[1] and "repeat" not in body and (ids[0] or finish_reason_in(then[0])):
            return True
    return False
