"""Find the tool calls in a promptfoo response. Each of its providers keeps them in a different way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from markscheme.conversation.parts import first_given, is_call
from markscheme.model.answer import Row
from markscheme.model.json_text import parsed
from markscheme.store.responses import get_nested, message_reply, objects, reply_of

_CALL_IN_WORDS = (
    re.compile(r"Called function (?P<name>\S+) with arguments: (?P<arguments>.*)"),
    re.compile(r"MCP Approval Required for \S+\.(?P<name>[^\s.]+): (?P<arguments>.*)"),
    re.compile(r"MCP Tool (?:Result|Error) \((?P<name>[^\s)]+)\): .*"),
)
_NOT_SAVED = "promptfoo did not save the arguments"
_LOST_CALLS = "[object Object]"  # what JavaScript makes of calls that are joined to reasoning


def output_and_calls(response: Row) -> Row:
    """The `output` and `tool_calls` of a response that has an output."""
    output = response["output"]
    if message := _as_message(output):
        return message_reply(message).row()
    if type(output) is str and output.startswith("Thinking: ") and output.endswith(_LOST_CALLS):
        return {"error": "promptfoo did not save this answer's tool calls; run it with showThinking: false"}
    # The provider's own response is the fullest record, and the text the poorest.
    reply = reply_of(parsed(response.get("raw")))
    if not reply or not (reply.tool_calls or reply.unread):
        reply = message_reply({"content": list(_metadata_parts(response.get("metadata")))})
    if not (reply.tool_calls or reply.unread) and type(output) is str:
        reply = message_reply({"content": list(_calls_in_text(output))})
    if reply.unread:
        return {"messages": reply.unread}
    return {"output": output, "tool_calls": reply.tool_calls or None, "messages": reply.messages}


def _as_message(output: Any) -> Row | None:
    """The assistant's message that an output is, if it holds tool calls as objects."""
    if get_nested(output, "tool_calls") and output.get("role", "assistant") == "assistant" and "content" in output:
        return dict(output)
    parts = output if type(output) is list else [output]
    if any(map(is_call, parts)):
        return {"content": parts}
    return None


def _metadata_parts(metadata: Any) -> Iterator[Row]:
    """The calls that an agent's provider lists under `metadata`, each followed by its result."""
    for call in objects(get_nested(metadata, "toolCalls") or get_nested(metadata, "tool_calls")):
        yield {**call, "type": "tool_call"}
        if (result := first_given(call, "output", "result")) is not None:
            yield {"type": "tool_result", "id": call.get("id"), "content": result, "is_error": call.get("is_error")}


def _calls_in_text(text: str) -> Iterator[Row]:
    """The calls that a text holds as JSON, or in promptfoo's words. Each is the whole text, or a line of it."""
    whole = parsed(text)
    for value in map(parsed, text.split("\n")) if type(whole) is str else [whole]:
        if type(value) is str:
            if found := next(filter(None, (form.fullmatch(value) for form in _CALL_IN_WORDS)), None):
                yield {"type": "tool_call", "arguments": _NOT_SAVED, **found.groupdict()}
        elif message := _as_message(value):
            yield from filter(is_call, objects(message.get("tool_calls") or message["content"]))
