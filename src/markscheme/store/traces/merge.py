"""Make one conversation of all that a trace's spans show. The surest records are added first."""

from __future__ import annotations

from markscheme.conversation.search import calls_within, column_calls
from markscheme.conversation.turns import tool_calls_in
from markscheme.model.answer import Row
from markscheme.store.traces.payloads import Exchange, messages_given, messages_returned, verify_printed_calls
from markscheme.store.traces.span import Kind, Span, errors_name_span
from markscheme.store.traces.timeline import Timeline
from markscheme.store.traces.tool_runs import ToolRun


def merged_messages(spans: list[Span], exchanges: list[Exchange], runs: list[ToolRun]) -> list[Row]:
    """The messages of the model calls, with the calls that only other spans show. Raises UnreadableMessage."""
    timeline = Timeline()
    for exchange in exchanges:
        timeline.add_exchange(exchange)
    model_calls = {exchange.span.id for exchange in exchanges if exchange.span.kind is Kind.MODEL}
    spans = [_without_read_data(span, model_calls) for span in spans]

    held: dict[str, list[Row]] = {}
    for span in spans:
        with errors_name_span(span):
            held[span.id] = messages_given(span.input)
        timeline.add_missed_history(held[span.id], span)
    inner_first = spans[::-1]  # an inner span places a call more exactly
    for span in inner_first:
        for output in (span.output, span.other_output):
            with errors_name_span(span):
                returned = messages_returned(output)
            timeline.add_missed_calls(returned, span)
            held[span.id] = held[span.id] + returned
    for run in runs:
        timeline.add_tool_run(run)
    for span in inner_first:
        with errors_name_span(span):
            calls = [*column_calls(span.call_columns or {}), *calls_within([span.input, span.output])]
            timeline.add_mentioned_calls(calls, held[span.id], span)

    messages = timeline.messages()
    names = {call["name"] for call in tool_calls_in(messages)}
    for span in spans:
        with errors_name_span(span):
            verify_printed_calls(span, names)
    return messages


def _without_read_data(span: Span, model_calls: set[str]) -> Span:
    """The span without a tool's own data, or a model call's input, neither of which is searched for calls."""
    if span.kind is Kind.TOOL:
        return span._replace(input=None, output=None)
    if span.id in model_calls:
        return span._replace(input=None)
    return span
