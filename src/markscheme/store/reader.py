"""Read the lines of a suite's store, and report those that are damaged."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

from markscheme.diagnostics import Diagnostic, plural
from markscheme.files.jsonl import Batch, jsonl_batches
from markscheme.files.text import read_error
from markscheme.limits import MAX_LINE_BYTES
from markscheme.model.answer import STORE_FORMAT, Row
from markscheme.store.join import Columns, Joiner, ReadDiagnostics, Selection
from markscheme.store.skim import WHOLE_FILE, Block, FreshHashes, skim
from markscheme.store.starter import STARTER_ID
from markscheme.suite.loaded import LoadedSuite

_CHUNK_BYTES = 2**17


class Note(Diagnostic):
    """A plain fact for the report. It travels among the warnings, and needs no action."""

    __slots__ = ()


class AnswersWarning(Diagnostic):
    """A warning that the graded answers may not be the ones that matter. The hook shows it even when all passes."""

    __slots__ = ()


def store_files(folder: str | None) -> list[str]:
    """The paths of a store's files, sorted. It is empty when the folder does not exist."""
    if not (folder and os.path.isdir(folder)):
        return []
    names = sorted(os.listdir(folder))
    return [os.path.join(folder, name) for name in names if name.endswith(".jsonl") and not name.startswith(".")]


class _StoreJoiner(Joiner):
    """A joiner for which an answer without a case is not an error."""

    orphans: Counter[str]

    def note_no_case(self, id: str, line: int) -> None:
        # The store is append-only, so removing a case must not be an error for ever.
        if id != STARTER_ID:
            self.orphans[id] += 1


def stored_batches(
    suite: LoadedSuite,
    paths: Sequence[str],
    selection: Selection,
    read_diagnostics: ReadDiagnostics,
    fresh_hashes: FreshHashes | None = None,
) -> Iterator[tuple[Columns, bool]]:
    """The store's answers in the files' order. Each batch comes with its `small_integers`.

    With `fresh_hashes`, stale answers that later lines replace may be left out.
    """
    for path in paths:
        arm = os.path.basename(path).removesuffix(".jsonl")
        joiner = _StoreJoiner(suite, selection, read_diagnostics, path, arm)
        joiner.orphans = Counter()
        try:
            with open(suite.references.confine(path), "rb") as file:
                blocks: Sequence[Block] = WHOLE_FILE
                if fresh_hashes and suite.cases and not suite.spec.columns:
                    blocks = skim(file, suite.cases, fresh_hashes)
                yield from _read_blocks(file, blocks, joiner)
        except OSError as error:
            raise read_error(path, error) from None
        if joiner.orphans:
            ids = ", ".join(islice(joiner.orphans, 5))
            message = f"{plural(joiner.orphans.total(), 'stored answer')} with no case, not graded: {ids}"
            hint = "they count again if the case returns; to be rid of them, delete their lines from this file"
            read_diagnostics.warnings.append(Diagnostic(message, hint, path))


def _read_blocks(file: IO[bytes], blocks: Sequence[Block], joiner: Joiner) -> Iterator[tuple[Columns, bool]]:
    found, line = joiner.read_diagnostics, 1
    for block in blocks:
        if block.is_replaced:
            _note_times(found, [block.first_time])
            joiner.rows_before += block.line_count
        else:
            file.seek(block.start)
            for batch in jsonl_batches(file, joiner.path, block.size, line):
                _note_times(found, [row.get("time") for row in batch.rows if isinstance(row, dict)])
                yield joiner.columns_of(_check_lines(batch, joiner.path, found)), batch.small_integers
        line += block.line_count


def _note_times(found: ReadDiagnostics, times: list[Any]) -> None:
    """Keep the oldest time so far. Every row counts, since a selection does not change which came first."""
    found.first_time = min([time for time in (found.first_time, *times) if type(time) is str], default=None)


def _check_lines(batch: Batch, path: str, read_diagnostics: ReadDiagnostics) -> Batch:
    """The batch without a half-written last line, and with an error for each row of a newer format."""
    rows = list(batch.rows)
    if batch.ends_open and isinstance(rows[-1], Diagnostic) and not rows[-1].excerpt.startswith(">>>>>>>"):
        hint = "a run was stopped while it wrote; `grade run` asks for that answer again"
        read_diagnostics.warnings.append(
            Diagnostic("the last line is torn, and was left out", hint, path, batch.lines[-1])
        )
        rows.pop()
    for index, row in enumerate(rows):
        if isinstance(row, dict) and type(version := row.get("format")) is int and version > STORE_FORMAT:
            rows[index] = Diagnostic(
                f"this answer has format {version}", "upgrade markscheme", path, batch.lines[index]
            )
    return batch._replace(rows=rows)


def stored_chunks(suite: LoadedSuite) -> Iterator[bytes]:
    """The store's bytes, some whole lines at a time."""
    for path in store_files(suite.store):
        with open(suite.references.confine(path), "rb") as file:
            while lines := file.read(_CHUNK_BYTES) + file.readline(MAX_LINE_BYTES):
                yield lines


def stored_rows(suite: LoadedSuite) -> Iterator[Row]:
    """Every readable row of the store, whether or not it is an answer to one of today's cases."""
    for path in store_files(suite.store):
        with open(suite.references.confine(path), "rb") as file:
            yield from (row for batch in jsonl_batches(file, path) for row in batch.rows if isinstance(row, dict))
