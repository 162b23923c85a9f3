"""Read the spans that Langfuse, LangSmith and Braintrust export."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme.conversation.parts import first_given
from markscheme.conversation.search import CALL_COLUMNS
from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import parsed
from markscheme.store.responses import get_nested, objects
from markscheme.store.traces.conventions import kind_of, with_attributes
from markscheme.store.traces.span import Kind, Span, cost_of, count_of, seconds_of

_OBSERVATION_TYPES = (
    *("SPAN", "GENERATION", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_RUN_LISTS = ("runs", "post", "patch")


def is_langfuse(row: Row) -> bool:
    """Whether the row is one of Langfuse's observations, or a trace with a list of them."""
    if _is_observation(row) or any(map(_is_observation, objects(row.get("observations")))):
        return True
    return type(row.get("observations")) is list and ("htmlPath" in row or "trace" in row)


def _is_observation(row: Row) -> bool:
    has_place = row.keys() & {"traceId", "trace_id"} and row.keys() & {"startTime", "start_time"}
    return bool(has_place) and row.get("type") in _OBSERVATION_TYPES


def langfuse_spans(row: Row) -> Iterator[Span]:
    """The spans of an observation or of a trace. The API writes camelCase, and blob exports snake_case."""
    if _is_observation(row):
        yield _observation_span(row)
        return
    yield from map(_observation_span, objects(row["observations"]))
    if not objects(row["observations"]):
        # The API's list of traces has only the ids of their observations.
        trace = next(iter(objects([row.get("trace")])), row)
        id, children = raw_of(trace.get("id")), _ids(row["observations"])
        given, made = _unquoted(trace.get("input")), _unquoted(trace.get("output"))
        yield Span(id, id, name=raw_of(trace.get("name")), input=given, output=made, children=children)


def _observation_span(row: Row) -> Span:
    name, usage = raw_of(row.get("name")), parsed(first_given(row, "usageDetails", "usage_details", "usage"))
    error = ""
    if row.get("level") == "ERROR":
        error = raw_of(first_given(row, "statusMessage", "status_message")) or "error"
    span = Span(
        trace=raw_of(first_given(row, "traceId", "trace_id")),
        id=raw_of(row.get("id")),
        parent=raw_of(first_given(row, "parentObservationId", "parent_observation_id")),
        name=name,
        kind=kind_of(row.get("type"), name),
        start=seconds_of(first_given(row, "startTime", "start_time"), 1000),
        end=seconds_of(first_given(row, "endTime", "end_time"), 1000),
        input=_unquoted(row.get("input")),
        output=_unquoted(row.get("output")),
        error=error,
        input_tokens=_langfuse_tokens(usage, "input"),
        output_tokens=_langfuse_tokens(usage, "output"),
        cost=cost_of(first_given(row, "totalCost", "total_cost", "calculatedTotalCost")),
        call_columns={key: row[key] for key in CALL_COLUMNS if row.get(key)},
    )
    # Of a span that came from OpenTelemetry, the attributes are kept.
    attributes = parsed(get_nested(parsed(row.get("metadata")), "attributes"))
    if type(attributes) is dict:
        span = with_attributes(span, attributes)
    return span


def _langfuse_tokens(usage: Any, side: str) -> int | None:
    """The sum of one side's counts. Langfuse keeps cached and reasoning tokens apart, as in `input_cache_read`."""
    if type(usage) is not dict:
        return None
    return sum(count_of(count) or 0 for name, count in usage.items() if side in name.split("_")) or None


def _unquoted(value: Any) -> Any:
    """A value that was saved as a JSON string, without that layer of quotes."""
    if type(value) is str and value.startswith('"'):
        return parsed(value)
    return value


def is_langsmith(row: Row) -> bool:
    """Whether the row is one of LangSmith's runs or half of one, or holds a list of them."""
    return _is_run(row) or any(_is_run(run) for key in _RUN_LISTS for run in objects(row.get(key)))


