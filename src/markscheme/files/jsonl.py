"""JSON lines, in batches, from any byte range of a file. Lines end at a line feed and nowhere else."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import orjson

from markscheme.diagnostics import Diagnostic
from markscheme.files.documents import Row, json_fault
from markscheme.limits import MAX_LINE_BYTES, MAX_NESTING
from markscheme.reading.strict import has_long_digits, loads

_BATCH_BYTES = 2**16
_CONFLICT_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")
_ROW_NESTING = 4 * MAX_NESTING  # an `output` between the two limits is an unreadable answer, not a broken line


class Batch(NamedTuple):
    rows: list[Row | Diagnostic]
    """A diagnostic stands in for a row that could not be read."""
    lines: Sequence[int]
    size: int = 0
    """The bytes of the file that it stands for."""
    small_integers: bool = False
    """No integer in it, even inside a string, is too long for orjson."""
    ends_open: bool = False
    """Its last row ends the file without a line feed."""


def jsonl_batches(file: IO[bytes], path: str, size: int | None = None, first_line: int = 1) -> Iterator[Batch]:
    """The rows from the file's position, which starts a line, through the line that holds the last of `size` bytes."""
    line = first_line
    while chunk := file.read(_BATCH_BYTES if size is None else max(0, min(size, _BATCH_BYTES))):
        if not chunk.endswith(b"\n"):
            chunk += file.readline(MAX_LINE_BYTES + 1)
        taken = len(chunk)
        lines = (chunk.removeprefix(codecs.BOM_UTF8) if line == 1 else chunk).split(b"\n")
        ends_open = bool(lines[-1].strip())
        if len(lines[-1]) > MAX_LINE_BYTES:
            taken += _skip_line(file)
        elif not lines[-1]:
            lines.pop()
        yield _batch(lines, line, path, not has_long_digits(chunk))._replace(size=taken, ends_open=ends_open)
        line += len(lines)
        size = None if size is None else size - taken


def _skip_line(file: IO[bytes]) -> int:
    skipped = 0
    while rest := file.readline(_BATCH_BYTES):
        skipped += len(rest)
        if rest.endswith(b"\n"):
            break
    return skipped


def _batch(lines: list[bytes], first: int, path: str, small_integers: bool) -> Batch:
    if small_integers and lines and len(lines[-1]) <= MAX_LINE_BYTES:
        try:
            rows = list(map(orjson.loads, lines))
        except ValueError:
            pass
        else:
            if set(map(type, rows)) == {dict}:
                return Batch(rows, range(first, first + len(rows)), small_integers=True)
    numbered = [(number, line) for number, line in enumerate(lines, first) if line.strip()]
    return Batch([_row(line, number, path) for number, line in numbered], [number for number, _ in numbered])


def _row(line: bytes, number: int, path: str) -> Row | Diagnostic:
    if len(line) > MAX_LINE_BYTES:
        return Diagnostic(f"this line is past the limit of {MAX_LINE_BYTES // 2**20} MB", "shorten it", path, number)
    if line.startswith(_CONFLICT_MARKERS):
        hint = "keep the lines of both sides and delete the markers; `merge=union` in .gitattributes does so for you"
        return Diagnostic("this is a merge-conflict marker", hint, path, number, 1, line.decode(errors="replace"), 7)
    try:
        row = loads(line.removeprefix(codecs.BOM_UTF8), _ROW_NESTING)
    except ValueError as error:
        return json_fault(error, line.decode(errors="replace"), path, number)
    return as_row(row, path, number)


def as_row(value: object, path: str, line: int) -> Row | Diagnostic:
    if type(value) is dict:
        return value
    return Diagnostic("this row is not a JSON object", 'write each row as {"id": …, …}', path, line)
