"""Read a sheet's merged cells as a person does. The file holds the value in the first cell only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic
from markscheme.files.options import ReadContext
from markscheme.files.tables import Record


class MergedRange(NamedTuple):
    """The cells that are shown as one. Lines count from 1, and columns from 0."""

    lines: range
    columns: range


def fill_merged_cells(
    records: list[Record], ranges: Sequence[MergedRange], header: Record, path: str, context: ReadContext
) -> list[Record]:
    """The records with a merged range's value in each of its cells, for the ranges below the header.

    A row that is one cell across the whole table is a heading or a note, and is left out with a warning.
    """
    by_line = {record.line: Record(record.line, list(record.cells)) for record in records}
    named_columns = [index for index, name in enumerate(header.cells) if name.strip()]
    for lines, columns in ranges:
        first = by_line.get(lines.start)
        if lines.start <= header.line or first is None or columns.start >= len(first.cells):
            continue
        if len(named_columns) > 1 and all(index in columns for index in named_columns):
            message = "this row is one merged cell across the table, and was left out as a heading"
            context.warn(Diagnostic(message, "delete the row, or split its cell", path, first.line))
            del by_line[first.line]
            continue
        for line in range(lines.start, min(lines.stop, records[-1].line + 1)):
            if record := by_line.get(line):
                for column in range(columns.start, min(columns.stop, len(record.cells))):
                    record.cells[column] = first.cells[columns.start]
    return list(by_line.values())
