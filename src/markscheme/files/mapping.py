"""Apply `--map FIELD=COLUMN`, which says which of a file's columns holds a field."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from markscheme.model.answer import Row, nest

_ABSENT = object()
_CASE_WORDS = frozenset(("expected", "gold", "input", "correct"))
LIKELY_COLUMNS = {
    "output": (
        *("output", "response", "completion", "prediction", "generation", "generated_text", "actual", "reply"),
        *("answer", "result", "text", "content"),
    ),
    "id": ("id", "key", "uid", "uuid", "idx", "index", "name"),
}


def map_hint(field: str, row: Row) -> str:
    """A hint with the `--map` flag that most likely names a field's column. It never names a whole API response."""
    import shlex

    from markscheme.files.envelopes import is_envelope, text_paths

    column = _likeliest_column(field, row) or "COLUMN"
    if is_envelope(row.get(column)):
        paths = list(text_paths(row[column], column))
        if len(paths) != 1:
            return f"`{column}` holds an API's response in no known shape; save the model's text as `{field}`"
        [column] = paths
    return f"say which one holds the {field}: --map {shlex.quote(f'{field}={column}')}"


def _likeliest_column(field: str, columns: Collection[str]) -> str | None:
    words = {column: re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()) for column in columns}
    for name in LIKELY_COLUMNS[field]:
        for column in columns:
            if name in (column, *words[column]) and _CASE_WORDS.isdisjoint(words[column]):
                return column
    return None


def map_row(row: Row, columns: Mapping[str, str]) -> Row:
    """The row with each mapped column moved to its field, and with dotted names nested."""
    found = {field: value for field, column in columns.items() if (value := _cell(row, column)) is not _ABSENT}
    moved = {columns[field] for field in found}
    return nest({**{name: value for name, value in row.items() if name not in moved}, **found})


def found_fields(rows: Iterable[Row], columns: Mapping[str, str]) -> set[str]:
    """The fields whose column is in any of the rows."""
    return {field for row in rows for field, column in columns.items() if _cell(row, column) is not _ABSENT}


def column_value(row: Row, column: str) -> Any:
    """The value in a column, named as for `--map`, or None if the row has no such column."""
    value = _cell(row, column)
    if value is _ABSENT:
        return None
    return value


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
