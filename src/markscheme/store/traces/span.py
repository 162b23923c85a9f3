"""A span, in a form that is the same for every tracing tool."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.json_text import parsed


class Kind(Enum):
    """What a span records."""

    MODEL = auto()
    """A call of a model that writes text."""
    TOOL = auto()
    """A run of a tool."""
    SCORER = auto()
    """Another tool's grading of the trace. It and the spans inside it are no part of the conversation."""
    OTHER = auto()


class Event(NamedTuple):
    """One of OpenTelemetry's events, from a span or from a log record."""

    name: str
    fields: Row
    time: float = 0


class Span(NamedTuple):
    """One timed step of a trace."""

    trace: str
    id: str
    parent: str = ""
    name: str = ""
    kind: Kind = Kind.OTHER
    start: float = 0
    """In seconds since 1970, or 0 if the export does not say."""
    end: float = 0
    input: Any = None
    output: Any = None
    error: str = ""
    instructions: Any = None
    """A model call's system prompt, where it is recorded apart from the input."""
    finish: Any = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    tool: str = ""
    """A tool's name, where it is recorded apart from the span's."""
    call_id: str = ""
    children: tuple[str, ...] = ()
    """The ids of the spans inside it, where the export lists them."""
    expected: Any = None
    metadata: Any = None
    other_input: Any = None
    """A second record of a model call's input, where it has both messages and the SDK's own value."""
    other_output: Any = None
    call_columns: Row | None = None
    """The columns in which Langfuse lists the calls that the span made."""
    logs: tuple[Event, ...] = ()
    """The log records that name the span."""


def seconds_of(time: Any, units_per_second: int = 1) -> float:
    """A time in seconds since 1970, from a count of units or an ISO date. It is 0 for anything else."""
    if re.fullmatch(r"[0-9]{1,20}(\.[0-9]+)?", str(time)):
        return float(time) / units_per_second
    try:
        moment = datetime.fromisoformat(str(time).removesuffix(" UTC"))
    except ValueError:
        return 0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def count_of(value: Any) -> int | None:
    """A count of tokens, which an export may write as text."""
    if type(value) in (int, str) and str(value).isdecimal() and len(str(value)) < 20:
        return int(value)
    return None


def cost_of(value: Any) -> float | None:
    """A cost in dollars. Tracing tools write 0 for a model whose price they do not know."""
    value = parsed(value)
    if type(value) in (int, float) and 0 < value < 1e9:
        return float(value)
    return None


@contextmanager
def errors_name_span(span: Span) -> Iterator[None]:
    """Add the span's name to an error about its messages."""
    try:
        yield
    except UnreadableMessage as error:
        raise UnreadableMessage(f"the span {span.name[:60]!r} cannot be read: {error}") from None


def overlap(one: Span, other: Span) -> bool:
    """Whether two spans were running at the same time."""
    return one.start < other.end and other.start < one.end
