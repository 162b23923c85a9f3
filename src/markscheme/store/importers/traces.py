"""Import traces: OpenTelemetry's, Langfuse's, LangSmith's and Braintrust's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage
from markscheme.store.importers.base import Importer
from markscheme.store.traces import otel, platforms
from markscheme.store.traces.span import Kind, Span

_READERS: dict[Callable[[Row], bool], Callable[[Row], Iterator[Span]]] = {
    otel.is_otlp: otel.otlp_spans,
    otel.is_jaeger: otel.jaeger_spans,
    platforms.is_langfuse: platforms.langfuse_spans,
    platforms.is_langsmith: platforms.langsmith_spans,
    platforms.is_braintrust: platforms.braintrust_spans,
    otel.is_single_span: otel.single_span,
    otel.is_log_record: otel.log_record,
}
"""For each format, what recognises a row and what reads its spans."""


def spans_of(row: Row) -> list[Span]:
    """The spans in a row. It is empty for a row in none of the formats."""
    return next((list(read(row)) for recognises, read in _READERS.items() if recognises(row)), [])


class TraceImporter(Importer):
    """A row that holds spans. One trace's spans may be anywhere in the file, so all are held until it ends."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._traces: dict[str, dict[str, Span]] = {}
        self._count = 0

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row is in one of the formats."""
        return any(recognises(row) for recognises in _READERS)

    def convert(self, row: Row) -> list[Row]:
        """No answer yet: the row's spans are added to their traces."""
        for span in spans_of(row):
            self._add(span)
        return []

    def share(self, graded_elsewhere: Iterable[str], other_spans: Iterable[Span]) -> None:
        """Give up the traces that are graded with another file, and add other files' spans to the rest."""
        for id in graded_elsewhere:
            self._traces.pop(id, None)
        for span in other_spans:
            if span.trace in self._traces:
                self._add(span)

    def _add(self, span: Span) -> None:
        self._count += 1
        span = span._replace(id=span.id or f"span {self._count}", trace=span.trace or str(self._count))
        spans = self._traces.setdefault(span.trace, {})
        if span.id in spans:
            span = _merged(spans[span.id], span)
        spans[span.id] = span

    def remaining(self) -> Iterator[Row | Diagnostic]:
        """An answer for each trace, or an error if it holds a model call that cannot be read."""
        from markscheme.store.traces.answer import answer_of

        for id in list(self._traces):
            try:
                yield answer_of(list(self._traces.pop(id).values()))
            except UnreadableMessage as error:
                hint = "nothing in this trace is graded; record the call's whole messages, or leave the trace out"
                yield Diagnostic(f"in the trace {id[:80]}, {error}", hint, self.path)


def _merged(earlier: Span, later: Span) -> Span:
    """One span from two records of it, such as its start and its end. What the later one says counts."""
    blanks: tuple[object, ...] = (None, "", (), {}, Kind.OTHER)
    said = {
        name: value for name, value in later._asdict().items() if value not in blanks or getattr(earlier, name) is None
    }
    said["logs"] = earlier.logs + later.logs
    return earlier._replace(**{**said, "start": later.start or earlier.start, "end": later.end or earlier.end})
