"""Read a tool's span: which tool ran, with what, and what came back."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from markscheme.conversation.parts import NOT_RECORDED, result_text
from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import parsed
from markscheme.store.responses import get_nested, objects
from markscheme.store.traces.payloads import is_recorded, python_literal
from markscheme.store.traces.span import Kind, Span

# Spans that are marked as tools, and only sum up or follow from calls that have their own record.
_NOT_A_RUN = re.compile(r"\(merged( tools)?\)$|^handoff to ")
_AROUND_NAME = re.compile(r"^(execute_tool|ai\.toolCall|running tool:|tool:|Function:|tools/call) +|^tool\.|\.tool$")
_MCP_RESULT_KEYS = frozenset(("content", "isError", "is_error", "_meta", "meta"))


class ToolRun(NamedTuple):
    """One run of a tool."""

    span: Span
    name: str
    arguments: str
    """JSON text, or NOT_RECORDED."""
    call_id: str
    result: str | None
    failed: bool


def tool_run_of(span: Span) -> ToolRun | None:
    """The run that a span records, or None if it is not a tool's."""
    if span.kind is not Kind.TOOL or _NOT_A_RUN.search(span.name):
        return None
    output, call_id, failed = span.output, span.call_id, bool(span.error)
    if message := _tool_message(output):
        output, call_id = message.get("content"), raw_of(message["tool_call_id"])
        failed = failed or message.get("status") == "error"
    value = parsed(output)
    failed = failed or any(get_nested(value, mark) is True for mark in ("isError", "is_error"))  # MCP's
    if objects(get_nested(value, "content")) and value.keys() <= _MCP_RESULT_KEYS:
        output = value["content"]
    result = span.error or None
    if output is not None:
        result = result_text(output)
    return ToolRun(span, span.tool or _AROUND_NAME.sub("", span.name), _arguments(span.input), call_id, result, failed)


def with_tool_kind(span: Span) -> Span:
    """The span as a tool's, if it returned a tool's message under that tool's name. Older exports do not mark these."""
    if span.kind is Kind.OTHER and get_nested(_tool_message(span.output), "name") == span.name:
        return span._replace(kind=Kind.TOOL)
    return span


def _tool_message(output: Any) -> Row | None:
    """The fields of LangChain's ToolMessage, if the output is one."""
    if type(output) is str and "tool_call_id" not in output:
        return None
    value = parsed(output)
    value = get_nested(value, "output") or value
    for fields in (value, get_nested(value, "kwargs"), get_nested(value, "data")):
        if type(fields) is dict and fields.get("tool_call_id") and "content" in fields:
            return fields
    return None


def _arguments(given: Any) -> str:
    """A tool's input as JSON text, without the wrapping that a decorator adds."""
    value = parsed(given)
    if value != {} and not is_recorded(given):
        return NOT_RECORDED
    if type(value) is str and value.startswith("{"):
        value = python_literal(value)  # LangChain records them as Python prints them
    if type(value) is dict and type(value.get("kwargs")) is dict and not value.get("args"):
        value = value.get("inputs") or value["kwargs"]
    elif get_nested(value, "type") == "tool_call" and "args" in value:
        value = value["args"]
    elif type(get_nested(value, "input")) is dict and len(value) == 1:
        value = value["input"]
    return raw_of(value)
