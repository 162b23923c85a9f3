"""An answer's row as a conversation: its turns, and its calls paired with their results."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from markscheme.conversation.messages import (
    is_conversation,
    is_from_assistant,
    is_reply_list,
    is_unknown_call,
    last_reply,
    read_messages,
    response_messages,
)
from markscheme.conversation.parts import (
    ARGUMENT_KEYS,
    NOT_RECORDED,
    ToolCall,
    first_given,
    is_call,
    read_call,
    result_text,
    stored_call,
)
from markscheme.conversation.search import CALL_COLUMNS, column_calls
from markscheme.conversation.written import with_written_calls
from markscheme.extraction.read import visible_text
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import MAY_BE_MESSAGE, Call, Conversation, StoredMessages, Turn, UnreadableMessage
from markscheme.model.json_text import parsed


def conversation_of(row: Row) -> Conversation:
    """The turns and calls of any answer. One with no conversation has one assistant turn.

    Raises UnreadableMessage, as do the other functions here that take a row.
    """
    messages = messages_of(row)
    if messages is not None:
        return pair_calls(messages)
    calls = _own_calls(_with_call_columns(row))
    reply = {**_reply_of(row), "tool_calls": [{"name": call.name, "arguments": call.arguments} for call in calls]}
    calls += pair_calls(with_written_calls([reply])).calls[len(calls) :]
    return Conversation([Turn("assistant", visible_text(reply["content"]), tuple(calls))], calls)


def recorded_turns(row: Row) -> list[Turn]:
    """An answer's turns, without looking for calls in their text."""
    return pair_calls(recorded_messages(row) or [_reply_of(row)]).turns


def messages_of(row: Row) -> list[Row] | None:
    """An answer's whole conversation in the stored form, or None if it has none.

    It has the calls on record, those that are written in the text, and those that only a result shows.
    """
    messages = recorded_messages(_with_call_columns(row))
    if messages is None:
        return None
    return _with_implied_calls(with_written_calls(messages))


def recorded_messages(row: Row) -> list[Row] | None:
    """An answer's `messages`, with its `output` and `tool_calls` where the messages do not hold them already."""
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
    if row.get("tool_calls") and row["tool_calls"] != tool_calls_in(messages):
        return _with_calls(messages, _own_calls(row))
    return messages


def messages_in_output(output: Any) -> list[Any] | None:
    """The vendor's messages, if an `output` is itself an assistant's message or an API's response."""
    if type(output) is str:
        if not (output.startswith(("{", "[")) and MAY_BE_MESSAGE.search(output)):
            return None
        output = parsed(output)
    if type(output) is not list:
        return response_messages(output) or _calls_as_message([output])
    if is_reply_list(output) or (any(map(is_from_assistant, output)) and any(map(is_unknown_call, output))):
        return output
    return _calls_as_message(output)


def _calls_as_message(parts: list[Any]) -> list[Any] | None:
    """An assistant's message with these parts, if any of them is a tool call."""
    if any(map(is_call, parts)):
        return [{"role": "assistant", "content": parts}]
    return None


def transcript_fields(messages: list[Row]) -> Row:
    """The fields of the answer that a conversation is. It is in the stored form, and has an assistant's message."""
    last = last_reply(messages)
    assert last is not None
    fields = {"output": last["content"], "messages": StoredMessages(messages)}
    if calls := tool_calls_in(messages):
        fields["tool_calls"] = calls
    return fields


def tool_calls_of(row: Row) -> Any:
    """An answer's `tool_calls`: its own field, unless its conversation has calls that the field lacks.

    A call that is only written in the text is not among them, as the API did not return it.
    """
    own = row.get("tool_calls") or []
    messages = recorded_messages(row)
    if messages is None:
        return own
    calls = tool_calls_in(messages)
    if len(calls) == len(own):
        return own
    return calls


def tool_calls_in(messages: Sequence[Row]) -> list[Row]:
    """The calls of messages in the stored form, as an answer's `tool_calls` holds them."""
    calls = []
    for _, call, result_turn in _calls_with_results(messages):
        if result_turn is None:
            calls.append(call)
        else:
            calls.append({**call, "result": messages[result_turn]["content"]})
    return calls


