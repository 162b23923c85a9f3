"""Read OpenTelemetry's spans from OTLP JSON, from Jaeger's JSON, and from what the SDK prints on the console."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from typing import Any

from markscheme.conversation.parts import first_given
from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import parsed
from markscheme.store.responses import get_nested, objects
from markscheme.store.traces.conventions import with_attributes
from markscheme.store.traces.span import Span, seconds_of

_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_FAILED = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")


def is_otlp(row: Row) -> bool:
    """Whether the row is an OTLP document, or Tempo's or Jaeger's reply that holds one."""
    return any(first_given(resource, *_SCOPES) is not None for resource in _resources(row))


def otlp_spans(row: Row) -> Iterator[Span]:
    """The spans of an OTLP document."""
    for resource in _resources(row):
        for scope in objects(first_given(resource, *_SCOPES)):
            for span in objects(scope.get("spans")):
                yield from single_span(span)


def _resources(row: Row) -> list[Row]:
    for holder in objects([row, row.get("trace"), row.get("result")]):
        if resources := objects(first_given(holder, "resourceSpans", "resource_spans", "batches")):
            return resources
    return []


def is_single_span(row: Row) -> bool:
    """Whether the row is one span, as the SDK prints it or as it stands in an OTLP document."""
    if type(row.get("attributes")) not in (dict, list) or "name" not in row or "output" in row:
        return False
    has_ids = {"traceId", "spanId"} <= row.keys() or {"trace_id", "span_id"} <= row.keys()
    return has_ids or get_nested(row, "context", "trace_id") is not None


def single_span(row: Row) -> Iterator[Span]:
    """The span that the row is."""
    error = ""
    status = row.get("status")
    if type(status) is dict and first_given(status, "code", "status_code") in _FAILED:
        error = raw_of(status.get("message") or status.get("description") or "error")
    span = Span(
        trace=_id(first_given(row, "traceId", "trace_id") or get_nested(row, "context", "trace_id")),
        id=_id(first_given(row, "spanId", "span_id") or get_nested(row, "context", "span_id")),
        parent=_id(first_given(row, "parentSpanId", "parent_span_id", "parent_id")),
        name=raw_of(row.get("name")),
        start=seconds_of(first_given(row, "startTimeUnixNano", "start_time_unix_nano", "start_time"), 10**9),
        end=seconds_of(first_given(row, "endTimeUnixNano", "end_time_unix_nano", "end_time"), 10**9),
        error=error,
    )
    events = [(raw_of(event.get("name")), _attributes(event.get("attributes"))) for event in objects(row.get("events"))]
    yield with_attributes(span, _from_events(events) | _attributes(row.get("attributes")))


def is_jaeger(row: Row) -> bool:
    """Whether the row is one of the traces in Jaeger's JSON."""
    return "traceID" in row and type(row.get("spans")) is list


def jaeger_spans(row: Row) -> Iterator[Span]:
    """The spans of one of Jaeger's traces."""
    for item in objects(row["spans"]):
        tags = _attributes(item.get("tags"))
        parents = [link.get("spanID") for link in objects(item.get("references")) if link.get("refType") == "CHILD_OF"]
        start = seconds_of(item.get("startTime"), 10**6)
        error = ""
        if tags.get("error") in (True, "true") or tags.get("otel.status_code") in _FAILED:
            error = raw_of(tags.get("otel.status_description") or "error")
        span = Span(
            trace=_id(item.get("traceID") or row["traceID"]),
            id=_id(item.get("spanID")),
            parent=_id(next(iter(parents), item.get("parentSpanID"))),
            name=raw_of(item.get("operationName")),
            start=start,
            end=start + seconds_of(item.get("duration"), 10**6),
            error=error,
        )
        logs = [_attributes(log.get("fields")) for log in objects(item.get("logs"))]
        yield with_attributes(span, _from_events([(raw_of(log.get("event")), log) for log in logs]) | tags)


def _id(value: Any) -> str:
    """An id in lower-case hex, which is how tracing tools show it. An id of zeros means none."""
    text = raw_of(value)
    if _BASE64_ID.fullmatch(text):
        text = base64.b64decode(text).hex()
    text = text.lower().removeprefix("0x")
    if not text.strip("0"):
        return ""
    return text


def _attributes(value: Any) -> Row:
    """Attributes by name, from an object or from a list of keys and values."""
    if type(value) is dict:
        return value
    return {raw_of(item.get("key")): _plain(item.get("value")) for item in objects(value)}


def _plain(value: Any) -> Any:
    """One of OTLP's typed values, such as `{"intValue": "7"}`, as plain JSON."""
    if type(value) is not dict:
        return value
    for key, inner in value.items():
        if key in ("arrayValue", "array_value"):
            return [_plain(item) for item in objects(get_nested(inner, "values"))]
        if key in ("kvlistValue", "kvlist_value"):
            return _attributes(get_nested(inner, "values"))
        if key in ("intValue", "int_value"):
            return parsed(inner)
        if inner is not None:
            return inner
    return None


def _from_events(events: list[tuple[str, Row]]) -> Row:
    """The attributes that a span's events stand for. Some SDKs record each message as an event."""
    attributes: Row = {}
    request: list[Row] = []
    for name, fields in events:
        if found := _MESSAGE_EVENT.fullmatch(name):
            request.append(_event_message(fields, found[1]))
            attributes["gen_ai.prompt"] = request
        elif name == "gen_ai.choice":
            attributes.setdefault("gen_ai.completion", [_event_message(fields, "assistant")])
        elif name.startswith("gen_ai."):
            attributes |= fields
    return attributes


def _event_message(fields: Row, role: str) -> Row:
    """The message that an event holds, either as its attributes or as JSON text in one of them."""
    body = parsed(fields.get("gen_ai.event.content"))
    if type(body) is not dict:
        body = fields
    inner = parsed(body.get("message"))
    if type(inner) is dict and inner.keys() & {"role", "tool_calls"}:
        body = {**body, **inner}
    elif inner is not None:
        body = {**body, "content": body["message"]}
    message = {"role": role, "tool_call_id": body.get("id"), **body}
    if role != "tool":
        del message["tool_call_id"]
    # Bedrock's parts have no type, so `payloads` would take their JSON for text.
    parts = objects(parsed(message.get("content")))
    if any(part.keys() in ({"text"}, {"toolUse"}, {"toolResult"}) for part in parts):
        message["content"] = parts
    return message
