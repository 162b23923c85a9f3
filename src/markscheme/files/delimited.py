"""Read CSV and similar files, whose cells lie between commas, semicolons, tabs or bars."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from markscheme import limits
from markscheme.diagnostics import Diagnostic
from markscheme.files.documents import conflict_error
from markscheme.files.headers import ColumnNames
from markscheme.files.jsonl import Batch
from markscheme.files.options import ReadContext
from markscheme.files.tables import MAX_HEADER_SEARCH, Record, find_header, read_table

_SEPARATORS = ",;\t|"
_QUOTE_HINT = 'put the whole cell in "quotes", and double each quote inside it'


def read_delimited(text: str, path: str, names: ColumnNames, context: ReadContext) -> Batch:
    """The rows of a delimited file."""
    return read_table(split_delimited(text, path, names, context), path, names, context)


def split_delimited(text: str, path: str, names: ColumnNames, context: ReadContext) -> list[Record | Diagnostic]:
    """The records of a delimited file, split by the separator that suits its first lines best."""
    lines = io.StringIO(text, newline="").readlines()
    _blank_out_fence(lines)
    separators = _SEPARATORS
    if lines and (declared := re.fullmatch(r'"?sep=([^"\n])"?[,;\t]*\s*', lines[0], re.I)):
        separators, lines[0] = declared[1], "\n"
    usual_limit = csv.field_size_limit(limits.MAX_DOCUMENT_BYTES)
    try:
        dialects = [_dialect(lines, separator, path, names) for separator in separators]
        dialect = max(dialects, key=lambda dialect: _score(lines, dialect, path, names))
        entries = list(_split_records(lines, dialect, path))
        suspects = _records_hiding_rows(entries, dialect["delimiter"])
        unquoted = None
        if dialect["delimiter"] == "\t" and (suspects or any(isinstance(entry, Diagnostic) for entry in entries)):
            unquoted = _split_unquoted(lines, path)
    finally:
        csv.field_size_limit(usual_limit)
    if suspects:
        outcome = "every quote was read as plain text" if unquoted else "they were read as one cell"
        message = f"a quote opens in this row and closes past lines that look like rows; {outcome}"
        context.warn(Diagnostic(message, f"if that is wrong, {_QUOTE_HINT}, or use JSON lines", path, suspects[0].line))
    return unquoted or entries


def _blank_out_fence(lines: list[str]) -> None:
    """Blank a Markdown code fence around the table, which keeps the line numbers."""
    if not (lines and lines[0].startswith("```")):
        return
    last = max(index for index, line in enumerate(lines) if line.strip())
    if lines[last].strip() == "```":
        lines[0] = lines[last] = "\n"


def _dialect(lines: list[str], separator: str, path: str, names: ColumnNames) -> dict[str, Any]:
    """The `csv` options for a separator. The header shows whether a space after it is part of the cell."""
    header = find_header(list(islice(_split_records(lines, {"delimiter": separator}, path), MAX_HEADER_SEARCH)), names)
    spaced = bool(header and header.cells[1:] and all(cell.startswith(" ") for cell in header.cells[1:]))
    return {"delimiter": separator, "skipinitialspace": spaced}


class _Score(NamedTuple):
    """How well a dialect reads the top of a file. The greatest wins."""

    known_names: int = 0
    records_of_header_width: int = 0
    header_width: int = 0


def _score(lines: list[str], dialect: dict[str, Any], path: str, names: ColumnNames) -> _Score:
    entries = list(islice(_split_records(lines, dialect, path), MAX_HEADER_SEARCH))
    header = find_header(entries, names)
    if header is None:
        return _Score()
    width = len(header.cells)
    same_width = 0
    if width > 1:
        same_width = sum(isinstance(entry, Record) and len(entry.cells) == width for entry in entries)
    return _Score(names.count_known(header.cells), same_width, width)


def _split_records(lines: list[str], dialect: dict[str, Any], path: str) -> Iterator[Record | Diagnostic]:
    """Each record that is not blank, or a diagnostic in place of a broken one.

    After a broken record, reading starts again on its second line, which a stray quote may have swallowed.
    """
    index = 0
    spare_lines = 3 * len(lines) + 1000  # how many may be read again, so that the time stays linear
    while index < len(lines):
        start = index
        reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), strict=True, **dialect)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield conflict_error(lines[index], path, index + 1) or Record(index + 1, cells)
                index = start + reader.line_num
        except csv.Error as error:
            problem = "closes in the middle of a cell"
            if "end of data" in str(error):
                problem = "is never closed"
            yield Diagnostic(f"a quote in this row {problem}", _QUOTE_HINT, path, index + 1)
            end = start + reader.line_num
            spare_lines -= end - index - 1
            if spare_lines > 0:
                index += 1
            else:
                index = end


def _records_hiding_rows(entries: list[Record | Diagnostic], separator: str) -> list[Record]:
    """The records in which two stray quotes seem to have joined several rows into one."""
    records = (entry for entry in entries if isinstance(entry, Record) and len(entry.cells) > 1)
    return [record for record in records if _hides_rows(record, separator)]


def _hides_rows(record: Record, separator: str) -> bool:
    """Whether the record has several lines, and each is as wide as a whole row."""
    text = separator.join(record.cells)
    if "\n" not in text:
        return False
    rows = [line.split(separator) for line in text.split("\n") if line.strip()]
    if len(rows) < 2 or any(len(row) != len(record.cells) for row in rows):
        return False
    # Commas and semicolons are common in prose, so there each line must also start with the same sort of id.
    return separator == "\t" or len({re.sub(r"\d+", "0", row[0]) for row in rows}) == 1


def _split_unquoted(lines: list[str], path: str) -> list[Record | Diagnostic] | None:
    """The records of a tab-separated file that quotes nothing, or None if the file is not one."""
    entries = list(_split_records(lines, {"delimiter": "\t", "quoting": csv.QUOTE_NONE}, path))
    widths = {len(entry.cells) for entry in entries if isinstance(entry, Record)}
    has_quoted_json = any('\t"{""' in line for line in lines)
    if len(widths) != 1 or has_quoted_json:
        return None
    return entries
