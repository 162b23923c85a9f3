"""Read JSON lines in batches, from any byte range of a file. Only a line feed ends a line."""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import orjson

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.documents import MAX_ROW_NESTING, conflict_error, json_error
from markscheme.files.options import ReadContext, ReadOptions
from markscheme.files.text import decode
from markscheme.limits import MAX_LINE_BYTES
from markscheme.model.answer import Row
from markscheme.model.json_text import has_long_digits, loads

_BATCH_BYTES = 3 * 2**15  # enough to spread each batch's own cost, and small enough to stay in the CPU's cache
_FEW_ROWS = 16  # a batch's own cost shows when it has fewer, as with conversations, so later ones are twice as big


class Batch(NamedTuple):
    """Consecutive rows of one file."""

    rows: list[Row | Diagnostic]
    """A diagnostic stands in for a row that could not be read."""
    lines: Sequence[int]
    """The line of each row, or 0 where the format has no lines."""
    size: int = 0
    """How many bytes of the file it covers."""
    small_integers: bool = False
    """No integer in it, even inside a string, is too long for orjson."""
    ends_open: bool = False
    """Its last row ends the file without a line feed."""
    notices: Sequence[Diagnostic] = ()
    """Warnings that came up while it was read."""
    text_cells: bool = False
    """Its rows are a table's, where a number or a list is written as text."""
    from_promptfoo: bool = False
    """Its rows are promptfoo's results, where an id that is a number is a test's place in the config."""


def jsonl_batches(
    file: IO[bytes], path: str, size: int | None = None, first_line: int = 1, encoding: str | None = None
) -> Iterator[Batch]:
    """Batches of rows from the file's position, which must be the start of a line.

    With `size`, reading stops after the line that holds the last of that many bytes.
    """
    line = first_line
    remaining = sys.maxsize if size is None else size
    batch_bytes = _BATCH_BYTES
    while remaining > 0 and (chunk := file.read(min(remaining, batch_bytes))):
        if not chunk.endswith(b"\n"):
            chunk += file.readline(MAX_LINE_BYTES + 1)
        taken = len(chunk)
        if line == 1:
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        lines = io.BytesIO(chunk).readlines() or [b""]
        ends_open = not chunk.endswith(b"\n") and bool(lines[-1].strip())
        if len(lines[-1]) > MAX_LINE_BYTES and not chunk.endswith(b"\n"):
            taken += _skip_line(file)
            ends_open = False
        small_integers = not has_long_digits(chunk)
        # No local keeps the batch, so that the next one can reuse its memory while that is still in the CPU's cache.
        yield _parse_lines(lines, line, path, small_integers, encoding)._replace(size=taken, ends_open=ends_open)
        line += len(lines)
        remaining -= taken
        if len(lines) < _FEW_ROWS:
            batch_bytes = 2 * _BATCH_BYTES


def _skip_line(file: IO[bytes]) -> int:
    """Read past the rest of the line, and return how many bytes that took."""
    skipped = 0
    while rest := file.readline(_BATCH_BYTES):
        skipped += len(rest)
        if rest.endswith(b"\n"):
            break
    return skipped


def _parse_lines(lines: list[bytes], first: int, path: str, small_integers: bool, encoding: str | None) -> Batch:
    """The lines as a batch: all at once with orjson if that works, and otherwise one by one."""
    if small_integers and lines and len(lines[-1]) <= MAX_LINE_BYTES:
        try:
            rows = list(map(orjson.loads, lines))
        except ValueError:
            pass
        else:
            if set(map(type, rows)) == {dict}:
                return Batch(rows, range(first, first + len(rows)), small_integers=True)
    numbered = [(number, line) for number, line in enumerate(lines, first) if line.strip()]
    context = ReadContext(ReadOptions(encoding))
    entries = [_parse_line(line, number, path, context) for number, line in numbered]
    return Batch(entries, [number for number, _ in numbered], notices=context.warnings)


def _parse_line(line: bytes, number: int, path: str, context: ReadContext) -> Row | Diagnostic:
    line = line.removesuffix(b"\n")
    if len(line) > MAX_LINE_BYTES:
        return Diagnostic(f"this line is past the limit of {MAX_LINE_BYTES // 2**20} MB", "shorten it", path, number)
    try:
        return as_row(loads(line.removeprefix(codecs.BOM_UTF8), MAX_ROW_NESTING), path, number)
    except ValueError:
        return _decode_and_parse_line(line, number, path, context)


def _decode_and_parse_line(line: bytes, number: int, path: str, context: ReadContext) -> Row | Diagnostic:
    """A line that is not JSON in UTF-8. A guessed encoding is warned about only if the line then parses."""
    trial = ReadContext(context.options)
    try:
        text = decode(line, path, trial)
        row = loads(text, MAX_ROW_NESTING)
    except MarkschemeError as error:
        return error.diagnostics[0]._replace(line=number)
    except ValueError as error:
        return conflict_error(text, path, number) or json_error(error, text, path, number)
    for warning in trial.warnings:
        context.warn(warning)
    return as_row(row, path, number)


def as_row(value: object, path: str, line: int, number: int = 0) -> Row | Diagnostic:
    """The value if it is a JSON object, and otherwise an error. `number` counts rows where there are no lines."""
    if type(value) is dict:
        return value
    which = f"row {number}" if number else "this row"
    return Diagnostic(f"{which} is not a JSON object", 'write each row as {"id": …, …}', path, line)
