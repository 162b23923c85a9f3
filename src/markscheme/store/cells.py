"""A table's cells are text. These fields of an answer are not, so they are read from it."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.extraction.strict import loads
from markscheme.model.answer import Row, nest

_NUMBERS = ("repeat", "cost", "seconds")
_JSON = ("tool_calls", "steps", "usage")
_OPTIONAL = (*_NUMBERS, *_JSON, "arm", "model", "finish", "error", "group")
_NOTHING = ("", "null", "none", "nan", "n/a", "na", "-")
_NUMBER = re.compile(r"(?:\$|USD)?\s*([0-9]{0,20}[.,]?[0-9]{1,20}(?:[eE][-+]?[0-9]{1,2})?)\s*(?:\$|USD|s)?")


def typed(row: Row, path: str, line: int) -> Row | Diagnostic:
    row = nest(row)
    for name in _OPTIONAL:
        cell = row.get(name)
        if _is_blank(name, cell):
            row.pop(name, None)
        elif type(cell) is str:
            try:
                row[name] = _value(name, cell.strip())
            except ValueError as error:
                kind = "a number" if name in _NUMBERS else f"JSON ({getattr(error, 'msg', error)})"
                hint = f"mend it, or if the column means something else, rename it: --map my_{name}={name}"
                return Diagnostic(f"the `{name}` cell is not {kind}: {cell[:40]!r}", hint, path, line)
    if type(usage := row.get("usage")) is dict:
        row["usage"] = {name: _count(count) for name, count in usage.items() if count != ""}
    return row


def _is_blank(name: str, cell: Any) -> bool:
    if type(cell) is not str:
        return cell is None
    is_label = name in ("arm", "model", "group")
    return not cell.strip() if is_label else cell.strip().lower() in (*_NOTHING, *(["false"] * (name == "error")))


def _value(name: str, cell: str) -> Any:
    if name in _NUMBERS:
        return _number(cell)
    if name in _JSON and cell.startswith(("[", "{")):
        value = loads(cell)
        return [value] if name != "usage" and type(value) is dict else value
    return unicodedata.normalize("NFC", cell)


def _number(cell: str) -> int | float:
    found = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))
    # 1,250 is one number in some countries and another in others.
    if not found or re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", found[1]):
        raise ValueError(cell)
    number = float(found[1].replace(",", "."))
    return int(number) if number.is_integer() else number


def _count(cell: Any) -> Any:
    try:
        return _number(cell) if type(cell) is str else cell
    except ValueError:
        return cell
