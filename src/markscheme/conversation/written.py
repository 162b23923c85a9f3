"""Read the tool calls that a model wrote in its text, where no server or framework set them apart.

A call is *marked* if it follows a tag such as `<tool_call>`, or is a vendor's own JSON for a call. Any other form,
such as a bare name with arguments, could also be an ordinary answer.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from itertools import takewhile
from typing import Any

from markscheme.conversation.parts import ToolCall, is_call, read_call, stored_call
from markscheme.conversation.search import MAY_HOLD_CALL, calls_within
from markscheme.extraction.read import read, visible_text
from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage, UnreadableWrittenCall
from markscheme.model.json_text import dumps, parsed

_TAG = r"(?:\w+:)?(?i:tool_?call|function_?call|tool_use)s?>"
_MARK = re.compile(
    rf"""(?x) (
      <{_TAG} (?= (?:\s|\\n)*[{{\[<] | \s*[\w.-]+\s*(?:[({{]|<arg_key>) )
    | <function= (?=[\w.-]+>) | <use_mcp_tool> | \[TOOL_CALLS\] (?=\s*\[|[\w.-]+[{{\[]) | ```tool_(?:code|call)\b
    | <[|｜] (?:python_tag|python_start|tool[_▁]calls?(?:[_▁](?:begin|start))?|action_start|START_ACTION) [|｜]?> )"""
)
"""How the chat templates of open models start a call."""
_HARMONY_CALL = re.compile(r"to=functions\.([\w.-]+)[^{]{0,100}?<\|message\|>(.*?)(?=<\|\w+\|>|\Z)", re.DOTALL)
_PRINTED_MESSAGE = re.compile(r"\[?\w*(?:Message|Response|Completion)\(.*\btool_calls=\[[^\]]")
_END_MARK = re.compile(rf"</{_TAG}|</function>|</s>|<\|\w+\|>|```\s*\Z")
_QUOTED_CODE = re.compile(r"(```tool_.*?```)|```.*?```|`[^`\n]+`", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<parameter=([^<>]+)>\n?([^<]*(?:<(?!/parameter>)[^<]*)*)")
_NAME_THEN_JSON = re.compile(r"([\w.-]+)(?:>|\[ARGS\])?\s*(\{.*|<parameter=.*|)", re.DOTALL)
_REACT_ACTION = re.compile(
    r"^ *Action: *(\S.*)\n\s*Action Input:((?:.|\n(?! *(?:Observation|Thought|Action):))*)", re.MULTILINE
)
_PYTHON_CALLS = re.compile(r"\[[\w.]+\((?:\w+=.{0,100000})?\)\]", re.DOTALL)


def with_written_calls(messages: list[Row]) -> list[Row]:
    """Messages in the stored form, with the calls that the assistant's text holds. The text itself stays.

    A call that is also on record counts once. Raises UnreadableWrittenCall for a mark whose call cannot be read.
    """
    messages = messages.copy()
    for index, message in enumerate(messages):
        if message["role"] != "assistant" or not _may_hold_call(message["content"]):
            continue
        recorded = _recorded_calls(messages, index)
        try:
            written = _marked_calls(message["content"]) or _unmarked_calls(visible_text(message["content"]).strip())
        except UnreadableMessage as error:
            if recorded:
                continue
            raise UnreadableWrittenCall(f"turn {index} {error}") from None
        if calls := calls_beyond(written, recorded):
            messages[index] = {**message, "tool_calls": [*message.get("tool_calls", ()), *calls]}
    return messages


def calls_beyond(calls: list[ToolCall], recorded: list[Row]) -> list[Row]:
    """Calls in the stored form, less one of the same tool for each that is on record."""
    counts = Counter(call["name"] for call in recorded)
    beyond = []
    for call in calls:
        counts[call.name] -= 1
        if counts[call.name] < 0:
            beyond.append(stored_call(call))
    return beyond


def _may_hold_call(text: str) -> bool:
    return "{" in text or "<" in text or "[" in text or "Action Input:" in text or "```tool_" in text


def _recorded_calls(messages: list[Row], index: int) -> list[Row]:
    """The calls on record from this message until the assistant next writes."""
    later = map(messages.__getitem__, range(index + 1, len(messages)))
    silent = takewhile(lambda message: message["role"] != "assistant" or not message["content"], later)
    return [call for message in (messages[index], *silent) for call in message.get("tool_calls", ())]


def _marked_calls(content: str) -> list[ToolCall]:
    if found := _HARMONY_CALL.findall(content):  # its channel is no part of the visible text
        return [ToolCall(name, arguments, "") for name, arguments in found]
    text = visible_text(content).strip()
    if _PRINTED_MESSAGE.match(text):
        raise UnreadableMessage("has a tool call in its text, which is a message as Python prints it")
    if _MARK.search(text):
        _, *pieces = _MARK.split(_without_quoted_marks(text))
        return [call for mark, body in zip(pieces[::2], pieces[1::2], strict=True) for call in _after_mark(mark, body)]
    if text.startswith(("{", "[")) and MAY_HOLD_CALL.search(text):
        return list(calls_within(list(filter(is_call, _items(parsed(text))))))
    return []


def _unmarked_calls(text: str) -> list[ToolCall]:
    if "Action Input:" in text and (actions := _REACT_ACTION.findall(text)):
        return [ToolCall(name.strip(), arguments.strip(), "") for name, arguments in actions if name != "Final Answer"]
    if _PYTHON_CALLS.fullmatch(text):
        return _python_calls(text)
    if "{" not in text or not MAY_HOLD_CALL.search(text):
        return []
    return [call for value in read(text, "stop").values for item in _items(value) for call in _json_calls(item)]


def _without_quoted_marks(text: str) -> str:
    """The text without the code that only shows a mark, as an answer about tool calling does."""
    return _QUOTED_CODE.sub(lambda code: "" if not code[1] and _MARK.search(code[0]) else code[0], text)


def _after_mark(mark: str, body: str) -> list[ToolCall]:
    """The calls that follow a mark: as JSON, as a name and its arguments, or as Python."""
    body = _END_MARK.split(body)[0].strip()
    if not body:
        return []  # it only encloses the next mark
    if type(value := parsed(body)) in (dict, list):
        return list(map(read_call, _items(value)))
    if found := _NAME_THEN_JSON.fullmatch(body):
        name, arguments = found.groups()
        if not arguments.startswith("{"):
            pairs = _XML_ARGUMENT.findall(arguments)
            arguments = dumps({key: parsed(value.removesuffix("\n")) for key, value in pairs})
        return [ToolCall(name, arguments, "")]
    if _PYTHON_CALLS.fullmatch(body) and (calls := _python_calls(body)):
        return calls
    raise UnreadableMessage(f"has a tool call in its text, after {mark[:40]!r}, that is cut off or in an unknown form")


def _python_calls(text: str) -> list[ToolCall]:
    """The calls in a list such as `[refund(order=7)]`, as Llama writes them. It is empty for any other code."""
    calls = []
    try:
        for node in getattr(ast.parse(text, mode="eval").body, "elts", ()):
            if not isinstance(node, ast.Call) or node.args:
                return []
            arguments = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
            calls.append(ToolCall(ast.unparse(node.func), dumps(arguments), ""))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []
    return calls


def _json_calls(value: Any) -> list[ToolCall]:
    match value:
        case {"name": str(name), "parameters": dict(arguments), **rest} if name and rest.keys() <= {"type"}:
            if "properties" not in arguments:  # Llama's form of a call, and not a tool's definition
                return [read_call(value)]
    return list(calls_within(value))


def _items(value: Any) -> list[Any]:
    if type(value) is list:
        return value
    return [value]
