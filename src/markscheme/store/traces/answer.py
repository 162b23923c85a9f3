"""Make one answer of one trace's spans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from markscheme.conversation.messages import last_reply, user_text
from markscheme.conversation.turns import pair_calls, transcript_fields
from markscheme.files.envelopes import is_envelope
from markscheme.model.answer import Row, raw_of
from markscheme.model.finish import finish_name
from markscheme.model.json_text import parsed
from markscheme.store.responses import usage_of
from markscheme.store.traces.events import with_logs
from markscheme.store.traces.merge import merged_messages
from markscheme.store.traces.payloads import (
    Exchange,
    exchange_of,
    is_recorded,
)
from markscheme.store.traces.span import Kind, Span, errors_name_span, overlap
from markscheme.store.traces.tool_runs import ToolRun, tool_run_of, with_tool_kind


class _Unanswered(Exception):
    """The trace holds no whole answer. The text says why."""


def answer_of(spans: Sequence[Span]) -> Row:
    """The row for one trace, with an `error` if it holds no answer. Raises UnreadableMessage."""
    trace = _Trace(spans)
    row: Row = {"id": spans[0].trace, "repeat": 0}
    try:
        row |= trace.reply_fields()
    except _Unanswered as reason:
        return {**row, "error": str(reason)}
    row["steps"] = [_step(span) for span in trace.spans]
    start, end = min(span.start for span in trace.own), max(span.end for span in trace.own)
    if 0 < start <= end:
        row["seconds"] = round(end - start, 3)
    row |= {"expected": trace.root.expected, "metadata": trace.root.metadata}
    return {name: value for name, value in row.items() if value is not None}


def _step(span: Span) -> Row:
    step = {"name": span.name, "input": span.input, "output": span.output, "error": span.error or None}
    if span.start and span.end:
        step["seconds"] = round(span.end - span.start, 3)
    return {name: value for name, value in step.items() if value is not None}


class _Trace:
    """The spans of one trace, in order of start."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._by_id = {span.id: with_tool_kind(span) for given in spans for span in with_logs(given)}
        self.spans = sorted(self._by_id.values(), key=lambda span: (span.start, len(self._ancestors(span)), span.end))
        self.root = next((span for span in self.spans if span.parent not in self._by_id), self.spans[0])
        self.own = [span for span in self.spans if not self._is_scoring(span)]
        """The spans of the app itself, without those of scorers."""

    def reply_fields(self) -> Row:
        """The answer's conversation, and what the model calls took."""
        self._verify_whole()
        exchanges = self._exchanges()
        given = None
        if not exchanges:
            exchanges = [self._root_exchange()]
            if not is_envelope(self.root.input):
                given = self.root.input
        if error := exchanges[-1].span.error:
            raise _Unanswered(f"the model call failed: {error}")
        messages = merged_messages(self.own, exchanges, self._tool_runs())
        reply = last_reply(messages)
        assert reply
        return {
            "input": given or user_text(messages),
            **transcript_fields(messages),
            "api_refusal": reply.get("refusal"),
            "finish": finish_name(exchanges[-1].finish),
            **_totals([exchange.span for exchange in exchanges]),
        }

    def _verify_whole(self) -> None:
        """Raise if the export shows that it holds only a part of the trace, as the rest may have made any call."""
        parents = {span.parent for span in self.own}
        has_ends = any(span.end for span in self.own)
        for span in self.own:
            has_only_end = span.end and not span.start and span.input is None
            if has_only_end or any(child not in self._by_id for child in span.children):
                raise _Unanswered("the export lacks some of the trace's spans")
            if span.id in parents and has_ends and not (span.end or span.error or is_recorded(span.output)):
                raise _Unanswered(f"the span {span.name[:60]!r} has not ended; export the trace again when it has")

    def _ancestors(self, span: Span) -> list[Span]:
        """The spans around this one, innermost first."""
        found: dict[str, Span] = {}
        while span.parent in self._by_id and span.parent not in found:
            span = self._by_id[span.parent]
            found[span.id] = span
        return list(found.values())

    def _is_scoring(self, span: Span) -> bool:
        return any(each.kind is Kind.SCORER for each in (span, *self._ancestors(span)))

    def _wrappers(self, span: Span) -> Iterator[Span]:
        """The spans around this one that record the same call: those of its kind, up to one of the other kind."""
        for ancestor in self._ancestors(span):
            if ancestor.kind is span.kind:
                yield ancestor
            elif ancestor.kind is not Kind.OTHER:
                return

    def _exchanges(self) -> list[Exchange]:
        """The trace's model calls, each once.

        A framework and the SDK below it often both record a call. The innermost record with content counts.
        """
        models = [span for span in self.own if span.kind is Kind.MODEL]
        exchanges: list[Exchange] = []
        unrecorded: list[Span] = []
        wrapping: set[str] = set()
        for span in sorted(models, key=lambda span: -len(self._ancestors(span))):
            if span.id in wrapping:
                continue
            exchange = _read(span)
            if exchange is None:
                unrecorded.append(span)
                continue
            wrapping.update(wrapper.id for wrapper in self._wrappers(span))
            if not any(_is_copy(exchange, other) for other in exchanges):
                exchanges.append(exchange)
        places = {span.id: place for place, span in enumerate(models)}
        exchanges.sort(key=lambda exchange: places[exchange.span.id])
        for span in unrecorded:
            self._verify_covered(span, exchanges)
        return exchanges

    def _verify_covered(self, span: Span, exchanges: list[Exchange]) -> None:
        """Raise unless a model call with no content is recorded by a span around it, or failed and was followed up."""
        around = {wrapper.id for wrapper in self._wrappers(span)}
        if any(each.span.id in around or (span.error and each.span.start >= span.start) for each in exchanges):
            return
        if span.error:
            raise _Unanswered(f"the model call failed: {span.error}")
        raise _Unanswered(f"the content of the model call {span.name[:60]!r} was not recorded")

    def _root_exchange(self) -> Exchange:
        """What the outermost span was given and returned, for a trace with no model call."""
        root = self.root
        is_whole = not root.parent and root.kind is Kind.OTHER
        if root.error:
            raise _Unanswered(root.error)
        if not (is_whole and is_recorded(root.output)):
            raise _Unanswered("the trace holds no model call in a known convention, and no output")
        if not is_envelope(root.output):
            request = [{"role": "user", "content": raw_of(root.input)}]
            return Exchange(root, request, [{"role": "assistant", "content": raw_of(root.output)}], None)
        exchange = _read(root)
        if exchange is None:
            raise _Unanswered("the trace's content was not recorded")
        return exchange

    def _tool_runs(self) -> list[ToolRun]:
        """The runs of tools. Where a tool's span lies inside another of the same tool, they are one run."""
        runs = {span.id: run for span in self.own if (run := tool_run_of(span))}
        for run in list(runs.values()):
            around = [runs[wrapper.id] for wrapper in self._wrappers(run.span) if wrapper.id in runs]
            if outer := next((other for other in around if other.name == run.name), None):
                runs[outer.span.id] = outer._replace(failed=outer.failed or run.failed)
                del runs[run.span.id]
        return list(runs.values())


