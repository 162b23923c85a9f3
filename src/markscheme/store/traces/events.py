"""Read the messages that OpenTelemetry records one by one: as a span's events, or as log records beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import parsed
from markscheme.store.responses import get_nested, objects
from markscheme.store.traces.conventions import with_attributes
from markscheme.store.traces.span import Event, Kind, Span

_MESSAGE = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_CHOICE, _DETAILS = "gen_ai.choice", "gen_ai.client.inference.operation.details"
_MASKED = "<elided>"


def holds_content(name: str) -> bool:
    """Whether an event of this name is a part of a model call's input or output."""
    return name in (_CHOICE, _DETAILS) or _MESSAGE.fullmatch(name) is not None


def event_attributes(events: Sequence[Event]) -> Row:
    """The attributes that the events of one model call, or of one run of a tool, stand for."""
    attributes: Row = {}
    request: list[Row] = []
    for name, fields, _ in events:
        if found := _MESSAGE.fullmatch(name):
            request.append(_message(fields, found[1]))
            attributes["gen_ai.prompt"] = request
        elif name == _CHOICE:
            attributes.setdefault("gen_ai.completion", [_message(fields, "assistant")])
        elif name.startswith("gen_ai."):
            attributes |= fields
    return attributes


def with_logs(span: Span) -> Iterator[Span]:
    """The span, with the content of its log records. If they are not of this one model call, each call is a span."""
    calls = _by_model_call(sorted(span.logs, key=lambda event: event.time))
    if len(calls) == 1 and span.kind is Kind.MODEL:
        yield with_attributes(span, event_attributes(calls[0]))
        return
    yield span
    for number, events in enumerate(calls):
        start, end = events[0].time, events[-1].time
        call = Span(span.trace, f"{span.id} log {number}", span.id, "logged model call", Kind.MODEL, start, end)
        yield with_attributes(call, event_attributes(events))


def _by_model_call(events: list[Event]) -> list[list[Event]]:
    """The events of each model call. A reply ends one, and further choices still belong to it."""
    calls: list[list[Event]] = []
    has_ended = True
    for event in events:
        is_further_choice = event.name == _CHOICE and bool(event.fields.get("index"))
        if not calls or (has_ended and not is_further_choice):
            calls.append([])
        calls[-1].append(event)
        has_ended = event.name == _CHOICE or "gen_ai.output.messages" in event.fields
    return calls


def _message(fields: Row, role: str) -> Row:
    """The message that an event holds, either as its attributes or as JSON text in one of them."""
    body = parsed(fields.get("gen_ai.event.content"))
    if type(body) is not dict:
        body = fields
    inner = parsed(body.get("message"))
    if type(inner) is dict and (not inner or inner.keys() & {"role", "content", "tool_calls"}):
        body = {**body, **inner}
    elif inner is not None:
        body = {**body, "content": body["message"]}
    if get_nested(body, "content", "parts") is not None:  # Google's libraries name every event as the user's
        body = {**body, **body["content"], "content": None}
    message = {"role": role, "tool_call_id": body.get("id"), **body}
    message["role"] = message["role"] or role
    if role == "user" and not body.keys() & {"content", "parts"}:
        message["content"] = _MASKED
    if role != "tool":
        del message["tool_call_id"]
    # Bedrock's parts have no type, so `payloads` would take their JSON for text.
    parts = objects(parsed(message.get("content")))
    if any(part.keys() in ({"text"}, {"toolUse"}, {"toolResult"}) for part in parts):
        message["content"] = parts
    return message


def listed_events(value: object) -> list[Event]:
    """The events in an attribute that lists them as JSON, as older versions of Pydantic AI write it."""
    return [Event(raw_of(fields.get("event.name")), fields) for fields in objects(parsed(value))]
