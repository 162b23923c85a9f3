"""Parse the cells of a table, which are text, into an answer's numbers, lists and objects."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Row, nest
from markscheme.model.fields import COLUMN_FIELDS, FIELDS
from markscheme.model.json_text import loads

_TYPES = {name: FIELDS[name].types for name in COLUMN_FIELDS if FIELDS[name].types}
_NUMBERS = [name for name, types in _TYPES.items() if int in types]
_JSON = [name for name, types in _TYPES.items() if types in ((list,), (dict,))]
_NAMES = ("arm", "model", "group")
_NO_VALUE = ("", "null", "none", "nan", "n/a", "na", "-")
_NUMBER = re.compile(r"(?:\$|USD)?\s*([0-9]{0,20}[.,]?[0-9]{1,20}(?:[eE][-+]?[0-9]{1,2})?)\s*(?:\$|USD|s)?")


def parse_cells(row: Row, path: str, line: int) -> Row | Diagnostic:
    """The row with each of an answer's fields parsed, or the error about the first that cannot be."""
    row = nest(row)
    for name in _TYPES:
        cell = row.get(name)
        if _is_blank(name, cell):
            row.pop(name, None)
        elif type(cell) is str:
            try:
                row[name] = _parse_cell(name, cell.strip())
            except ValueError as error:
                wanted = "a number" if name in _NUMBERS else f"JSON ({getattr(error, 'msg', error)})"
                hint = f"fix it, or if the column means something else, rename it: --map my_{name}={name}"
                return Diagnostic(f"the `{name}` cell is not {wanted}: {cell[:40]!r}", hint, path, line)
    if type(usage := row.get("usage")) is dict:
        row["usage"] = {name: _parse_count(count) for name, count in usage.items() if count != ""}
    return row


def _is_blank(name: str, cell: Any) -> bool:
    """Whether the cell gives the field no value. A name may be any word, even "none"."""
    if type(cell) is not str:
        return cell is None
    text = cell.strip().lower()
    if name in _NAMES:
        return not text
    return text in _NO_VALUE or (name == "error" and text == "false")


def _parse_cell(name: str, cell: str) -> Any:
    if name in _NUMBERS:
        return _parse_number(cell)
    if name in _JSON and cell.startswith(("[", "{")):
        value = loads(cell)
        if list in _TYPES[name] and type(value) is dict:
            return [value]
        return value
    return unicodedata.normalize("NFC", cell)


def _parse_number(cell: str) -> int | float:
    found = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))
    # 1,250 is one number in some countries and another in others.
    if not found or re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", found[1]):
        raise ValueError(cell)
    number = float(found[1].replace(",", "."))
    return int(number) if number.is_integer() else number


def _parse_count(cell: Any) -> Any:
    if type(cell) is not str:
        return cell
    try:
        return _parse_number(cell)
    except ValueError:
        return cell
