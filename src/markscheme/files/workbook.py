"""Read a spreadsheet. Each cell becomes the text that a person sees in it."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse

from markscheme import limits
from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.files.archive import Archive
from markscheme.files.headers import ColumnNames, fold_name
from markscheme.files.jsonl import Batch
from markscheme.files.merged_cells import MergedRange, fill_merged_cells
from markscheme.files.options import ReadContext
from markscheme.files.tables import NOT_CALCULATED, Record, find_header, read_table


class Sheet(NamedTuple):
    """A sheet's records, and its merged cells."""

    records: list[Record]
    merged: list[MergedRange]


Sheets = dict[str, Sheet]
"""Each sheet that has any records, by its name."""
Overrides = dict[tuple[int, int], str]
"""The text of the cells that calamine reads otherwise than they are shown, by row and column counted from 0."""

_SPARSE_SHARE = 0.05  # a sheet with less than this share of its cells filled has a stray one
_MAX_SPARSE_CELLS = 8_000_000  # the limit for such a sheet, empty cells included
_CELL_ADDRESS = re.compile(r"([A-Za-z]{1,3})(\d{1,9})")
# The characters that XML forbids, as they are or as decimal and hexadecimal references.
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[12]?\d|3[01]);|&#x0*1?[0-9a-fA-F];")


def read_workbook(data: bytes, path: str, names: ColumnNames, context: ReadContext, purpose: str) -> Batch:
    """The rows of the one sheet that holds the answers, the cases or a reference table."""
    sheets = _read_sheets(data, path)
    if not sheets:
        return Batch([], [])
    records, merged = sheets[_choose_sheet(sheets, path, names, context, purpose)]
    if merged and (header := find_header(records, names)):
        records = fill_merged_cells(records, merged, header, path, context)
    return read_table(records, path, names, context)


def _read_sheets(data: bytes, path: str) -> Sheets:
    from python_calamine import CalamineWorkbook

    overrides: dict[str, Overrides] = {}
    if data.startswith(b"PK"):
        overrides = _find_overrides(Archive(data, path))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: _read_sheet(book.get_sheet_by_name(name), overrides.get(name, {})) for name in book.sheet_names}
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise _workbook_error(error, path) from None
    return {name: sheet for name, sheet in sheets.items() if sheet.records}


def _read_sheet(sheet: Any, overrides: Overrides) -> Sheet:
    merged = [
        MergedRange(range(top + 1, bottom + 2), range(left, right + 1))
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
    ]
    return Sheet(_records(sheet.to_python(skip_empty_area=False), overrides), merged)


def _workbook_error(error: BaseException, path: str) -> MarkschemeError:
    return user_error(
        f"cannot read this file as a workbook: {error}", "save it again as .xlsx or CSV, with no password", path
    )


def _records(grid: list[list[Any]], overrides: Overrides) -> list[Record]:
    overridden_rows = {row for row, _ in overrides}
    records = (
        Record(row + 1, [overrides.get((row, column)) or _format_cell(cell) for column, cell in enumerate(cells)])
        for row, cells in enumerate(grid)
        if cells.count("") < len(cells) or row in overridden_rows
    )
    return [record for record in records if record.filled]


def _format_cell(cell: Any) -> str:
    if type(cell) is bool:
        return str(cell).lower()
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 1e21:
            return str(int(cell))
        # A spreadsheet shows 15 digits, and what lies beyond is noise from its arithmetic.
        return f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell).replace("\r\n", "\n")


def _choose_sheet(sheets: Sheets, path: str, names: ColumnNames, context: ReadContext, purpose: str) -> str:
    """The sheet that `--sheet` names, or else the only one whose header suits the purpose."""
    listed = ", ".join(sheets)
    wanted = context.options.sheets
    named = [name for name in sheets if fold_name(name) in map(fold_name, wanted)]
    if wanted and not named and names.has_fields and (len(sheets) > 1 or purpose == "answers"):
        raise user_error(f"there is no sheet {' or '.join(map(repr, wanted))}", f"the sheets are: {listed}", path)
    headers = {name: header for name in named or sheets if (header := find_header(sheets[name].records, names))}
    candidates = [name for name in headers if names.count_known(headers[name].cells)] or list(headers)
    if names.has_fields and len(candidates) > 1:
        needs_output = purpose == "answers"
        candidates = [name for name in candidates if _has_output(headers[name], names) == needs_output] or candidates
    if len(candidates) > 1:
        message = f"more than one sheet could hold the {purpose}: {', '.join(candidates)}"
        raise user_error(message, f"choose one, as in --sheet {candidates[0]!r}", path)
    if len(sheets) > 1 and not named:
        message = f"the {purpose} were read from the sheet {candidates[0]!r} alone"
        context.warn(Diagnostic(message, f"choose with --sheet; the sheets are: {listed}", path))
    return candidates[0]


