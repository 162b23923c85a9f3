"""A grid of text cells, from a delimited file or a sheet, to rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, plural
from markscheme.files.cell_warnings import oddities
from markscheme.files.headers import ESSENTIAL, Names
from markscheme.files.jsonl import Batch
from markscheme.files.options import ReadContext
from markscheme.model.answer import Row

HEADER_WITHIN = 30


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def known_names(record: Record, names: Names) -> int:
    return sum(map(names.knows, set(record.cells)))


def header_of(entries: Sequence[Record | Diagnostic], names: Names) -> Record | None:
    """The first record, unless a later one shows that it is only a title or a note."""
    records = [entry for entry in entries[:HEADER_WITHIN] if isinstance(entry, Record)]
    header = next(iter(records), None)
    for record in records[1:]:
        assert header
        known = known_names(header, names)
        if known > 1:
            break
        names_more = known_names(record, names) > known and record.filled >= header.filled
        if names_more or (not known and header.filled <= min(2, record.filled // 2)):
            header = record
    return header


def rows_of(entries: Sequence[Record | Diagnostic], path: str, names: Names, context: ReadContext) -> Batch:
    header = header_of(entries, names)
    faults = [entry for entry in entries if isinstance(entry, Diagnostic)]
    if header is None:
        return Batch(list(faults), [fault.line for fault in faults])
    if entries[0].line < header.line and isinstance(entries[0], Record):
        message = "this line was taken as the header, and what stands above it was left out"
        context.warn(Diagnostic(message, "if that is wrong, put the column names on the first line", path, header.line))
    body = [
        entry
        for entry in entries
        if isinstance(entry, Diagnostic) or (entry.line > header.line and not _repeats(entry, header))
    ]
    records = [entry for entry in body if isinstance(entry, Record)]
    for oddity in oddities(records, path):
        context.warn(oddity)
    table = _Table(header, records, path, names, context)
    rows = [table.row(entry) if isinstance(entry, Record) else entry for entry in body]
    return Batch(rows, [entry.line for entry in body], text_cells=True)


def _repeats(record: Record, header: Record) -> bool:
    """Files that were joined end to end have their header more than once."""
    return len(header.cells) > 1 and [record.cells[0].lstrip("\ufeff"), *record.cells[1:]] == header.cells


class _Table:
    def __init__(self, header: Record, records: list[Record], path: str, names: Names, context: ReadContext) -> None:
        self.path, self.context = path, context
        self.width = len(header.cells)
        self.ragged = len({len(record.cells) for record in records}) > 1
        unnamed = {at for at, cell in enumerate(header.cells) if not cell.strip()}
        unused = {at for at in unnamed if not any("".join(record.cells[at : at + 1]).strip() for record in records)}
        named = enumerate(names.header(header.cells, path, header.line))
        self.columns = [(at, name) for at, name in named if at not in unused]
        self.verbatim = {name for _, name in self.columns if names.has_fields and names.field_of(name) == "output"}
        self.needed = {name for _, name in self.columns if names.has_fields and names.field_of(name) in ESSENTIAL}

    def row(self, record: Record) -> Row | Diagnostic:
        cells = record.cells
        if len(cells) > self.width and (self.ragged or "".join(cells[self.width :]).strip()):
            return self._misfit(record, 'put a cell that holds the separator in "quotes"')
        if absent := [name for at, name in self.columns if at >= len(cells)]:
            if self.needed.intersection(absent):
                return self._misfit(record, f'add its `{absent[0]}`, or put a cell with a line break in "quotes"')
            message = "some rows have fewer cells than the header; their last columns were read as empty"
            self.context.warn(Diagnostic(message, "end such a row with a separator for each empty cell", self.path))
            cells = cells + [""] * self.width
        return {name: cells[at] if name in self.verbatim else _trimmed(cells[at]) for at, name in self.columns}

    def _misfit(self, record: Record, hint: str) -> Diagnostic:
        message = f"this row has {plural(len(record.cells), 'cell')}, and the header has {self.width}"
        return Diagnostic(message, hint, self.path, record.line)


def _trimmed(cell: str) -> str:
    return cell if "\n" in cell else cell.strip(" \xa0")
