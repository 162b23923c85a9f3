"""Spreadsheets. A cell becomes the text that it holds."""

from __future__ import annotations

import html
import io
import re
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from markscheme import limits
from markscheme.diagnostics import Diagnostic, fault
from markscheme.files.archive import Archive
from markscheme.files.cell_warnings import NO_VALUE
from markscheme.files.grid import Record, header_of, known_names, rows_of
from markscheme.files.headers import Names, folded
from markscheme.files.jsonl import Batch
from markscheme.files.options import ReadContext

_CELL = re.compile(r"<(?:\w+:)?c(\s[^<>]*[^<>/])>(<(?:\w+:)?f\b[^<>]*>(?:[^<]*</[\w:]+>)?)?(?:<(?:\w+:)?v>([^<]*))?")
_PLACE = re.compile(r"""\br=["']([A-Za-z]{1,3})(\d{1,9})["']""")
_ATTRIBUTE = re.compile(r"""\s(?:\w+:)?(\w+)=(?:"([^"]*)"|'([^']*)')""")

Shown = dict[tuple[int, int], str]
"""By row and column, counted from 0."""


def shown_cells(archive: Archive) -> dict[str, Shown]:
    """For each sheet, the cells that a person sees otherwise than the reader gives them."""
    files = {
        link.get("Id"): link.get("Target", "") for link in _tags(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    }
    widths = _padded_widths(archive)
    by_file = {name: _shown(archive, name, widths) for name in archive.names if name.endswith(".xml")}
    return {
        sheet.get("name", ""): by_file.get("xl/" + files.get(sheet.get("id"), "").removeprefix("/xl/"), {})
        for sheet in _tags(archive, "xl/workbook.xml", "sheet")
    }


def _shown(archive: Archive, name: str, widths: dict[str, int]) -> Shown:
    shown: Shown = {}
    rows = columns = 0
    for attributes, formula, value in _CELL.findall(_member_text(archive, name)):
        if not (place := _PLACE.search(attributes)):
            continue
        row, column = int(place[2]), _column_number(place[1])
        rows, columns = max(rows, row), max(columns, column)
        if (widths or formula or '"e"' in attributes) and (
            text := _seen(_attributes(attributes), formula, value, widths)
        ):
            shown[row - 1, column - 1] = text
    # The reader sets memory aside for every cell up to the last, and cannot fail softly.
    if rows * columns > limits.MAX_SHEET_CELLS:
        message = f"a sheet has {rows:,} rows of {columns:,} cells, past the limit of {limits.MAX_SHEET_CELLS:,} cells"
        raise fault(message, "delete the stray cells far from the table, or save it as CSV", archive.path)
    return shown


def _seen(cell: dict[str, str], formula: str, value: str, widths: dict[str, int]) -> str | None:
    kind = cell.get("t", "n")
    if kind == "e":
        return value
    if kind == "n" and formula and not value:
        return NO_VALUE
    width = widths.get(cell.get("s", "0"))
    return value.zfill(width) if width and kind == "n" and value.isdecimal() else None


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - 64
    return number


def _padded_widths(archive: Archive) -> dict[str, int]:
    """The styles with a format such as `000`, under which the number 7 is the id 007."""
    codes = {code.get("numFmtId"): code.get("formatCode", "") for code in _tags(archive, "xl/styles.xml", "numFmt")}
    formats = (
        codes.get(style.get("numFmtId"), "") for style in _tags(archive, "xl/styles.xml", "xf", within="cellXfs")
    )
    return {str(at): len(code) for at, code in enumerate(formats) if re.fullmatch("0{2,30}", code)}


def _tags(archive: Archive, name: str, tag: str, within: str = "") -> Iterator[dict[str, str]]:
    text = _member_text(archive, name)
    text = text.partition(within)[2].partition(within)[0] if within else text
    return map(_attributes, re.findall(rf"<(?:\w+:)?{tag}\b([^<>]*)>", text))


def _attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(text)}


def _member_text(archive: Archive, name: str) -> str:
    return archive.read(name).decode(errors="replace") if name in archive.names else ""


_SAVE_AGAIN = "save it again as .xlsx or CSV, with no password"

Sheets = dict[str, list[Record]]


def read_workbook(data: bytes, path: str, names: Names, context: ReadContext, purpose: str) -> Batch:
    sheets = _sheets(data, path)
    if not sheets:
        return Batch([], [])
    return rows_of(sheets[_choose(sheets, path, names, context, purpose)], path, names, context)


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


def _choose(sheets: Sheets, path: str, names: Names, context: ReadContext, purpose: str) -> str:
    listed = ", ".join(sheets)
    asked = [name for name in sheets if folded(name) in map(folded, context.options.sheets)]
    if context.options.sheets and not asked and names.has_fields and (len(sheets) > 1 or purpose == "answers"):
        raise fault(
            f"there is no sheet {' or '.join(map(repr, context.options.sheets))}", f"the sheets are: {listed}", path
        )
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
        context.warn(Diagnostic(message, f"choose with --sheet; the sheets are: {listed}", path))
    return fitting[0]


def _has_output(header: Record, names: Names) -> bool:
    return folded(names.columns.get("output", "output")) in map(folded, header.cells)
