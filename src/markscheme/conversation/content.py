"""Read one message: who speaks, and the parts in its content and in the fields beside that."""

from __future__ import annotations

import re
from typing import Any

from markscheme.conversation.frameworks import ROLES, unwrapped
from markscheme.conversation.parts import (
    CALL_ID_KEYS,
    Part,
    Refusal,
    Text,
    ToolCall,
    ToolResult,
    first_given,
    is_app_data,
    is_item,
    read_call,
    read_part,
    result_text,
)
from markscheme.conversation.search import calls_within
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.json_text import loads

CALL_KEYS = ("tool_calls", "toolCalls", "invalid_tool_calls", "function_call", "functionCall")
_KNOWN_KEYS = frozenset((*CALL_KEYS, "content", "parts", "toolInvocations"))
_NAMES_AN_ACT = re.compile(r"(?i)((tool|function)_?(call|use|invocation|result|response|output)s?|executed_tools)$")
_SIGN_OF_CALL = re.compile(
    r'(?i)"(?:(?:tool|function)[-_]?(?:calls?|use)|ToolCallRequestEvent)"(?!:(?:null|\[\]|\d))|</tool_call>'
)
_PART_LISTS = ("contents", "items", "blocks", "content_blocks")
_RESULT_TYPES = ("tool-result", "tool_result", "tool_call_response", "tool-error", "tool-approval-response")
_RESULT_KEYS = ("functionResponse", "function_response", "toolResult")


def is_message(value: Any) -> bool:
    """Whether a value has the shape of some vendor's message."""
    message = unwrapped(value)
    if type(message) is not dict:
        return False
    if message.get("role") is None:
        return is_item(message) and bool(message.keys() & {"call_id", "arguments", "status"})
    return role_of(message) is not None or bool(message.get("tool_calls"))


def role_of(message: Row) -> str | None:
    """Our role for a message, or None if it has none that is known."""
    role = message.get("role")
    if type(role) is str:
        return ROLES.get(role.lower())
    if role is None and type(message.get("parts")) is list:
        return "user"  # Gemini's default
    if role is None and message.get("type") == "message":
        return "assistant"
    return None


def parts_of(message: Row, role: str) -> list[Part]:
    """Everything in a message: its content, and what vendors put beside that."""
    for key, value in message.items():
        if key not in _KNOWN_KEYS and value and _may_hold_act(key, value):
            raise UnreadableMessage(f"has the unknown field {key[:60]!r}")
    # The AI SDK's UI messages have both, and `content` only repeats the text.
    content = message.get("parts") or first_given(message, "content", "text")
    if role == "tool" and not _holds_results(content):
        return [_whole_result(message, content)]
    parts = _content_parts(content, role)
    parts += _parts_beside(message, parts)
    if role == "assistant":
        _verify_calls_read(message, parts)
    if not parts and not message.keys() & {"content", "parts", "text", *CALL_KEYS} and len(message) > 1:
        raise UnreadableMessage("has no `content`")
    return parts


def _verify_calls_read(message: Row, parts: list[Part]) -> None:
    """Raise if a field or a part that is left out, such as a framework's metadata, shows a call that `parts` lack."""
    if str(message.get("recipient")).startswith("functions."):  # OpenAI's Harmony format
        raise UnreadableMessage("has the unknown field 'recipient'")
    left_out = [(key, value) for key, value in message.items() if key not in _KNOWN_KEYS and key != "text"]
    content = message.get("parts") or message.get("content")
    if type(content) is list:
        left_out += [(part["type"], part) for part in content if is_app_data(part)]
    names = {part.name for part in parts if isinstance(part, ToolCall)}
    for key, value in left_out:
        if type(value) in (list, dict) and any(call.name not in names for call in calls_within({key: value})):
            raise UnreadableMessage(f"has a tool call in an unknown form, in {key[:60]!r}")


