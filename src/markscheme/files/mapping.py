"""`--map FIELD=COLUMN`: other people's names for our fields."""

from collections.abc import Mapping
from typing import Any

from markscheme.files.documents import Row, nest

_ABSENT = object()


def map_row(row: Row, columns: Mapping[str, str]) -> Row:
    found = {field: value for field, column in columns.items() if (value := _cell(row, column)) is not _ABSENT}
    moved = {columns[field] for field in found}
    return nest({**{name: value for name, value in row.items() if name not in moved}, **found})


def _cell(row: Row, column: str) -> Any:
    """A column's value. A dotted name may also lead into JSON, as in `choices.0.text`."""
    if column in row:
        return row[column]
    value: Any = row
    for step in column.split("."):
        if type(value) is list and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif type(value) is dict and step in value:
            value = value[step]
        else:
            return _ABSENT
    return value
