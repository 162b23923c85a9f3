"""Answers in pieces that can be graded apart. The pieces never depend on who grades them, so neither does a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from markscheme.diagnostics import MarkschemeError
from markscheme.files.jsonl import Batch, jsonl_batches
from markscheme.files.text import unreadable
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
    """How many lines and rows."""

    lines: int = 0
    rows: int = 0


class Shard(NamedTuple):
    """A whole source, or the lines of a JSONL file that start in a range of its bytes."""

    source: Source
    size: int
    start: int | None = None
    before: Position | None = Position()
    """What precedes it in the file. Finding out takes a pass over the file, so it is None until a row needs it."""


def open_local(path: str) -> IO[bytes]:
    return open(path, "rb")


def size_of(source: Source) -> int:
    return sum(os.path.getsize(path) for path in source.raw_files or (source.path,) if os.path.isfile(path))


def split(source: Source, size: int, suite: LoadedSuite, opener: Opener = open_local) -> list[Shard]:
    if size > SHARD_BYTES and not source.raw_files and suite.spec.encoding is None:
        try:
            with opener(source.path) as file:
                plain = is_plain_jsonl(file.read(_PEEK_BYTES))
        except OSError as error:
            raise unreadable(source.path, error) from None
        if plain:
            starts = range(0, size, SHARD_BYTES)
            return [Shard(source, min(SHARD_BYTES, size - at), at, None if at else Position()) for at in starts]
    return [Shard(source, size)]


def grade_shard(
    suite: LoadedSuite,
    options: GradingOptions,
    shard: Shard,
    opener: Opener = open_local,
    advance: Callable[[int], None] | None = None,
) -> Tally | None:
    """The shard's tally, or None if a row needs its place in the file and the shard does not know it."""
    marker = BatchGrader(suite, options, sampling=not shard.start)
    read_diagnostics = marker.tally.read_diagnostics
    joiner = Joiner(suite, options.selection, read_diagnostics, shard.source.path)
    joiner.rows_before = shard.before.rows if shard.before else 0
    try:
        for batch in batches_of(shard.source, suite) if shard.start is None else _batches(shard, opener):
            marker.mark(joiner.columns_of(batch), batch.small_integers)
            if shard.before is None and (joiner.used_positions or read_diagnostics.warnings):
                return None
            if advance:
                advance(batch.size)
    except MarkschemeError as error:
        for diagnostic in error.diagnostics:
            read_diagnostics.fault(diagnostic)
    return marker.tally


def measure_shard(shard: Shard, opener: Opener = open_local) -> Position:
    lines = rows = 0
    with opener(shard.source.path) as file:
        left = _seek(file, shard)
        while left > 0 and (line := file.readline()):
            left -= len(line)
            lines += 1
            rows += not line.isspace()
    return Position(lines, rows)


def _batches(shard: Shard, opener: Opener) -> Iterator[Batch]:
    path = shard.source.path
    try:
        with opener(path) as file:
            yield from jsonl_batches(file, path, _seek(file, shard), (shard.before or Position()).lines + 1)
            if file.tell() < (shard.start or 0) + shard.size:
                raise OSError("it became shorter while it was being graded")
    except OSError as error:
        raise unreadable(path, error) from None


def _seek(file: IO[bytes], shard: Shard) -> int:
    """Go to the shard's first line, and give the bytes of its range that are left."""
    start = shard.start or 0
    if start:
        file.seek(start - 1)
        while (rest := file.readline(_PEEK_BYTES)) and not rest.endswith(b"\n"):
            pass
    return start + shard.size - file.tell()
