"""A transcript: a row that holds a conversation, and no `output`. Its answer is the assistant's last message."""

from __future__ import annotations

from typing import Any

from markscheme.conversation.messages import is_conversation, is_from_assistant, last_reply, read_messages, user_text
from markscheme.conversation.plain import read_plain
from markscheme.conversation.turns import recorded_messages, transcript_fields
from markscheme.model.answer import Row
from markscheme.model.conversation import StoredMessages, UnreadableMessage, ends_on_user
from markscheme.model.finish import finish_name, finish_reason_in
from markscheme.model.json_text import loads

_ONLY_CONTENT = frozenset(("role", "content", "tool_calls"))


def transcript_row(row: Row, messages: list[Row]) -> Row:
    """The answer in a transcript, given its messages in the stored form. With no reply in them, it is an error row."""
    others = row.copy()
    for name in ("messages", "output", "tool_calls"):
        others.pop(name, None)
    if row.get("tool_calls"):
        messages = recorded_messages({"messages": messages, "tool_calls": row["tool_calls"]}) or messages
    if last_reply(messages) is None or (row.get("error") and ends_on_user(messages)):
        error = row.get("error") or "the transcript ends before the model's reply"
        return {"input": user_text(messages), **others, "error": error}
    fields = transcript_fields(messages)
    return {"input": user_text(messages), **fields, **_ending(row, messages), **others}


def plain_transcript_row(row: Row) -> Row | None:
    """A short path to `transcript_row`, for a row with no output, calls or error. None unless it is plain."""
    plain = read_plain(row["messages"])
    if plain is None or (reply := last_reply(plain.messages)) is None:
        return None
    answer = {"input": user_text(plain.messages), "output": reply["content"], **row}
    answer["messages"] = StoredMessages(plain.messages)
    if plain.tool_calls:
        answer["tool_calls"] = plain.tool_calls
    return answer


def as_answer(value: Any) -> Any:
    """The answer's row if a value is a transcript or a bare list of messages, and otherwise the value itself.

    Raises UnreadableMessage.
    """
    if type(value) is list and is_conversation(value):
        value = {"messages": value}
    if type(value) is dict and "output" not in value and is_conversation(value.get("messages")):
        return transcript_row(value, read_messages(value["messages"]))
    return value


def with_conversation(row: Row) -> Row:
    """An answer that a program gave with `messages`, in the form that is stored. Its `output`, if any, is kept.

    Raises UnreadableMessage.
    """
    messages = read_messages(row["messages"])
    messages = recorded_messages({**row, "messages": StoredMessages(messages)}) or messages
    if last_reply(messages) is None:
        raise UnreadableMessage("none of the messages is the assistant's")
    if "output" in row:
        return {**row, **transcript_fields(messages), "output": row["output"]}
    return {**_ending(row, messages), **row, **transcript_fields(messages)}


def _ending(row: Row, messages: list[Row]) -> Row:
    """The finish and the refusal that the assistant's last message gives. The row's own finish comes first."""
    fields = {}
    if reason := _last_finish_reason(row["messages"]):
        fields["finish"] = finish_name(finish_reason_in(row) or reason)
    if refusal := (last_reply(messages) or {}).get("refusal"):
        fields["api_refusal"] = refusal
    return fields


def _last_finish_reason(messages: Any) -> Any:
    """The reason for stopping that the assistant's last message gives, in the vendor's own messages."""
    if type(messages) is str:
        messages = loads(messages)
    if type(messages) is dict:  # one message, or an API's response
        if messages.get("status") == "incomplete":
            return "incomplete"
        replies = messages.get("choices") or messages.get("candidates")
        if type(replies) is list and type(replies[0]) is dict:
            return finish_reason_in(replies[0])
        return finish_reason_in(messages)
    for message in reversed(messages):
        if type(message) is not dict or message.get("role") in ("user", "tool"):
            continue
        if message.get("role") == "assistant" or is_from_assistant(message):
            if message.keys() <= _ONLY_CONTENT:
                return None
            fields = message.get("kwargs") or message.get("data")  # LangChain's wrappers
            return finish_reason_in(fields if type(fields) is dict else message)
    return None
