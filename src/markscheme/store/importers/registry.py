"""The list of importers, and the conversion of a file with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.jsonl import Batch
from markscheme.files.rows import find_unread_lists, unwrap_rows
from markscheme.model.answer import Row
from markscheme.store.importers import apis, cloud_batches, inspect_logs, lm_eval, promptfoo, traces
from markscheme.store.importers.base import Importer, is_plain_answer
from markscheme.store.importers.shared_traces import SharedTraces, spans_in

IMPORTERS: tuple[type[Importer], ...] = (
    traces.TraceImporter,
    promptfoo.PromptfooImporter,
    inspect_logs.InspectImporter,
    lm_eval.SummaryImporter,
    lm_eval.SampleImporter,
    cloud_batches.BedrockBatchImporter,
    cloud_batches.VertexBatchImporter,
    apis.BatchResultImporter,
    apis.ResponseImporter,
)
"""The first that recognises a row converts it, so the more specific shapes come first."""


def is_foreign(row: Row) -> bool:
    """Whether the row is in another tool's format, or only holds other rows."""
    return any(importer.recognises(row) for importer in IMPORTERS) or _inner_rows(row) is not None


def convert_file(batches: Iterable[Batch], path: str, shared: SharedTraces | None = None) -> Batch:
    """A file's rows as answers. They come in one batch, since a row's arm or repeat can depend on the others."""
    converter = _Converter(path)
    size = 0
    notices: list[Diagnostic] = []
    try:
        for batch in batches:
            size += batch.size
            notices += batch.notices
            for line, row in zip(batch.lines, batch.rows, strict=True):
                converter.add(row, line)
    except MarkschemeError as error:
        converter.keep(error.diagnostics, 0)
    if shared:
        later_spans = (span for file in shared.later_files for span in spans_in(file, shared.encoding))
        converter.traces.share(shared.in_earlier_files, later_spans)
    converter.finish()
    has_results = any(isinstance(each, promptfoo.PromptfooImporter) and each.results for each in converter.importers)
    return Batch(converter.rows, converter.lines, size, notices=notices + converter.notices, from_promptfoo=has_results)


def _inner_rows(document: Row) -> list[Row] | None:
    """The rows inside a document that only holds rows, or None if it is not one."""
    for importer in IMPORTERS:
        if rows := importer.unwrap(document):
            return rows
    return unwrap_rows(document)


class _Converter:
    """Collects one file's converted rows, each with the line that it came from."""

    def __init__(self, path: str) -> None:
        self.importers = [importer(path) for importer in IMPORTERS]
        self.traces = next(each for each in self.importers if isinstance(each, traces.TraceImporter))
        self.rows: list[Row | Diagnostic] = []
        self.lines: list[int] = []
        self.notices: list[Diagnostic] = []
        self._path = path

    def add(self, row: Row | Diagnostic, line: int) -> None:
        """Convert a row of the file. One that no importer recognises is kept as it is."""
        if isinstance(row, Diagnostic) or is_plain_answer(row):
            self.keep([row], line)
        elif importer := next((each for each in self.importers if each.recognises(row)), None):
            self.keep(importer.convert(row), line)
        elif (inner_rows := _inner_rows(row)) is not None:
            if inner_rows is unwrap_rows(row):
                self.notices += find_unread_lists(row, inner_rows, self._path)
            for inner in inner_rows:
                self.add(inner, 0)
        else:
            self.keep([row], line)

    def keep(self, rows: Sequence[Row | Diagnostic], line: int) -> None:
        """Add rows that need no more converting."""
        self.rows += rows
        self.lines += [line] * len(rows)

    def finish(self) -> None:
        """Fill in what depends on the whole file."""
        for importer in self.importers:
            self.keep(list(importer.remaining()), 0)
            importer.finish()
        rows = [row for row in self.rows if isinstance(row, dict)]
        # An error names no model, and would otherwise make an arm of its own.
        for model, _ in Counter(row["model"] for row in rows if type(row.get("model")) is str).most_common(1):
            for row in rows:
                if row.get("error"):
                    row.setdefault("model", model)
