"""Import what model APIs return: batch results, and saved responses."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from markscheme.conversation.messages import is_conversation, read_messages, user_text
from markscheme.conversation.transcripts import with_conversation
from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.fields import CASE_FIELDS
from markscheme.model.json_text import parsed
from markscheme.store.importers.base import Importer, without_nulls
from markscheme.store.responses import Reply, error_text, get_nested, objects, replies_of

_RESPONSE_KEYS = ("response", "body", "completion", "result", "raw_response")
_NOT_IN_A_RESPONSE = (*CASE_FIELDS, "arm", "repeat", "cost", "seconds")


class BatchResultImporter(Importer):
    """A line of the results of OpenAI's or Anthropic's batch API."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has a `custom_id`, and either provider's kind of result."""
        response = row.get("response")
        is_openai = get_nested(response, "status_code") is not None or (response is None and bool(row.get("error")))
        return "custom_id" in row and (is_openai or get_nested(row, "result", "type") is not None)

    def convert(self, row: Row) -> list[Row]:
        """The result's answers, or its error, under its `custom_id`."""
        outcome, status = get_nested(row, "result", "type"), get_nested(row, "response", "status_code")
        body = get_nested(row, "result", "message") or get_nested(row, "response", "body")
        error = row.get("error") or get_nested(row, "result", "error") or get_nested(body, "error")
        if outcome not in (None, "succeeded") or status not in (None, 200) or row.get("error"):
            replies = [Reply(error=error_text(error or f"the request ended as {outcome or status}"))]
        else:
            replies = replies_of(body) or [Reply(error="the result holds no model's response")]
        return _answer_rows(replies, {**_added_fields(row), "id": row["custom_id"]})


class ResponseImporter(Importer):
    """An API response that was saved by itself, or under a key of a row."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row is or holds a response. An error alone, with no model, could be anyone's."""
        return _response_key(row) is not None or any(
            not reply.error or reply.model or reply.finish for reply in replies_of(row)
        )

    def convert(self, row: Row) -> list[Row]:
        """The response's answers, with the row's other fields."""
        key = _response_key(row)
        if key is None:
            replies, fields = replies_of(row), _added_fields(row)
            if is_conversation(row.get("messages")):
                fields["messages"] = row["messages"]
        else:
            replies, fields = replies_of(row[key]), {name: value for name, value in row.items() if name != key}
        with suppress(UnreadableMessage):  # the request is not graded, and a check that reads `turns` reports it
            if asked := user_text(read_messages(get_nested(row, "request", "messages") or row.get("messages"))):
                fields.setdefault("input", asked)
        if row.get("custom_id"):
            fields["id"] = row["custom_id"]
        elif "id" not in row and row.get("key"):
            fields["id"] = row["key"]
        answers = _answer_rows(replies, fields)
        if "messages" not in fields and (sent := _messages_sent(row.get("request"))):
            return [with_request(answer, sent) for answer in answers]
        return answers


def _messages_sent(request: Any) -> list[Any] | None:
    """The vendor's messages in a saved request."""
    request = parsed(request)
    bodies = objects([request, parsed(get_nested(request, "body"))])
    lists = (body.get(key) for body in bodies for key in ("messages", "contents", "input"))
    return next((messages for messages in lists if type(messages) is list and is_conversation(messages)), None)


def with_request(answer: Row, sent: list[Any]) -> Row:
    """The answer as the end of the conversation that its request held."""
    if "output" not in answer:
        return answer
    reply = {"role": "assistant", "content": answer["output"], "tool_calls": answer.get("tool_calls")}
    answer = {**answer, "messages": [*sent, *(answer.get("messages") or [reply])]}
    with suppress(UnreadableMessage):  # a check that reads `turns` reports it
        return with_conversation({name: value for name, value in answer.items() if name != "tool_calls"})
    return answer


def _response_key(row: Row) -> str | None:
    """The key under which the row holds a response, if it does."""
    return next((name for name in _RESPONSE_KEYS if replies_of(row.get(name))), None)


def _added_fields(response: Row) -> Row:
    """The answer's fields that a user has put beside the API's own."""
    return {name: response[name] for name in _NOT_IN_A_RESPONSE if name in response}


def _answer_rows(replies: list[Reply], fields: Row) -> list[Row]:
    """A row for each reply. Several choices in one response become repeats."""
    rows = [{**reply.row(), **without_nulls(fields)} for reply in replies]
    for reply, row in zip(replies, rows, strict=True):
        if reply.unread:
            row["messages"] = reply.unread
        elif reply.messages and type(fields.get("messages")) is list and is_conversation(fields["messages"]):
            row["messages"] = [*fields["messages"], *reply.messages]
    if len(rows) > 1:
        for repeat, row in enumerate(rows):
            row["repeat"] = repeat
    return rows
