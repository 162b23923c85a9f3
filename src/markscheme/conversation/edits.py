"""Changed copies of a conversation in the stored form. The messages that are given are never changed."""

from __future__ import annotations

from markscheme.conversation.turns import pair_calls, transcript_fields
from markscheme.model.answer import Row
from markscheme.model.conversation import Call


def with_messages(row: Row, messages: list[Row]) -> Row:
    """A copy of an answer's row that has these messages, and the output and tool calls that go with them."""
    others = {name: value for name, value in row.items() if name != "tool_calls"}
    return {**others, **transcript_fields(messages)}


def replace_reply(messages: list[Row], text: str) -> list[Row]:
    """The messages, with this text in the assistant's last one."""
    last = max(index for index, message in enumerate(messages) if message["role"] == "assistant")
    return [*messages[:last], {**messages[last], "content": text}, *messages[last + 1 :]]


def replace_call(messages: list[Row], index: int, name: str, arguments: str) -> list[Row]:
    """The messages, with another name and arguments for the call at `index`."""
    call, position = _locate(messages, index)
    made = list(messages[call.turn]["tool_calls"])
    made[position] = {**made[position], "name": name, "arguments": arguments}
    changed = list(messages)
    changed[call.turn] = {**messages[call.turn], "tool_calls": made}
    if call.result_turn is not None:
        changed[call.result_turn] = {**messages[call.result_turn], "name": name}
    return changed


def remove_call(messages: list[Row], index: int) -> list[Row]:
    """The messages without the call at `index` and its result. The message that made the call stays."""
    call, position = _locate(messages, index)
    message = dict(messages[call.turn])
    made = message.pop("tool_calls")
    if len(made) > 1:
        message["tool_calls"] = made[:position] + made[position + 1 :]
    changed = [*messages[: call.turn], message, *messages[call.turn + 1 :]]
    if call.result_turn is not None:
        del changed[call.result_turn]
    return changed


def insert_call(messages: list[Row], turn: int, call: Call) -> list[Row]:
    """The messages, with a new one at `turn` that makes this call, and then its result if it has one."""
    id = f"{call.id}-inserted"
    added: list[Row] = [
        {"role": "assistant", "content": "", "tool_calls": [{"name": call.name, "arguments": call.arguments, "id": id}]}
    ]
    if call.result is not None:
        added.append({"role": "tool", "content": call.result, "tool_call_id": id})
        if call.failed:
            added[-1]["is_error"] = True
    return [*messages[:turn], *added, *messages[turn:]]


def turn_after(messages: list[Row], call: Call) -> int:
    """The index just past the turn that made a call, and past the results that follow that turn."""
    turn = call.turn + 1
    while turn < len(messages) and messages[turn]["role"] == "tool":
        turn += 1
    return turn


def _locate(messages: list[Row], index: int) -> tuple[Call, int]:
    """The call at `index`, and its position among the calls of its turn."""
    calls = pair_calls(messages).calls
    return calls[index], sum(earlier.turn == calls[index].turn for earlier in calls[:index])
