"""Split answers into shards that can be graded separately, and grade one.

The split does not depend on the number of workers, so neither does the report.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from markscheme.diagnostics import MarkschemeError
from markscheme.files.jsonl import Batch, jsonl_batches
from markscheme.files.text import read_error
from markscheme.grading.batch import BatchGrader
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import Tally
from markscheme.store.join import Joiner
from markscheme.store.sources import Source, batches_of, is_plain_jsonl
from markscheme.suite.loaded import LoadedSuite

SHARD_BYTES = 2**24
_PEEK_BYTES = 2**16

Opener = Callable[[str], IO[bytes]]


class Position(NamedTuple):
    """A place in a file, as the number of lines and of rows before it."""

    lines: int = 0
    rows: int = 0


class Shard(NamedTuple):
    """A whole source, or the lines of a JSONL file that start in a range of its bytes."""

    source: Source
    size: int
    start: int | None = None
    """The range's first byte, or None for a whole source."""
    before: Position | None = Position()
    """What precedes it in the file. Finding out takes a pass over the file, so it is None until a row needs it."""


class NeedsPosition:
    """The result for a shard that must be graded again, once its `before` is known.

    One of its rows has no id, or is named in a message, and so needs its number in the whole file.
    """


ShardResult = Tally | NeedsPosition


def open_local(path: str) -> IO[bytes]:
    """Open a file of this machine for reading."""
    return open(path, "rb")


def size_of(source: Source) -> int:
    """The size of a source in bytes, or 0 for a pipe."""
    return sum(os.path.getsize(path) for path in source.raw_files or (source.path,) if os.path.isfile(path))


def split(source: Source, size: int, suite: LoadedSuite, opener: Opener = open_local) -> list[Shard]:
    """The shards of a source of `size` bytes. Only a large file of plain JSON lines has more than one."""
    if size <= SHARD_BYTES or source.raw_files or suite.spec.encoding is not None:
        return [Shard(source, size)]
    try:
        with opener(source.path) as file:
            beginning = file.read(_PEEK_BYTES) + file.readline(SHARD_BYTES)  # one conversation may be longer
    except OSError as error:
        raise read_error(source.path, error) from None
    if not is_plain_jsonl(beginning):
        return [Shard(source, size)]
    later = range(SHARD_BYTES, size, SHARD_BYTES)
    first = Shard(source, SHARD_BYTES, start=0)
    return [first, *(Shard(source, min(SHARD_BYTES, size - start), start, before=None) for start in later)]


def grade_shard(
    suite: LoadedSuite,
    options: GradingOptions,
    shard: Shard,
    opener: Opener = open_local,
    advance: Callable[[int], None] | None = None,
) -> ShardResult:
    """Grade a shard's answers. `advance` is told the size in bytes of each batch that is done."""
    grader = BatchGrader(suite, options, sampling=not shard.start)
    read_diagnostics = grader.tally.read_diagnostics
    joiner = Joiner(suite, options.selection, read_diagnostics, shard.source.path)
    if shard.before:
        joiner.rows_before = shard.before.rows
    batches = batches_of(shard.source, suite) if shard.start is None else _read_range(shard, opener)
    try:
        for batch in batches:
            grader.grade(joiner.columns_of(batch), batch.small_integers)
            if shard.before is None and (joiner.used_positions or read_diagnostics.warnings):
                return NeedsPosition()
            if advance:
                advance(batch.size)
            del batch  # so that the next one can reuse its memory
    except MarkschemeError as error:
        for diagnostic in error.diagnostics:
            read_diagnostics.fault(diagnostic)
    return grader.tally


def measure_shard(shard: Shard, opener: Opener = open_local) -> Position:
    """Count the shard's lines and rows, without parsing them."""
    lines = rows = 0
    with opener(shard.source.path) as file:
        left = _seek(file, shard)
        while left > 0 and (line := file.readline()):
            left -= len(line)
            lines += 1
            rows += not line.isspace()
    return Position(lines, rows)


def _read_range(shard: Shard, opener: Opener) -> Iterator[Batch]:
    path = shard.source.path
    try:
        with opener(path) as file:
            yield from jsonl_batches(file, path, _seek(file, shard), (shard.before or Position()).lines + 1)
            if file.tell() < (shard.start or 0) + shard.size:
                raise OSError("it became shorter while it was being graded")
    except OSError as error:
        raise read_error(path, error) from None


def _seek(file: IO[bytes], shard: Shard) -> int:
    """Go to the shard's first line, and return how many bytes of its range are left."""
    start = shard.start or 0
    if start:
        file.seek(start - 1)
        while (rest := file.readline(_PEEK_BYTES)) and not rest.endswith(b"\n"):
            pass
    return start + shard.size - file.tell()
