"""The cases file: inputs and the answer key, by id."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.files.documents import Row, nest
from markscheme.files.hints import Hints
from markscheme.files.mapping import found_fields, map_row
from markscheme.files.rows import read_rows

ID_HINT = "an id is a string or a number"
_YES = ("true", "yes", "y", "1", "1.0", "x", "✓", "✔", "wahr", "vrai", "verdadero")


def name_of(value: Any) -> str | None:
    """An id, arm or group as text, so that 7 and "7" are the same."""
    if type(value) is str:
        return value
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value) if type(value) is float or (type(value) is int and abs(value) < 10**100) else None


def is_marked(case: Row, flag: str) -> bool:
    """Whether a case sets a flag such as `holdout`, in JSON or in a table's cell."""
    value = case.get(flag)
    return value is not None and str(value).strip().lower() in _YES


def load_cases(
    path: str, columns: Mapping[str, str], hints: Hints, duplicates: list[Diagnostic] | None = None
) -> dict[str, Row]:
    """Given a list of `duplicates`, a repeated id is noted there, and its first case is kept."""
    cases: dict[str, Row] = {}
    lines: dict[str, int] = {}
    faults: list[Diagnostic] = []
    duplicates = faults if duplicates is None else duplicates
    rows = read_rows(path, hints, "cases")
    hints.mapped_in_cases |= found_fields((row for _, row in rows), columns)
    for number, (line, row) in enumerate(rows, 1):
        case = map_row(row, columns) if columns else nest(row)
        if case.get("group") == "":
            del case["group"]
        case_id = name_of(number if case.get("id") in (None, "") else case["id"])
        if case_id is None:
            faults.append(Diagnostic(f"case {number} has an id that cannot be used", ID_HINT, path, line))
        elif case_id in cases:
            first = f", first on line {lines[case_id]}" if line else ""
            duplicates.append(
                Diagnostic(f"duplicate case id {case_id!r}{first}", "give each case its own id", path, line)
            )
        else:
            case.setdefault("id", number)
            cases[case_id], lines[case_id] = case, line
    if faults:
        raise MarkschemeError(*faults[:20])
    if not cases:
        raise fault("there are no cases in this file", 'add a line such as {"id": "t-1", "input": {…}}', path)
    return cases