def _has_output(header: Record, names: ColumnNames) -> bool:
    return fold_name(names.columns.get("output", "output")) in map(fold_name, header.cells)


def _find_overrides(archive: Archive) -> dict[str, Overrides]:
    """For each sheet of an xlsx file, its errors, its formulas without a value and its zero-padded numbers."""
    for name in archive.names:
        if name.endswith(".xml"):
            archive.read(name)  # raises if the member is damaged or too large, which calamine may overlook
    members: dict[str | None, str] = {}
    for link in _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship"):
        members[link.get("Id")] = "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
    widths = _padded_widths(archive)
    overrides = {}
    for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
        attributes = {_local_name(name): value for name, value in sheet.items()}
        member_name = members.get(attributes.get("id"), "")
        if member_name.endswith(".xml"):
            overrides[attributes.get("name", "")] = _sheet_overrides(archive, member_name, widths)
    return overrides


def _sheet_overrides(archive: Archive, member_name: str, widths: dict[str, int]) -> Overrides:
    overrides: Overrides = {}
    rows = columns = filled = 0
    lowest = rightmost = ""
    for cell in _elements(archive, member_name, "c"):
        address = _CELL_ADDRESS.fullmatch(cell.get("r", ""))
        if not address or len(cell) == 0:
            continue
        row, column = int(address[2]), _column_number(address[1])
        filled += 1
        if row >= rows:
            rows, lowest = row, address[0]
        if column >= columns:
            columns, rightmost = column, address[0]
        if text := _override(cell, widths):
            overrides[row - 1, column - 1] = text
    # Calamine sets memory aside for every cell up to the last, and aborts the process if there is too little.
    limit = limits.MAX_SHEET_CELLS
    if filled < _SPARSE_SHARE * rows * columns:
        limit = _MAX_SPARSE_CELLS
    if rows * columns > limit:
        message = f"a sheet has {rows:,} rows of {columns:,} cells, past the limit of {limit:,} cells"
        farthest = " and ".join(dict.fromkeys((lowest, rightmost)))
        hint = f"delete the stray cells far from the table, or save it as CSV; the sheet reaches to {farthest}"
        raise user_error(message, hint, archive.path)
    return overrides


def _override(cell: Element, widths: dict[str, int]) -> str | None:
    cell_type = cell.get("t", "n")
    if cell_type not in ("e", "n"):  # an error, a number
        return None
    parts = {_local_name(part.tag): part.text or "" for part in cell}
    value = parts.get("v", "")
    if cell_type == "e":
        return value
    if "f" in parts and not value:
        return NOT_CALCULATED
    width = widths.get(cell.get("s", "0"))
    if width and value.isdecimal():
        return value.zfill(width)
    return None


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _padded_widths(archive: Archive) -> dict[str, int]:
    """The width of each style with a format such as `000`, under which the number 7 is the id 007."""
    codes = {code.get("numFmtId"): code.get("formatCode", "") for code in _elements(archive, "xl/styles.xml", "numFmt")}
    widths = {}
    for styles in _elements(archive, "xl/styles.xml", "cellXfs"):
        for index, style in enumerate(styles):
            code = codes.get(style.get("numFmtId"), "")
            if re.fullmatch("0{2,30}", code):
                widths[str(index)] = len(code)
    return widths


def _elements(archive: Archive, member_name: str, tag: str) -> Iterator[Element]:
    """The elements with this tag, in any namespace. There are none if the archive lacks the member."""
    if member_name not in archive.names:
        return
    # Some programs write control characters into cells. Calamine reads them, and an XML parser refuses them.
    text = _NOT_XML.sub("", archive.read(member_name).decode("utf-8-sig", "replace")).lstrip()
    try:
        for _, element in iterparse(io.StringIO(text)):
            name = _local_name(element.tag)
            if name == tag:
                yield element
            elif name == "row":
                element.clear()  # frees its cells
    except ParseError as error:
        raise _workbook_error(error, archive.path) from None


def _local_name(name: str) -> str:
    return name.rpartition("}")[2]
