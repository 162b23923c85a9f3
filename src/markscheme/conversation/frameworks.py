"""Rewrite the messages of agent frameworks as a vendor would write them, with a `role` and `content` or `parts`."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import Any

from markscheme.conversation.parts import first_given
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import UnreadableMessage

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
"""Our role for each vendor's word."""

_COHERE_ROLES = ("SYSTEM", "USER", "CHATBOT")
_LANGCHAIN_CLASS = re.compile(r"(System|Human|AI|Tool|Function|Chat)Message(?:Chunk)?")
_LLAMAINDEX_SILENT_KINDS = ("image", "audio", "video", "document", "cache", "citation", "thinking")
_PYDANTIC_REPLY_KINDS = ("text", "thinking", "tool-call", "builtin-tool-call", "builtin-tool-return", "file")
_PYDANTIC_SILENT_KINDS = ("thinking", "file", "compaction", "tool-availability-delta", "model-settings-delta")
_PYDANTIC_MEDIA = ("image-url", "audio-url", "video-url", "document-url", "binary", "uploaded-file", "cache-point")


def unwrapped(message: Any) -> Any:
    """The message with a `role`, if it is in a framework's form. Any other value is returned as it is."""
    if type(message) is list and len(message) == 2 and type(message[0]) is str:
        return {"role": message[0], "content": message[1]}
    if type(message) is not dict:
        return message
    if message.get("role") in _COHERE_ROLES and type(message.get("message")) is str:
        return {"content": message["message"], **message}
    if message.get("role") is not None:
        return _from_llamaindex(message)
    if kinds := _pydantic_kinds(message):
        if kinds[0] in _PYDANTIC_REPLY_KINDS:
            return {**message, "role": "assistant"}
        return {**message, "role": "user"}
    # An event of the Claude Agent SDK holds its message, and so does one of Google's ADK.
    for mark, key in (("type", "message"), ("author", "content")):
        if mark in message and type(message.get(key)) is dict and "role" in message[key]:
            return message[key]
    return _from_langchain(message)


def inner_messages(message: Row) -> list[Any] | None:
    """The messages that one message stands for, if it is of a kind that may hold several or none."""
    if _pydantic_kinds(message):
        return _from_pydantic(message)
    if type(message.get("tool_responses")) is list and message.get("role") == "tool":  # AG2's
        return list(message["tool_responses"])
    if message.get("role") == "data":  # the AI SDK never shows an app's data to the model
        return []
    if message.get("type") in ("system", "result") and message.get("subtype") in ("init", "success"):
        return []  # the Claude Agent SDK's settings, and its copy of the last reply
    if type(message.get("toolInvocations")) is list and message["toolInvocations"] and not message.get("parts"):
        return _from_ai_sdk(message)
    return None


def automatic_calls(body: Row) -> list[Any]:
    """The messages in which Google's SDK called functions and got their results, before it returned this response."""
    history = first_given(body, "automatic_function_calling_history", "automaticFunctionCallingHistory")
    if type(history) is not list:
        return []
    return list(takewhile(_has_function_part, reversed(history)))[::-1]  # the request comes before them


def _has_function_part(message: Any) -> bool:
    keys = ("function_call", "function_response", "functionCall", "functionResponse")
    parts = type(message) is dict and message.get("parts")
    return type(parts) is list and any(type(part) is dict and first_given(part, *keys) for part in parts)


def _from_llamaindex(message: Row) -> Row:
    blocks = message.get("blocks")
    if type(blocks) is not list or not all(type(block) is dict and "block_type" in block for block in blocks):
        return message
    extra = message.get("additional_kwargs")
    fields = {**message, "blocks": None, "content": _llamaindex_parts(blocks) or message.get("content")}
    if type(extra) is dict and message["role"] in ("tool", "function"):  # a result's id and name are kept there
        return {**extra, **fields}
    return fields


