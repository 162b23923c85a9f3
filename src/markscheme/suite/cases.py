"""Read the cases file: the inputs and the answer key, by id."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, user_error
from markscheme.files.mapping import found_fields, map_row
from markscheme.files.options import ReadContext
from markscheme.files.rows import read_entries
from markscheme.model.answer import Row, nest
from markscheme.model.json_text import dumps

ID_HINT = "an id is a string or a number"
_TRUE_WORDS = ("true", "yes", "y", "1", "1.0", "x", "✓", "✔", "wahr", "vrai", "verdadero")


def name_as_text(value: Any) -> str | None:
    """Return an id, arm or group as text, so that 7 and "7" are the same. None means that it cannot be one."""
    if type(value) is str:
        return value
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is float or (type(value) is int and abs(value) < 10**100):
        return str(value)
    return None


def group_name(group: Any) -> str:
    """Return a case's `group` as text, which is empty when it has none."""
    if type(group) is str:
        return group
    if group is None:
        return ""
    return name_as_text(group) or dumps(group)


def has_flag(case: Row, flag: str) -> bool:
    """Whether a case sets a flag such as `holdout`, in JSON or in a table's cell."""
    value = case.get(flag)
    return value is not None and str(value).strip().lower() in _TRUE_WORDS


class Cases(NamedTuple):
    """The content of a cases file, with an error for each row that was left out."""

    by_id: dict[str, Row]
    broken: list[Diagnostic]
    duplicates: list[Diagnostic]
    """Of the cases that share an id, the first is kept."""
    mapped_fields: set[str]
    """The fields of `--map` whose column the file has."""


def read_cases(path: str, columns: Mapping[str, str], read_context: ReadContext) -> Cases:
    """Read a cases file. `columns` is `--map`. A case with no id takes its position in the file."""
    lines: dict[str, int] = {}
    rows = read_entries(path, read_context, "cases")
    cases = Cases({}, [], [], found_fields((row for _, row in rows if isinstance(row, dict)), columns))
    for number, (line, row) in enumerate(rows, 1):
        if isinstance(row, Diagnostic):
            if "holdout" in row.excerpt:  # the line does not parse, so it may be held out
                row = row._replace(excerpt="")
            cases.broken.append(row)
            continue
        case = map_row(row, columns) if columns else nest(row)
        if case.get("group") == "":
            del case["group"]
        case_id = name_as_text(number if case.get("id") in (None, "") else case["id"])
        if case_id is None:
            cases.broken.append(Diagnostic(f"case {number} has an id that cannot be used", ID_HINT, path, line))
        elif case_id in lines:
            message = f"duplicate case id {case_id!r}"
            if line:
                message += f", first on line {lines[case_id]}"
            cases.duplicates.append(Diagnostic(message, "give each case its own id", path, line))
        else:
            case.setdefault("id", number)
            cases.by_id[case_id], lines[case_id] = case, line
    if not rows:
        raise user_error("there are no cases in this file", 'add a line such as {"id": "t-1", "input": {…}}', path)
    return cases
