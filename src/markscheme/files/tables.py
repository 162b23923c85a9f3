"""Turn a table of text cells, from a delimited file or a sheet, into rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, plural
from markscheme.files.headers import ESSENTIAL_FIELDS, ColumnNames
from markscheme.files.jsonl import Batch
from markscheme.files.options import ReadContext
from markscheme.model.answer import Row

MAX_HEADER_SEARCH = 30
"""How many records at the top of a table are searched for its header."""
NOT_CALCULATED = "#NOT CALCULATED"
"""The text of a formula cell that was saved without its value."""

_SPREADSHEET_ERRORS = frozenset(
    ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#ERROR!", NOT_CALCULATED)
)
_TOTAL_LABELS = ("total", "totals", "grand total", "sum", "average")
_DECIMAL_COMMA = re.compile(r"-?[0-9.]+,[0-9]{1,2}")
_THOUSANDS_POINT = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


class Record(NamedTuple):
    """One row of a table's cells, with the line on which it starts."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(1 for cell in self.cells if cell.strip())


def find_header(entries: Sequence[Record | Diagnostic], names: ColumnNames) -> Record | None:
    """The header: the first record, unless a later one shows that the first is a title or a note."""
    records = [entry for entry in entries[:MAX_HEADER_SEARCH] if isinstance(entry, Record)]
    if not records:
        return None
    header = records[0]
    for record in records[1:]:
        known = names.count_known(header.cells)
        if known > 1:
            break
        has_more_names = names.count_known(record.cells) > known and record.filled >= header.filled
        follows_title = not known and header.filled <= min(2, record.filled // 2)
        if has_more_names or follows_title:
            header = record
    return header


def read_table(entries: Sequence[Record | Diagnostic], path: str, names: ColumnNames, context: ReadContext) -> Batch:
    """The records below the header, as rows. A diagnostic among the entries keeps its place."""
    header = find_header(entries, names)
    if header is None:
        errors = [entry for entry in entries if isinstance(entry, Diagnostic)]
        return Batch(list(errors), [error.line for error in errors])
    if entries[0].line < header.line and isinstance(entries[0], Record):
        message = "this line was taken as the header, and what stands above it was left out"
        hint = "if that is wrong, put the column names on the first line"
        context.warn(Diagnostic(message, hint, path, header.line))
    body = [
        entry
        for entry in entries
        if isinstance(entry, Diagnostic) or (entry.line > header.line and not _repeats_header(entry, header))
    ]
    records = [entry for entry in body if isinstance(entry, Record)]
    for warning in _cell_warnings(records, path):
        context.warn(warning)
    builder = _RowBuilder(header, records, path, names, context)
    rows = [builder.build(entry) if isinstance(entry, Record) else entry for entry in body]
    return Batch(rows, [entry.line for entry in body], text_cells=True)


def _repeats_header(record: Record, header: Record) -> bool:
    """Whether the record is the header again, as in files that were joined end to end."""
    return len(header.cells) > 1 and [record.cells[0].lstrip("\ufeff"), *record.cells[1:]] == header.cells


def _cell_warnings(records: Sequence[Record], path: str) -> Iterator[Diagnostic]:
    """Warnings about cells that are read as they stand but are probably mistakes, one for each sort."""
    short_cells = [(line, cell) for line, cells in records for cell in cells if len(cell) < 20]
    for line, cell in short_cells:
        if cell in _SPREADSHEET_ERRORS:
            hint = "fix its formula, and save the file from a spreadsheet program; until then it is read as this text"
            yield Diagnostic(f"a cell holds the spreadsheet error {cell}", hint, path, line)
            break
    if records:
        last = records[-1]
        label = next(filter(None, last.cells), "")
        if label.strip(" :").lower() in _TOTAL_LABELS:
            message = "the last row looks like a total, and was read like any other"
            yield Diagnostic(message, "delete it", path, last.line)
    point_line = next((line for line, cell in short_cells if "." in cell and _THOUSANDS_POINT.fullmatch(cell)), None)
    if point_line and any(_DECIMAL_COMMA.fullmatch(cell) for _, cell in short_cells):
        message = "this table has decimal commas, but `number` reads a lone point, as in 1.200, as decimal too"
        yield Diagnostic(message, "save the numbers without thousands separators", path, point_line)


class _RowBuilder:
    """Pairs each record's cells with the names in one header."""

    def __init__(
        self, header: Record, records: list[Record], path: str, names: ColumnNames, context: ReadContext
    ) -> None:
        self.path = path
        self.context = context
        self.width = len(header.cells)
        self.is_ragged = len({len(record.cells) for record in records}) > 1
        self.columns = [
            (index, name)
            for index, name in enumerate(names.resolve_header(header.cells, path, header.line))
            if header.cells[index].strip() or _has_values(records, index)
        ]
        fields = {name: names.field_of(name) for _, name in self.columns if names.has_fields}
        self.untrimmed = {name for name, field in fields.items() if field == "output"}
        self.required = {name for name, field in fields.items() if field in ESSENTIAL_FIELDS}

    def build(self, record: Record) -> Row | Diagnostic:
        """The record as a row, or an error if its cells do not line up with the header."""
        cells = record.cells
        if len(cells) > self.width and (self.is_ragged or "".join(cells[self.width :]).strip()):
            return self._width_error(record, 'put a cell that holds the separator in "quotes"')
        if absent := [name for index, name in self.columns if index >= len(cells)]:
            if self.required.intersection(absent):
                return self._width_error(record, f'add its `{absent[0]}`, or put a cell with a line break in "quotes"')
            message = "some rows have fewer cells than the header; their last columns were read as empty"
            self.context.warn(Diagnostic(message, "end such a row with a separator for each empty cell", self.path))
            cells = cells + [""] * self.width
        row: Row = {}
        for index, name in self.columns:
            cell = cells[index]
            if name not in self.untrimmed and "\n" not in cell:
                cell = cell.strip(" \xa0")
            row[name] = cell
        return row

    def _width_error(self, record: Record, hint: str) -> Diagnostic:
        message = f"this row has {plural(len(record.cells), 'cell')}, and the header has {self.width}"
        return Diagnostic(message, hint, self.path, record.line)


def _has_values(records: list[Record], column: int) -> bool:
    return any(column < len(record.cells) and record.cells[column].strip() for record in records)
