"""Import chat transcripts."""

from __future__ import annotations

from typing import Any

from markscheme.files.mapping import LIKELY_COLUMNS
from markscheme.model.answer import Row
from markscheme.model.finish import finish_name, finish_reason_in
from markscheme.store.importers.base import Importer
from markscheme.store.responses import Reply, message_reply, objects, text_of

_MODEL_ROLES = ("assistant", "model")


class TranscriptImporter(Importer):
    """A row with a `messages` list, whose last turn is the answer."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has messages, and no answer in another column."""
        messages = objects(row.get("messages"))
        if "output" in row or not (messages and all("role" in message for message in messages)):
            return False
        # Messages that are only the prompt have their answer in another column.
        return _last_reply(messages) is not None or not row.keys() & set(LIKELY_COLUMNS["output"])

    def convert(self, row: Row) -> list[Row]:
        """The model's last turn as the answer, and the user's turns as the input."""
        messages = objects(row["messages"])
        last = _last_reply(messages)
        if last is None:
            reply = Reply(error="the transcript ends before the model's reply")
        else:
            finish = finish_name(finish_reason_in(row) or finish_reason_in(last))
            reply = message_reply(last)._replace(tool_calls=tool_calls_in(messages), finish=finish)
        others = {name: value for name, value in row.items() if name != "messages"}
        return [{"input": user_text(messages), **reply.row(), **others}]


def user_text(messages: Any) -> str:
    """The text of the user's messages, with a blank line between them."""
    return "\n\n".join(text_of(message.get("content")) for message in objects(messages) if _is_user(message))


def tool_calls_in(messages: list[Row]) -> list[Row]:
    """Every call that the model made, with its result where the transcript has one."""
    calls: list[Row] = []
    waiting: dict[str, Row] = {}
    for message in messages:
        if message.get("role") in _MODEL_ROLES:
            made = message_reply(message).tool_calls or []
            calls += made
            waiting |= {str(call["id"]): call for call in made if "id" in call}
        for result in (message, *objects(message.get("content"))):
            if call := waiting.pop(str(result.get("tool_call_id") or result.get("tool_use_id")), None):
                call["result"] = text_of(result.get("content"))
    return calls


def _is_user(message: Row) -> bool:
    """Whether the user wrote the message. Anthropic also sends tools' results with the role `user`."""
    parts = objects(message.get("content"))
    only_results = bool(parts) and all(part.get("type") == "tool_result" for part in parts)
    return message.get("role") == "user" and not only_results


def _last_reply(messages: list[Row]) -> Row | None:
    """The model's last message, unless the user wrote after it."""
    for message in reversed(messages):
        if message.get("role") in _MODEL_ROLES:
            return message
        if _is_user(message):
            break
    return None
