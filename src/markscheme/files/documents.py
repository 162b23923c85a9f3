"""Files that are read whole: one JSON value, or a list of rows."""

from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.files.text import read_text
from markscheme.reading.strict import loads

Row = dict[str, Any]


def json_fault(error: ValueError, text: str, path: str, first_line: int = 1) -> Diagnostic:
    line, column = getattr(error, "lineno", 1), getattr(error, "colno", 1)
    lines = text.split("\n", line)
    excerpt = lines[min(line, len(lines)) - 1].rstrip("\r")
    message = f"this is not valid JSON: {getattr(error, 'msg', error)}"
    return Diagnostic(message, "mend the line or remove it", path, first_line + line - 1, column, excerpt)


def read_json(path: str) -> Any:
    text = read_text(path)
    try:
        return loads(text)
    except ValueError as error:
        raise MarkschemeError(json_fault(error, text, path)) from None


def read_table(path: str) -> list[Row]:
    """The rows of a reference file: CSV with a header, a JSON array or JSON lines."""
    import csv
    import io

    from markscheme.files.rows import read_rows

    if path.lower().endswith((".json", ".jsonl")):
        return [row for _, row in read_rows(path)]
    reader = csv.DictReader(io.StringIO(read_text(path)), restval="")
    rows = []
    for row in reader:
        if None in row:
            raise fault("this row has more cells than the header", "quote cells with commas", path, reader.line_num)
        rows.append(row)
    return rows


def nest(row: Row) -> Row:
    """`{"a.b": 1}` as `{"a": {"b": 1}}`. A name that clashes with a plain value is left as it is."""
    nested = {name: value for name, value in row.items() if "." not in name}
    for name, value in row.items():
        if "." in name and not (all(parts := name.split(".")) and _place(nested, parts, value)):
            nested[name] = value
    return nested


def _place(row: Row, parts: list[str], value: Any) -> bool:
    for part in parts[:-1]:
        inner = row.get(part, {})
        if type(inner) is not dict:
            return False
        row[part] = row = dict(inner)
    return row.setdefault(parts[-1], value) is value
