"""An answer's row as a conversation: its turns, and its calls paired with their results."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from markscheme.conversation.messages import (
    is_conversation,
    is_message,
    last_reply,
    read_messages,
    response_messages,
    stored_call,
)
from markscheme.conversation.parts import read_call, result_text
from markscheme.extraction.read import visible_text
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import Call, Conversation, Turn, UnreadableMessage
from markscheme.model.json_text import loads

_MAY_BE_MESSAGE = re.compile(r'"(?:assistant|model|ai|AIMessage|function_call|tool_calls|parts)"')


def conversation_of(row: Row) -> Conversation:
    """The turns and calls of any answer. One with no conversation has one assistant turn.

    Raises UnreadableMessage, as do the other functions here that take a row.
    """
    messages = messages_of(row)
    if messages is not None:
        return pair_calls(messages)
    calls = _own_calls(row)
    return Conversation([Turn("assistant", visible_text(raw_of(row.get("output"))), tuple(calls))], calls)


def messages_of(row: Row) -> list[Row] | None:
    """An answer's whole conversation in the stored form, or None if it has none.

    That is its `messages`, with its `output` and `tool_calls` where the messages do not hold them already.
    """
    replies = messages_in_output(row.get("output"))
    if is_conversation(row.get("messages")):
        messages = read_messages(row["messages"])
        if replies is None:
            messages = _with_output(messages, row.get("output"))
        elif not _holds_output(messages, row["output"]):
            messages = _with_replies(messages, read_messages(replies))
    elif replies is not None:
        messages = read_messages(replies)
    else:
        return None
    if row.get("tool_calls"):
        return _with_calls(messages, _own_calls(row))
    return messages


def messages_in_output(output: Any) -> list[Any] | None:
    """The vendor's messages, if an `output` is itself an assistant's message or an API's response."""
    if type(output) is str:
        if not (output.startswith(("{", "[")) and _MAY_BE_MESSAGE.search(output)):
            return None
        try:
            output = loads(output)
        except ValueError:
            return None
    if type(output) is list and output and all(map(_is_whole_message, output)):
        return output
    return response_messages(output)


def _is_whole_message(value: Any) -> bool:
    """Whether a value is a message, and not a model's own record that happens to have a `role`."""
    if type(value) is not dict or not is_message(value):
        return False
    return "role" not in value or bool(value.keys() & {"content", "parts", "tool_calls"})


def tool_calls_of(row: Row) -> Any:
    """An answer's `tool_calls`: its own field, unless its conversation has calls that the field lacks."""
    own = row.get("tool_calls") or []
    messages = messages_of(row)
    if messages is None:
        return own
    calls = pair_calls(messages).calls
    if len(calls) == len(own):
        return own
    return [as_tool_call(call) for call in calls]


def as_tool_call(call: Call) -> Row:
    """A call as an item of an answer's `tool_calls`."""
    stored: Row = {"name": call.name, "arguments": call.arguments}
    if call.id:
        stored["id"] = call.id
    if call.result is not None:
        stored["result"] = call.result
    return stored


def pair_calls(messages: Sequence[Row]) -> Conversation:
    """The turns and calls of messages in the stored form. There is one turn for each message."""
    turns: list[Turn] = []
    calls: list[Call] = []
    waiting: list[int] = []  # the positions in `calls` of those with no result yet
    for index, message in enumerate(messages):
        role, text, name = message["role"], message["content"], ""
        if role == "assistant":
            text = visible_text(text) or message.get("refusal", "")
            for call in message.get("tool_calls", ()):
                waiting.append(len(calls))
                calls.append(Call(call["name"], call["arguments"], index, call.get("id", "")))
        elif role == "tool":
            name = message.get("name", "")
            position = _answered_call(message, calls, waiting)
            if position is not None:
                waiting.remove(position)
                made = calls[position]
                name = made.name
                calls[position] = Call(name, made.arguments, made.turn, made.id, text, "is_error" in message, index)
        turns.append(Turn(role, text, (), name))
    for call in calls:
        turn = turns[call.turn]
        turns[call.turn] = Turn(turn.role, turn.text, (*turn.calls, call))
    return Conversation(turns, calls)


def _answered_call(result: Row, calls: list[Call], waiting: list[int]) -> int | None:
    """The position of the call that a result answers: by id, or else by name and order within the latest turn."""
    id, name = result.get("tool_call_id"), result.get("name")
    matching = [position for position in waiting if calls[position].id == id]
    if len(matching) == 1:
        return matching[0]
    if not matching:
        matching = [position for position in waiting if not (id and calls[position].id)]
    if name:
        matching = [position for position in matching if calls[position].name == name]
    return next((position for position in matching if calls[position].turn == calls[matching[-1]].turn), None)


def _own_calls(row: Row) -> list[Call]:
    """The calls in the row's `tool_calls`, as those of its first turn."""
    stored = row.get("tool_calls") or []
    if type(stored) is not list:
        raise UnreadableMessage("`tool_calls` is not a list")
    calls = []
    for item in stored:
        try:
            call = read_call(item)
        except UnreadableMessage as error:
            raise UnreadableMessage(f"`tool_calls` {error}") from None
        result = None if item.get("result") is None else result_text(item["result"])
        calls.append(Call(call.name, call.arguments, 0, call.id, result, item.get("is_error") is True))
    return calls


def _with_output(messages: list[Row], output: Any) -> list[Row]:
    if output is None or _holds_output(messages, output):
        return messages
    return [*messages, {"role": "assistant", "content": raw_of(output)}]


def _holds_output(messages: list[Row], output: Any) -> bool:
    """Whether the assistant's last message is this output."""
    last = last_reply(messages)
    if last is None:
        return False
    if type(output) is str:
        return output == last["content"] or visible_text(output).strip() == visible_text(last["content"]).strip()
    return bool(_json_or_text(last["content"]) == output)


def _with_replies(messages: list[Row], replies: list[Row]) -> list[Row]:
    if messages[-len(replies) :] == replies:
        return messages
    return messages + replies


def _with_calls(messages: list[Row], calls: list[Call]) -> list[Row]:
    """The messages, with those of `calls` that they lack added to the last reply."""
    made = [_identity(call) for call in pair_calls(messages).calls]
    lacking = []
    for call in calls:
        if _identity(call) in made:
            made.remove(_identity(call))
        else:
            lacking.append(call)
    if not lacking:
        return messages
    stored = [stored_call(read_call(as_tool_call(call))) for call in lacking]
    last: Row = {"role": "assistant", "content": ""}
    if messages and messages[-1]["role"] == "assistant":
        *messages, last = messages
    last = {**last, "tool_calls": [*last.get("tool_calls", ()), *stored]}
    results = [
        {"role": "tool", "content": call.result, "tool_call_id": call.id, "name": call.name, "is_error": call.failed}
        for call in lacking
        if call.result is not None
    ]
    return [*messages, last, *read_messages(results)]


def _identity(call: Call) -> tuple[str, Any]:
    return call.name, _json_or_text(call.arguments or "{}")


def _json_or_text(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return text