def _may_hold_act(key: str, value: Any) -> bool:
    """Whether a field of a message, which is not read, looks as if it held calls or their results."""
    if key in _PART_LISTS:
        return shows_call(value)
    is_data = type(value) in (list, dict) or (type(value) is str and value.startswith(("[{", '{"')))
    return is_data and _NAMES_AN_ACT.search(key) is not None


def _content_parts(content: Any, role: str) -> list[Part]:
    if content is None:
        return []
    if type(content) is list:
        return [part for item in content for part in read_part(item)]
    if type(content) is dict:
        has_parts = content.get("parts") and (content.keys() <= {"role", "parts"} or content.get("format") == 2)
        if content.get("tool_calls") or has_parts or (is_message(content) and shows_call(content)):
            return parts_of(content, role)  # a message inside a message; Mastra's has a `format`
        try:
            return list(read_part(content))
        except UnreadableMessage:
            pass  # a structured answer that was saved parsed: it is kept whole
    return [Text(raw_of(content))]


def _parts_beside(message: Row, content: list[Part]) -> list[Part]:
    """The calls, refusal and spoken words outside a message's content, less the calls that the content repeats."""
    parts: list[Part] = []
    calls = _listed_calls(message)
    extra = message.get("additional_kwargs")  # LangChain's copy of the raw reply, with what it has no field for
    if type(extra) is not dict:
        extra = {}
    calls = calls or _listed_calls(extra)
    known = {part.id for part in content if isinstance(part, ToolCall) and part.id}
    parts += [call for call in calls if call.id not in known]
    parts += [part for item in _as_list(extra.get("tool_outputs")) for part in read_part(item)]
    for invocation in _as_list(message.get("toolInvocations")):
        if read_call(invocation).id not in known:
            parts += read_part({"type": "tool-invocation", "toolInvocation": invocation})
    if type(refusal := message.get("refusal") or extra.get("refusal")) is str and refusal:
        parts.append(Refusal(refusal))
    if type(audio := message.get("audio")) is dict and not content:
        parts.append(Text(raw_of(audio.get("transcript"))))
    return parts


def _listed_calls(message: Row) -> list[ToolCall]:
    return [read_call(call) for key in CALL_KEYS if key in message for call in _as_list(message[key])]


def _as_list(value: Any) -> list[Any]:
    """A field that may hold a list, one item, or either as JSON text."""
    if not value:
        return []
    value = from_json_text(value)
    if type(value) is list:
        return value
    return [value]


def _holds_results(content: Any) -> bool:
    """Whether a tool's message is a list of results. If not, its content is one result."""
    return type(content) is list and any(
        type(part) is dict and (part.get("type") in _RESULT_TYPES or any(map(part.get, _RESULT_KEYS)))
        for part in content
    )


def _whole_result(message: Row, content: Any) -> ToolResult:
    error = message.get("error")
    failed = any(map(message.get, ("error", "is_error", "isError", "tool_call_error")))
    failed = failed or message.get("status") == "error"
    if type(error) is dict:  # Inspect's
        error = error.get("message")
    if content is None:
        content = first_given(message, "output", "result")
    text = result_text(content)
    if not text and type(error) is str:
        text = error
    name = first_given(message, "name", "tool_name", "toolName", "function")
    return ToolResult(text, raw_of(first_given(message, *CALL_ID_KEYS)), raw_of(name), failed)


def shows_call(value: Any) -> bool:
    """Whether a value in an unknown form has a vendor's word for a call, or an object with the shape of one."""
    return _SIGN_OF_CALL.search(raw_of(value)) is not None or any(calls_within(value))


def from_json_text(value: Any) -> Any:
    """The value that JSON text holds, or raise UnreadableMessage. Any other value is returned as it is."""
    if type(value) is not str:
        return value
    try:
        return loads(value)
    except ValueError as error:
        raise UnreadableMessage(f"the messages are not valid JSON ({getattr(error, 'msg', error)})") from None
