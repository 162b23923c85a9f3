"""Find the traces whose spans are spread over several files, as when a log was rotated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError
from markscheme.files.options import ReadContext, ReadOptions
from markscheme.files.rows import read_batches, unwrap_rows
from markscheme.store.importers.base import is_plain_answer
from markscheme.store.importers.traces import spans_of
from markscheme.store.traces.span import Span


class SharedTraces(NamedTuple):
    """What one file shares with others. Each trace is graded with the first file that has a span of it."""

    encoding: str | None
    """The encoding of the files, if the user named one."""
    in_earlier_files: frozenset[str] = frozenset()
    """The ids of its traces that an earlier file has too."""
    later_files: tuple[str, ...] = ()
    """The files that have more spans of its other traces."""


def find_shared_traces(paths: Sequence[str], encoding: str | None) -> dict[str, SharedTraces]:
    """For each of the files that shares a trace with another, what it shares. Only ids are held."""
    first_files: dict[str, str] = {}
    shared: dict[str, SharedTraces] = {}
    for path in paths:
        ids = {span.trace for span in spans_in(path, encoding) if span.trace}
        earlier = {id for id in ids if first_files.setdefault(id, path) != path}
        if earlier:
            shared[path] = SharedTraces(encoding, frozenset(earlier))
        for first in {first_files[id] for id in earlier}:
            known = shared.get(first, SharedTraces(encoding))
            shared[first] = known._replace(later_files=(*known.later_files, path))
    return shared


def spans_in(path: str, encoding: str | None) -> Iterator[Span]:
    """The spans in a file, or none if it does not start with spans. Its faults are reported when it is graded."""
    has_spans = False
    try:
        for batch in read_batches(path, ReadContext(ReadOptions(encoding=encoding))):
            for row in batch.rows:
                if isinstance(row, dict) and not is_plain_answer(row):
                    for span in spans_of(row) or [span for inner in unwrap_rows(row) or () for span in spans_of(inner)]:
                        has_spans = True
                        yield span
            if not has_spans:
                return
    except MarkschemeError:
        return
