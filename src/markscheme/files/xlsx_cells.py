"""What the workbook reader cannot tell about an xlsx file: its extent, padded numbers and failed formulas."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from markscheme import limits
from markscheme.diagnostics import fault
from markscheme.files.archive import Archive
from markscheme.files.oddities import NO_VALUE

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
    for attributes, formula, value in _CELL.findall(_text(archive, name)):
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
    text = _text(archive, name)
    text = text.partition(within)[2].partition(within)[0] if within else text
    return map(_attributes, re.findall(rf"<(?:\w+:)?{tag}\b([^<>]*)>", text))


def _attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(text)}


def _text(archive: Archive, name: str) -> str:
    return archive.read(name).decode(errors="replace") if name in archive.names else ""
