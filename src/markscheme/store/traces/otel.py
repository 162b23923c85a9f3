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
from markscheme.store.traces.events import event_attributes, holds_content, listed_events
from markscheme.store.traces.span import Event, Kind, Span, count_of, seconds_of

_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_FAILED = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_LOG_SCOPES = ("scopeLogs", "scope_logs")
_LOG_TIMES = (
    *("timeUnixNano", "time_unix_nano", "timestamp"),
    *("observedTimeUnixNano", "observed_time_unix_nano", "observed_timestamp"),
)
_NUMBERED = re.compile(r"(gen_ai\.(prompt|completion)|llm\.(input_messages|output_messages))\.[0-9]")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")


def is_otlp(row: Row) -> bool:
    """Whether the row is an OTLP document, or Tempo's or Jaeger's reply that holds one."""
    has_spans = any(first_given(resource, *_SCOPES) is not None for resource in _resources(row))
    return has_spans or bool(_log_resources(row))


def otlp_spans(row: Row) -> Iterator[Span]:
    """The spans of an OTLP document, and its log records as parts of the spans that they name."""
    for resource in _resources(row):
        for scope in objects(first_given(resource, *_SCOPES)):
            for span in objects(scope.get("spans")):
                yield from single_span(span)
    for resource in _log_resources(row):
        for scope in objects(first_given(resource, *_LOG_SCOPES)):
            for record in objects(first_given(scope, "logRecords", "log_records")):
                yield from log_record(record)


def _log_resources(row: Row) -> list[Row]:
    return objects(first_given(row, "resourceLogs", "resource_logs"))


def is_log_record(row: Row) -> bool:
    """Whether the row is one log record, as the SDK prints it."""
    return {"body", "severity_number", "trace_id"} <= row.keys()


def log_record(row: Row) -> Iterator[Span]:
    """The part of a span that a log record is, if it holds a model call's content."""
    attributes = _attributes(row.get("attributes"))
    name = raw_of(
        first_given(row, "eventName", "event_name") or first_given(attributes, "event.name", "otel.event.name")
    )
    if not holds_content(name):
        return
    body = row.get("body")
    if not is_log_record(row):
        body = _plain(body)
    for fields in objects([parsed(body)]):
        attributes = attributes | fields
    times = (seconds_of(row.get(key), 10**9) for key in _LOG_TIMES)
    event = Event(name, attributes, next(filter(None, times), 0))
    trace, id = _id(first_given(row, "traceId", "trace_id")), _id(first_given(row, "spanId", "span_id"))
    yield Span(trace, id or "logs", logs=(event,))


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
    attributes = _attributes(row.get("attributes"))
    events = [
        Event(raw_of(item.get("name")), _attributes(item.get("attributes"))) for item in objects(row.get("events"))
    ]
    # An SDK keeps only so many events and attributes, and some of the messages would pass for all of them.
    lost_events = count_of(first_given(row, "droppedEventsCount", "dropped_events_count"))
    lost_attributes = count_of(first_given(row, "droppedAttributesCount", "dropped_attributes_count"))
    is_cut = (lost_events and any(holds_content(event.name) for event in events)) or (
        lost_attributes and any(map(_NUMBERED.match, attributes))
    )
    span = with_attributes(span, event_attributes(events + listed_events(attributes.get("events"))) | attributes)
    if is_cut and span.kind is Kind.MODEL:
        span = span._replace(input=span.other_input, output=span.other_output)
    yield span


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
        yield with_attributes(span, event_attributes([Event(raw_of(log.get("event")), log) for log in logs]) | tags)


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