def pair_calls(messages: Sequence[Row]) -> Conversation:
    """The turns and calls of messages in the stored form. There is one turn for each message."""
    calls = []
    made_in: dict[int, tuple[Call, ...]] = {}
    tool_names = {}
    for turn, stored, result_turn in _calls_with_results(messages):
        result, failed = None, False
        if result_turn is not None:
            result, failed = messages[result_turn]["content"], "is_error" in messages[result_turn]
            tool_names[result_turn] = stored["name"]
        call = Call(stored["name"], stored["arguments"], turn, stored.get("id", ""), result, failed, result_turn)
        calls.append(call)
        made_in[turn] = (*made_in.get(turn, ()), call)
    turns = []
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            text = visible_text(message["content"]) or message.get("refusal", "")
            turns.append(Turn("assistant", text, made_in.get(index, ())))
        else:
            turns.append(
                Turn(message["role"], message["content"], (), tool_names.get(index) or message.get("name", ""))
            )
    return Conversation(turns, calls)


def _calls_with_results(messages: Sequence[Row]) -> list[list[Any]]:
    """For each call: the index of its message, the call itself, and the index of its result or None."""
    entries: list[list[Any]] = []
    waiting: list[list[Any]] = []
    for index, message in enumerate(messages):
        if "tool_calls" in message:
            for call in message["tool_calls"]:
                entry = [index, call, None]
                entries.append(entry)
                waiting.append(entry)
        elif waiting and message["role"] == "tool" and (position := _answered_call(message, waiting)) is not None:
            waiting.pop(position)[2] = index
    return entries


def _answered_call(result: Row, waiting: list[list[Any]]) -> int | None:
    """Which of the waiting calls a result answers: by id, or else by name and order within the latest turn."""
    id, name = result.get("tool_call_id"), result.get("name")
    if id and len(waiting) == 1 and waiting[0][1].get("id") == id:
        return 0
    calls = dict(enumerate(call for _, call, _ in waiting))
    matching = [position for position, call in calls.items() if id and call.get("id") == id]
    if len(matching) == 1:
        return matching[0]
    if not matching:
        matching = [position for position, call in calls.items() if not (id and "id" in call)]
    if name:
        matching = [position for position in matching if calls[position]["name"] == name]
    return next((position for position in matching if waiting[position][0] == waiting[matching[-1]][0]), None)


def _with_call_columns(row: Row) -> Row:
    """The row with `tool_calls`, if its calls are in a column of another tool's naming."""
    if row.get("tool_calls") or row.keys().isdisjoint(CALL_COLUMNS):
        return row
    return {**row, "tool_calls": list(map(stored_call, column_calls(row)))}


def _with_implied_calls(messages: list[Row]) -> list[Row]:
    """The messages, with a call before each result of a tool that none of them calls."""
    called = {call["name"] for message in messages for call in message.get("tool_calls", ())}
    whole: list[Row] = []
    for message in messages:
        if message["role"] == "tool" and message.get("name") and message["name"] not in called:
            call = stored_call(ToolCall(message["name"], NOT_RECORDED, message.get("tool_call_id", "")))
            whole.append({"role": "assistant", "content": "", "tool_calls": [call]})
        whole.append(message)
    return whole


def _reply_of(row: Row) -> Row:
    return {"role": "assistant", "content": raw_of(row.get("output"))}


def _own_calls(row: Row) -> list[Call]:
    """The calls in the row's `tool_calls`, as those of its first turn."""
    stored = row.get("tool_calls") or []
    if type(stored) is not list or any(type(item) is not dict for item in stored):
        raise UnreadableMessage("`tool_calls` is not a list of objects")
    calls = []
    for item in stored:
        try:
            call = read_call(item)
        except UnreadableMessage:  # it has no name, which only matters to a check that reads the name
            call = ToolCall("", raw_of(first_given(item, *ARGUMENT_KEYS)), "")
        result = None
        if item.get("result") is not None:
            result = result_text(item["result"])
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
    if type(output) is not str:
        return bool(parsed(last["content"]) == output)
    if visible_text(output).strip() == visible_text(last["content"]).strip():
        return True
    # A response that ran tools on the server is several turns, and its output is all their text.
    latest = takewhile(lambda message: message["role"] != "user", reversed(messages))
    texts = [message["content"] for message in latest if message["role"] == "assistant"]
    return any(output == "".join(reversed(texts[:count])) for count in range(2, len(texts) + 1))


def _with_replies(messages: list[Row], replies: list[Row]) -> list[Row]:
    if messages[-len(replies) :] == replies:
        return messages
    if replies[: len(messages)] == messages:  # an agent returned the whole conversation
        return replies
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
    stored = [stored_call(ToolCall(call.name, call.arguments, call.id)) for call in lacking]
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
    return call.name, parsed(call.arguments or "{}")