def _is_run(row: Row) -> bool:
    has_type = "run_type" in row and row.keys() & {"inputs", "outputs", "trace_id"}
    return bool(has_type or "dotted_order" in row) and "output" not in row


def langsmith_spans(row: Row, trace: str = "", parent: str = "") -> Iterator[Span]:
    """The spans of a run and of those nested in it, or of a list of runs."""
    if not _is_run(row):
        for key in _RUN_LISTS:
            for run in objects(row.get(key)):
                yield from langsmith_spans(run)
        return
    id, name = raw_of(first_given(row, "id", "run_id")), raw_of(row.get("name"))
    # `dotted_order` lists a run's ancestors, each as a time that ends in Z and an id.
    root = raw_of(row.get("dotted_order")).partition(".")[0].partition("Z")[2]
    parent = raw_of(row.get("parent_run_id")) or parent
    trace = raw_of(row.get("trace_id")) or root or trace or parent or id
    yield Span(
        trace=trace,
        id=id,
        parent=parent,
        name=name,
        kind=kind_of(row.get("run_type"), name),
        start=seconds_of(row.get("start_time"), 1000),
        end=seconds_of(row.get("end_time"), 1000),
        input=_sole(parsed(row.get("inputs")), "input"),
        output=_sole(parsed(row.get("outputs")), "output"),
        error=raw_of(row.get("error")),
        input_tokens=count_of(row.get("prompt_tokens")) or None,
        output_tokens=count_of(row.get("completion_tokens")) or None,
        cost=cost_of(row.get("total_cost")),
        call_id=raw_of(get_nested(row, "extra", "tool_call_id")),
        children=_ids(row.get("child_run_ids")),
    )
    for child in objects(row.get("child_runs")):
        yield from langsmith_spans(child, trace, id)


def _sole(value: Any, key: str) -> Any:
    """What LangSmith wrapped as `{key: …}`, since its inputs and outputs must be objects."""
    if type(value) is dict and value.keys() == {key}:
        return value[key]
    return value


def is_braintrust(row: Row) -> bool:
    """Whether the row is one of Braintrust's spans, or the API's list of them."""
    return _is_braintrust_span(row) or any(map(_is_braintrust_span, objects(row.get("events"))))


def _is_braintrust_span(row: Row) -> bool:
    return "span_attributes" in row or {"span_id", "root_span_id"} <= row.keys()


def braintrust_spans(row: Row) -> Iterator[Span]:
    """The span that the row is, or those that it lists."""
    if not _is_braintrust_span(row):
        for event in filter(_is_braintrust_span, objects(row["events"])):
            yield from braintrust_spans(event)
        return
    attributes, metrics, metadata = (parsed(row.get(key)) for key in ("span_attributes", "metrics", "metadata"))
    id, name = raw_of(first_given(row, "span_id", "id")), raw_of(get_nested(attributes, "name"))
    kind = kind_of(get_nested(attributes, "type"), name)
    if get_nested(attributes, "purpose") == "scorer":
        kind = Kind.SCORER
    yield Span(
        trace=raw_of(row.get("root_span_id")) or id,
        id=id,
        parent=next(iter(_ids(row.get("span_parents"))), ""),
        name=name,
        kind=kind,
        start=seconds_of(get_nested(metrics, "start") or row.get("created")),
        end=seconds_of(get_nested(metrics, "end")),
        input=row.get("input"),
        output=row.get("output"),
        error=raw_of(row.get("error")),
        instructions=get_nested(metadata, "instructions"),
        finish=get_nested(metadata, "stop_reason") or get_nested(metadata, "incomplete_details", "reason"),
        input_tokens=count_of(get_nested(metrics, "prompt_tokens")),
        output_tokens=count_of(get_nested(metrics, "completion_tokens")),
        cost=cost_of(get_nested(metrics, "estimated_cost")),
        expected=row.get("expected"),
        metadata=metadata or None,
    )


def _ids(value: Any) -> tuple[str, ...]:
    """The ids in a list, which a table holds as JSON text."""
    value = parsed(value)
    if type(value) is not list:
        return ()
    return tuple(map(raw_of, value))
