"""Find tool calls anywhere in data whose form is not known, such as an agent's state or a model's own JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from markscheme.conversation.parts import NOT_RECORDED, ToolCall, call_id, first_given, plain_key, read_call
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.json_text import parsed

MAY_HOLD_CALL = re.compile(
    r"""(?i)["'][\w.-]*(?:arguments|args|input|parameters|calls?|uses?|execution|content|block|chunks)\\*["']"""
)
"""Found in the text of any value that `calls_within` finds a call in. It spares other values a closer look."""
CALL_COLUMNS = ("toolCalls", "tool_calls", "toolCallNames", "tool_call_names")

# Keys are written as `plain_key` gives them.
_CALL_KEY = re.compile(r"(tool|function)(call|use)(s|chunks)?")
_CALL_TYPE = re.compile(r"(?i)(tool|function|mcp)[-_.]?(call|use|execution)(content|block)?$")
_NOT_MADE_KEY = re.compile(r"^parsed$|expected|reference|groundtruth|example|demos")
"""Under these are an SDK's copy of the reply's text, answer keys and few-shot examples."""
_TYPE_KEYS = ("type", "$type", "partkind", "contenttype", "blocktype")
_TOOL_KEYS = ("toolname", "functionname", "tool")
_ARGUMENT_KEYS = ("arguments", "args", "toolargs", "toolkwargs", "toolinput", "actioninput")
_RESULT_KEYS = frozenset(("toolcallid", "tooluseid", "callid", "functionresponse"))
_MAX_DEPTH = 40


def calls_within(value: Any, depth: int = 0) -> Iterator[ToolCall]:
    """Every object with the shape of a call in a value, or in JSON text inside it.

    What a user, a system prompt or a tool said is not searched.
    """
    if type(value) is str and value.startswith(("{", "[")) and MAY_HOLD_CALL.search(value):
        value = parsed(value)
    if depth > _MAX_DEPTH or type(value) not in (list, dict):
        return
    if type(value) is list:
        for item in value:
            yield from calls_within(item, depth + 1)
        return
    fields = {plain_key(key): item for key, item in value.items() if item is not None}
    if call := _as_call(fields, call_id(value)):
        yield call
    elif not _is_from_others(fields):
        for key, item in fields.items():
            if key in ("choices", "candidates") and type(item) is list:
                item = item[:1]  # the others are replies that were not used
            if _CALL_KEY.fullmatch(key):
                yield from _named_calls(item, depth + 1)
            elif not _NOT_MADE_KEY.search(key):
                yield from calls_within(item, depth + 1)


def column_calls(row: Row) -> list[ToolCall]:
    """The calls in a row's `CALL_COLUMNS`. Langfuse lists their names in one column, and the rest in another."""
    calls = row.get("toolCalls") or row.get("tool_calls")
    names = row.get("toolCallNames") or row.get("tool_call_names")
    found = []
    for call, name in zip_longest(map(parsed, _listed(calls)), _listed(names)):
        if type(call) is not dict:
            call, name = {"arguments": NOT_RECORDED}, name or call
        if type(name) is str and name.startswith(("[", "{")):
            raise UnreadableMessage("has a column of tool calls that is not valid JSON")
        found.append(read_call({"name": name, **call}))
    return found


def _listed(value: Any) -> list[Any]:
    """A field that may hold a list, one item, or either as JSON text. A number there is a count."""
    value = parsed(value)
    if type(value) is list:
        return value
    if type(value) in (dict, str) and value:
        return [value]
    return []


def _named_calls(value: Any, depth: int) -> Iterator[ToolCall]:
    """The calls under a key that says that they are calls, so that a name is enough."""
    for item in _listed(value):
        try:
            yield read_call(item)
        except UnreadableMessage:
            yield from calls_within(item, depth)


def _as_call(fields: Row, id: str) -> ToolCall | None:
    """The call that an object is: by its type, or because it has a name and arguments."""
    name = first_given(fields, *_TOOL_KEYS, "name", "action")
    if type(name) is not str or name in ("", "Final Answer"):  # that action ends a ReAct agent's run
        return None
    is_typed = any(_CALL_TYPE.search(str(fields[key])) for key in _TYPE_KEYS if key in fields)
    arguments = first_given(fields, *_ARGUMENT_KEYS)
    if arguments is None and (is_typed or fields.keys() & {*_TOOL_KEYS, *_RESULT_KEYS}):
        arguments = first_given(fields, "input", "parameters")
    has_arguments = type(parsed(arguments)) is dict or fields.keys() & {"toolinput", "actioninput"}
    if is_typed or (has_arguments and "description" not in fields):  # a tool's definition has a description
        return ToolCall(name, raw_of(arguments) or "{}", id)
    return None


def _is_from_others(fields: Row) -> bool:
    """Whether an object is a tool's result, or a message that is not the assistant's."""
    speaker = str(first_given(fields, "role", "type")).lower()
    is_result = bool(fields.keys() & _RESULT_KEYS) and not any(map(_CALL_KEY.fullmatch, fields))
    return is_result or speaker in ("user", "human", "system", "developer")