def _read(span: Span) -> Exchange | None:
    with errors_name_span(span):
        return exchange_of(span)


def _is_copy(one: Exchange, other: Exchange) -> bool:
    """Whether two libraries recorded one model call in spans side by side.

    They ran at once and say the same. So might two real calls, but those have one name, and ids that differ.
    """
    if not overlap(one.span, other.span) or _gist(one) != _gist(other):
        return False
    ids, other_ids = ([call.id for call in pair_calls(each.reply).calls] for each in (one, other))
    if any(ids) and any(other_ids):
        return ids == other_ids
    return one.span.name != other.span.name


def _gist(exchange: Exchange) -> list[Any]:
    """What a model call was last told, and what it replied."""
    turns, calls = pair_calls(exchange.request[-1:] + exchange.reply)
    return [*(turn.text.strip() for turn in turns), *((call.name, parsed(call.arguments)) for call in calls)]


def _totals(spans: list[Span]) -> Row:
    """The usage and cost of the model calls. A total is left out if any call lacks its part."""
    totals = {}
    for name in ("input_tokens", "output_tokens", "cost"):
        parts = [getattr(span, name) for span in spans]
        if None not in parts:
            totals[name] = sum(parts)
    return {"usage": usage_of(totals.get("input_tokens"), totals.get("output_tokens")), "cost": totals.get("cost")}
