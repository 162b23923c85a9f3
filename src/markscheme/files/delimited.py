"""CSV and its kin: cells between commas, semicolons, tabs or bars."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from markscheme import limits
from markscheme.diagnostics import Diagnostic
from markscheme.files.documents import conflict_fault
from markscheme.files.grid import HEADER_WITHIN, Record, header_of, known_names, rows_of
from markscheme.files.headers import Names
from markscheme.files.jsonl import Batch
from markscheme.files.options import ReadContext

_SEPARATORS = ",;\t|"
_QUOTE_HINT = 'put the whole cell in "quotes", and double each quote inside it'


def read_delimited(text: str, path: str, names: Names, context: ReadContext) -> Batch:
    lines = io.StringIO(text, newline="").readlines()
    _blank_out_fence(lines)
    separators = _SEPARATORS
    if lines and (declared := re.fullmatch(r'"?sep=([^"\n])"?[,;\t]*\s*', lines[0], re.I)):
        separators, lines[0] = declared[1], "\n"
    usual_limit = csv.field_size_limit(limits.MAX_DOCUMENT_BYTES)
    try:
        dialects = [_dialect(lines, separator, path, names) for separator in separators]
        dialect = max(dialects, key=lambda dialect: _fit(lines, dialect, path, names))
        entries = list(_entries(lines, dialect, path))
        if dialect["delimiter"] == "\t" and any(isinstance(entry, Diagnostic) for entry in entries):
            entries = _unquoted(lines, path) or entries
    finally:
        csv.field_size_limit(usual_limit)
    return rows_of(entries, path, names, context)


def _blank_out_fence(lines: list[str]) -> None:
    filled = [at for at, line in enumerate(lines) if line.strip()] if lines and lines[0].startswith("```") else []
    if filled and lines[filled[-1]].strip() == "```":
        lines[0] = lines[filled[-1]] = "\n"


def _dialect(lines: list[str], separator: str, path: str, names: Names) -> dict[str, Any]:
    """The header shows whether a space after the separator is part of the cell."""
    header = header_of(list(islice(_entries(lines, {"delimiter": separator}, path), HEADER_WITHIN)), names)
    spaced = bool(header and header.cells[1:] and all(cell.startswith(" ") for cell in header.cells[1:]))
    return {"delimiter": separator, "skipinitialspace": spaced}


def _fit(lines: list[str], dialect: dict[str, Any], path: str, names: Names) -> tuple[int, int, int]:
    entries = list(islice(_entries(lines, dialect, path), HEADER_WITHIN))
    header = header_of(entries, names)
    if header is None:
        return 0, 0, 0
    width = len(header.cells)
    alike = sum(isinstance(entry, Record) and len(entry.cells) == width for entry in entries)
    return known_names(header, names), alike if width > 1 else 0, width


def _entries(lines: list[str], dialect: dict[str, Any], path: str) -> Iterator[Record | Diagnostic]:
    """After a broken record, reading starts again on its second line, which a stray quote may have swallowed."""
    at = 0
    spare_lines = 3 * len(lines) + 1000  # to read again, so that the time stays linear
    while at < len(lines):
        start = at
        reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), strict=True, **dialect)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield conflict_fault(lines[at], path, at + 1) or Record(at + 1, cells)
                at = start + reader.line_num
        except csv.Error as error:
            problem = "is never closed" if "end of data" in str(error) else "closes in the middle of a cell"
            yield Diagnostic(f"a quote in this row {problem}", _QUOTE_HINT, path, at + 1)
            end = start + reader.line_num
            spare_lines -= end - at - 1
            at = at + 1 if spare_lines > 0 else end


def _unquoted(lines: list[str], path: str) -> list[Record | Diagnostic] | None:
    """Many programs write tabs between cells and quote nothing."""
    entries = list(_entries(lines, {"delimiter": "\t", "quoting": csv.QUOTE_NONE}, path))
    widths = {len(entry.cells) for entry in entries if isinstance(entry, Record)}
    return entries if len(widths) == 1 and not any('\t"{""' in line for line in lines) else None
