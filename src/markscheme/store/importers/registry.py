"""Recognise another tool's rows by their shape, and turn them into ours."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.jsonl import Batch
from markscheme.files.rows import unwrapped
from markscheme.model.answer import Row
from markscheme.store.importers import apis, inspect_logs, lm_eval, promptfoo, transcripts

_SUMMARY = "this is lm-evaluation-harness's summary, which holds no answers"
_SUMMARY_HINT = "name the samples_….jsonl file that --log_samples writes beside it"


def is_foreign(row: Row) -> bool:
    shapes = (
        *(apis.is_batch_result, apis.is_response, transcripts.is_transcript, inspect_logs.is_inspect_log),
        *(promptfoo.is_result, promptfoo.results_in, lm_eval.is_sample, lm_eval.is_summary),
    )
    return any(has_shape(row) for has_shape in shapes) or unwrapped(row) is not None


def converted(batches: Iterable[Batch], path: str) -> Batch:
    """The whole file at once, since a row's arm or repeat can depend on the others."""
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
    return Batch(converter.finished(), converter.lines, size, notices=notices)


class _Converter:
    def __init__(self, path: str) -> None:
        self.path = path
        self.rows: list[Row | Diagnostic] = []
        self.lines: list[int] = []
        self.results: dict[int, Row] = {}
        """promptfoo's, by their place in `rows`."""
        self.samples: lm_eval.Samples | None = None

    def add(self, row: Row | Diagnostic, line: int) -> None:
        if isinstance(row, Diagnostic):
            self.keep([row], line)
        elif promptfoo.is_result(row):
            self.results[len(self.rows)] = row
            self.keep([row], line)
        elif (rows := self._rows_of(row)) is not None:
            self.keep(rows, line)
        else:
            for inner in promptfoo.results_in(row) or unwrapped(row) or ():
                self.add(inner, 0)

    def keep(self, rows: Sequence[Row | Diagnostic], line: int) -> None:
        self.rows += rows
        self.lines += [line] * len(rows)

    def finished(self) -> list[Row | Diagnostic]:
        for at, row in zip(self.results, promptfoo.result_rows(list(self.results.values())), strict=True):
            self.rows[at] = row
        rows = [row for row in self.rows if isinstance(row, dict)]
        # An error names no model, and would otherwise make an arm of its own.
        for model, _ in Counter(row["model"] for row in rows if type(row.get("model")) is str).most_common(1):
            for row in rows:
                if row.get("error"):
                    row.setdefault("model", model)
        return self.rows

    def _rows_of(self, row: Row) -> Sequence[Row | Diagnostic] | None:
        """None for a row that only holds other rows."""
        if "output" in row and type(row["output"]) is not list:
            return [row]
        if inspect_logs.is_inspect_log(row):
            return inspect_logs.log_rows(row, self.path)
        if lm_eval.is_summary(row):
            return [Diagnostic(_SUMMARY, _SUMMARY_HINT, self.path)]
        if lm_eval.is_sample(row):
            self.samples = self.samples or lm_eval.Samples(self.path)
            return self.samples.rows(row)
        if apis.is_batch_result(row):
            return apis.batch_rows(row)
        if apis.is_response(row):
            return apis.response_rows(row)
        if "output" not in row and transcripts.is_transcript(row):
            return transcripts.transcript_rows(row)
        return None if promptfoo.results_in(row) or unwrapped(row) is not None else [row]