def _llamaindex_parts(blocks: list[Any]) -> list[Any]:
    """LlamaIndex's blocks as a vendor's parts. It puts a line break between texts."""
    parts: list[Any] = []
    separator = ""
    for block in blocks:
        kind = block.get("block_type") if type(block) is dict else None
        if kind == "text":
            parts.append({"type": "text", "text": separator + raw_of(block.get("text"))})
            separator = "\n"
        elif kind == "tool_call":
            parts.append({"arguments": block.get("tool_kwargs"), **block, "type": "tool_call"})
        elif kind == "citable" and type(block.get("content")) is list:
            parts += _llamaindex_parts(block["content"])
        elif kind not in _LLAMAINDEX_SILENT_KINDS:
            parts.append({"type": f"{kind} block"})  # which `read_part` refuses
    return parts


def _from_langchain(message: Row) -> Row:
    kind, fields = message.get("type"), message
    if kind == "constructor" and type(message.get("id")) is list and message["id"]:
        kind, fields = message["id"][-1], message.get("kwargs", {})
    elif type(message.get("data")) is dict:
        fields = message["data"]
    if type(kind) is not str or type(fields) is not dict or "content" not in fields:
        return message
    if found := _LANGCHAIN_CLASS.fullmatch(kind):
        kind = found[1].lower()
    if kind in ROLES or kind == "chat":
        return {**fields, "role": fields.get("role") or kind, "type": None}
    return message


def _from_ai_sdk(message: Row) -> list[Any]:
    """A message for each step of an older UI message. Its text follows the results, as the SDK sends it back."""
    steps: dict[str, list[Row]] = {}
    for invocation in message["toolInvocations"]:
        if type(invocation) is not dict:
            raise UnreadableMessage("has a tool call that is not an object")
        part = {"type": "tool-invocation", "toolInvocation": invocation}
        steps.setdefault(raw_of(invocation.get("step")), []).append(part)
    messages: list[Row] = [{"role": "assistant", "parts": parts} for parts in steps.values()]
    rest = {**message, "toolInvocations": None}
    if "result" in message["toolInvocations"][-1] and message.get("content"):
        return [*messages, rest]
    last = messages.pop()
    return [*messages, {**rest, "parts": [message.get("content") or "", *last["parts"]]}]


def _pydantic_kinds(message: Row) -> list[Any]:
    """The kind of each part, if the message is one of Pydantic AI's."""
    parts = message.get("parts")
    if type(parts) is list and all(type(part) is dict and "part_kind" in part for part in parts):
        return [part["part_kind"] for part in parts]
    return []


def _from_pydantic(message: Row) -> list[Any]:
    messages: list[Row] = []
    if message.get("instructions"):
        messages.append({"role": "system", "content": raw_of(message["instructions"])})
    for part in message["parts"]:
        role, content = _pydantic_part(part)
        if messages and messages[-1]["role"] == role == "assistant":
            messages[-1]["content"] += content
        elif content:
            messages.append({"role": role, "content": content})
    return messages


def _pydantic_part(part: Row) -> tuple[str, list[Any]]:
    """Who speaks in one of Pydantic AI's parts, and its content as a vendor's parts."""
    kind, content, id = part["part_kind"], part.get("content"), part.get("tool_call_id")
    if kind in _PYDANTIC_SILENT_KINDS:
        return "assistant", []
    if kind in ("tool-call", "builtin-tool-call"):
        return "assistant", [{"type": "tool_use", "id": id, "name": part.get("tool_name"), "input": part.get("args")}]
    if kind in ("tool-return", "builtin-tool-return", "retry-prompt") and part.get("tool_name"):
        failed = kind == "retry-prompt" or part.get("outcome") not in (None, "success")
        result = {"type": "tool_result", "id": id, "name": part["tool_name"], "content": content, "is_error": failed}
        return "tool", [result]
    if kind == "user-prompt" and type(content) is list:
        return "user", list(map(_pydantic_content, content))
    if kind == "user-prompt":
        return "user", [raw_of(content)]
    if kind == "text":
        return "assistant", [raw_of(content)]
    if kind in ("system-prompt", "retry-prompt", "retry-feedback"):  # a demand to try again is not the user's
        return "system", [raw_of(content)]
    raise UnreadableMessage(f"has a part of the unknown type {str(kind)[:60]!r}")


def _pydantic_content(item: Any) -> Any:
    if type(item) is dict and item.get("kind") in _PYDANTIC_MEDIA:
        return ""
    if type(item) is dict and item.get("kind") in ("text-content", "structured-content"):
        return item.get("content")
    return item
