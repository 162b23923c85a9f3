"""Convert a request's messages from OpenAI's chat format to Anthropic's and Gemini's.

A message that is already in the provider's own format passes unchanged.
"""

from __future__ import annotations

from typing import Any

from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import loads
from markscheme.store.responses import get_nested

_SYSTEM_ROLES = ("system", "developer")


def system_text(messages: list[Row]) -> str:
    """Return the text of the system messages, which these APIs take apart from the others."""
    texts = []
    for message in messages:
        if message["role"] in _SYSTEM_ROLES:
            texts += [part.get("text", "") for part in _content_parts(message)]
    return "\n\n".join(texts)


def to_anthropic(messages: list[Row]) -> list[Row]:
    """Return the messages as Anthropic's `messages`, without the system ones."""
    converted: list[Row] = []
    for message in messages:
        if message["role"] in _SYSTEM_ROLES:
            continue
        if message["role"] == "tool":
            result = {"type": "tool_result", "tool_use_id": message.get("tool_call_id"), "content": message["content"]}
            converted.append({"role": "user", "content": [result]})
        elif calls := message.get("tool_calls"):
            uses = [
                {"type": "tool_use", "id": get_nested(call, "id"), "name": _name(call), "input": _arguments(call)}
                for call in calls
            ]
            converted.append({"role": "assistant", "content": [*_content_parts(message), *uses]})
        else:
            converted.append({"role": message["role"], "content": message.get("content")})
    return converted


def to_gemini(messages: list[Row]) -> list[Row]:
    """Return the messages as Gemini's `contents`, without the system ones."""
    contents: list[Row] = []
    tool_names: dict[str, str] = {}
    previous_role = ""
    for message in messages:
        role = message["role"]
        if role in _SYSTEM_ROLES:
            continue
        if role == "tool":
            name = message.get("name") or tool_names.get(str(message.get("tool_call_id")))
            parts = [{"functionResponse": {"name": name, "response": {"output": raw_of(message.get("content"))}}}]
        else:
            parts = [_gemini_part(part) for part in _content_parts(message)]
        for call in message.get("tool_calls") or ():
            tool_names[str(get_nested(call, "id"))] = _name(call)
            parts.append({"functionCall": {"name": _name(call), "args": _arguments(call)}})
        if role == previous_role == "tool":  # the results of one turn's calls must come in one message
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": "model" if role in ("assistant", "model") else "user", "parts": parts})
        previous_role = role
    return contents


def _content_parts(message: Row) -> list[Row]:
    content = message.get("content") or message.get("parts") or []
    if type(content) is not list:
        content = [content]
    return [part if type(part) is dict else {"type": "text", "text": raw_of(part)} for part in content]


def _gemini_part(part: Row) -> Row:
    if part.get("type") == "text":
        return {"text": part.get("text")}
    return part


def _name(call: Any) -> Any:
    return get_nested(call, "function", "name")


def _arguments(call: Any) -> Any:
    arguments = get_nested(call, "function", "arguments") or {}
    if type(arguments) is not str:
        return arguments
    try:
        return loads(arguments)
    except ValueError:
        return arguments  # the provider's own error then says what is wrong
