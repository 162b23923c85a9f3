"""Cells that are read as they stand, but are probably not what was meant."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import Diagnostic

_ERRORS = frozenset(("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#ERROR!"))
NO_VALUE = "#NOT CALCULATED"
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_DECIMAL_COMMA = re.compile(r"-?[0-9.]+,[0-9]{1,2}")
_THOUSANDS_POINT = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def oddities(records: Sequence[tuple[int, list[str]]], path: str) -> Iterator[Diagnostic]:
    """The first of each kind."""
    short = [(line, cell) for line, cells in records for cell in cells if len(cell) < 20]
    if failed := next(((line, cell) for line, cell in short if cell in _ERRORS or cell == NO_VALUE), None):
        hint = "mend its formula, and save the file from a spreadsheet program; until then it is read as this text"
        yield Diagnostic(f"a cell holds the spreadsheet error {failed[1]}", hint, path, failed[0])
    if records and next(filter(None, records[-1][1]), "").strip(" :").lower() in _TOTALS:
        yield Diagnostic(
            "the last row looks like a total, and was read like any other", "delete it", path, records[-1][0]
        )
    grouped = next((line for line, cell in short if "." in cell and _THOUSANDS_POINT.fullmatch(cell)), None)
    if grouped and any(_DECIMAL_COMMA.fullmatch(cell) for _, cell in short):
        message = "this table has decimal commas, but `number` reads a lone point, as in 1.200, as decimal too"
        yield Diagnostic(message, "save the numbers without thousands separators", path, grouped)
