"""Spreadsheets. A cell becomes the text that it holds."""

from __future__ import annotations

import io
from datetime import date, datetime, time
from typing import Any

from markscheme.diagnostics import Diagnostic, fault
from markscheme.files.archive import Archive
from markscheme.files.grid import Record, header_of, known_names, rows_of
from markscheme.files.headers import Names, folded
from markscheme.files.hints import Hints
from markscheme.files.jsonl import Batch
from markscheme.files.xlsx_cells import Shown, shown_cells

_SAVE_AGAIN = "save it again as .xlsx or CSV, with no password"

Sheets = dict[str, list[Record]]


def read_workbook(data: bytes, path: str, names: Names, hints: Hints, purpose: str) -> Batch:
    sheets = _sheets(data, path)
    if not sheets:
        return Batch([], [])
    return rows_of(sheets[_choose(sheets, path, names, hints, purpose)], path, names, hints)


def _sheets(data: bytes, path: str) -> Sheets:
    from python_calamine import CalamineWorkbook

    shown = shown_cells(Archive(data, path)) if data.startswith(b"PK") else {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in the reader is no Exception
        raise fault(f"cannot read this file as a workbook: {error}", _SAVE_AGAIN, path) from None
    return {name: records for name, grid in grids.items() if (records := _records(grid, shown.get(name, {})))}


def _records(grid: list[list[Any]], shown: Shown) -> list[Record]:
    records = (
        Record(row + 1, [shown.get((row, column)) or _text(cell) for column, cell in enumerate(cells)])
        for row, cells in enumerate(grid)
    )
    return [record for record in records if record.filled]


def _text(cell: Any) -> str:
    if type(cell) is bool:
        return str(cell).lower()
    if type(cell) is float:
        # A spreadsheet shows 15 digits, and what lies beyond is noise from its arithmetic.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    return cell.isoformat() if isinstance(cell, date | time) else str(cell).replace("\r\n", "\n")


def _choose(sheets: Sheets, path: str, names: Names, hints: Hints, purpose: str) -> str:
    listed = ", ".join(sheets)
    asked = [name for name in sheets if folded(name) in map(folded, hints.sheets)]
    if hints.sheets and not asked and names.has_fields and (len(sheets) > 1 or purpose == "answers"):
        raise fault(f"there is no sheet {' or '.join(map(repr, hints.sheets))}", f"the sheets are: {listed}", path)
    headers = {name: header for name in asked or sheets if (header := header_of(sheets[name], names))}
    fitting = [name for name in headers if known_names(headers[name], names)] or list(headers)
    if names.has_fields and fitting[1:]:
        answers = [name for name in fitting if _has_output(headers[name], names)]
        fitting = [name for name in fitting if (name in answers) == (purpose == "answers")] or fitting
    if fitting[1:]:
        message = f"more than one sheet could hold the {purpose}: {', '.join(fitting)}"
        raise fault(message, f"choose one, as in --sheet {fitting[0]!r}", path)
    if len(sheets) > 1 and not asked:
        message = f"the {purpose} were read from the sheet {fitting[0]!r} alone"
        hints.notice(Diagnostic(message, f"choose with --sheet; the sheets are: {listed}", path))
    return fitting[0]


def _has_output(header: Record, names: Names) -> bool:
    return folded(names.columns.get("output", "output")) in map(folded, header.cells)
