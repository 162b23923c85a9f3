"""Read a file of rows in any supported format. This is the package's entry point."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from typing import IO, Any, Literal

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, user_error
from markscheme.files.detect import START_BYTES, FileFormat, detect_format
from markscheme.files.documents import flatten_documents, parse_json_values
from markscheme.files.jsonl import Batch, as_row, jsonl_batches
from markscheme.files.opening import open_bytes, read_whole
from markscheme.files.options import ReadContext
from markscheme.files.text import decode, normalize_line_ends, wide_encoding
from markscheme.model.answer import Row

Purpose = Literal["answers", "cases", "rows"]
"""What a file is read as. `rows` means a reference table, whose columns are not fields."""

_MAX_ERRORS = 20
_WRAPPER_KEYS = ("cases", "answers", "rows", "data", "items", "records", "tests", "examples", "samples", "results")
_CASE_FIELDS = frozenset(("id", "input", "expected", "output"))


def read_batches(path: str, context: ReadContext | None = None, purpose: Purpose = "answers") -> Iterator[Batch]:
    """The rows of the file at `path`, in batches."""
    with open_bytes(path) as file:
        yield from batches_in(file, path, context or ReadContext(), purpose)


def batches_in(file: IO[bytes], path: str, context: ReadContext, purpose: Purpose) -> Iterator[Batch]:
    """The rows of an open, seekable file, in batches. Only JSON lines come in more than one."""
    start = file.read(START_BYTES)
    file.seek(0)
    file_format = detect_format(start, path)
    if file_format != "lines":
        data = read_whole(file, path)
        yield _read_document(file_format, data, path, context, purpose)._replace(size=len(data))
    elif wide_encoding(start):
        text = decode(read_whole(file, path), path, context)
        yield from jsonl_batches(io.BytesIO(text.encode()), path)
    else:
        yield from jsonl_batches(file, path, encoding=context.options.encoding)


def read_entries(path: str, context: ReadContext, purpose: Purpose) -> Sequence[tuple[int, Row | Diagnostic]]:
    """Every row with its line. A diagnostic stands in for a row that could not be read."""
    entries: list[tuple[int, Row | Diagnostic]] = []
    for batch in read_batches(path, context, purpose):
        entries += zip(batch.lines, batch.rows, strict=True)
        for warning in batch.notices:
            context.warn(warning)
    if len(entries) == 1:
        [(_, document)] = entries
        if isinstance(document, dict) and (rows := unwrap_rows(document, by_id=purpose == "cases")) is not None:
            if any(value is rows for value in document.values()):  # in cases keyed by id, every list is a case's own
                for warning in find_unread_lists(document, rows, path):
                    context.warn(warning)
            return [(0, row) for row in rows]
    return entries


def read_rows(path: str, context: ReadContext | None = None, purpose: Purpose = "rows") -> list[tuple[int, Row]]:
    """Every row with its line. Raises if any row is broken."""
    entries = read_entries(path, context or ReadContext(), purpose)
    if errors := [row for _, row in entries if isinstance(row, Diagnostic)]:
        raise MarkschemeError(*errors[:_MAX_ERRORS])
    return [(line, row) for line, row in entries if isinstance(row, dict)]


def unwrap_rows(document: Row, by_id: bool = False) -> list[Row] | None:
    """The rows inside `{"cases": […]}`, or with `by_id` inside `{"t-1": {…}}`. None if the document is itself a row."""
    if document.keys() & _CASE_FIELDS:
        return None
    lists: list[list[Row]] = [document[name] for name in _WRAPPER_KEYS if _are_objects(document.get(name))]
    if len(lists) == 1:
        return lists[0]
    values = list(document.values())
    if by_id and values and _are_objects(values) and all(value.keys() & _CASE_FIELDS for value in values):
        return [{"id": id, **row} for id, row in document.items()]
    return None


def find_unread_lists(document: Row, rows: list[Row], path: str) -> Iterator[Diagnostic]:
    """A warning for each other list in the document whose objects have a field of the `rows` that were read."""
    fields = set().union(*rows)
    read = set(map(id, rows))
    pending = list(document.items())
    for name, value in pending:
        if type(value) is dict:
            pending += [(f"{name}.{key}", inner) for key, inner in value.items()]
        elif type(value) is list:
            objects = [item for item in value if type(item) is dict and id(item) not in read]
            if any(fields & item.keys() for item in objects):
                message = f"the list `{name}` looks like {plural(len(objects), 'more row')}, and was not read"
                yield Diagnostic(message, "keep all the rows in one list, or give each list a file of its own", path)


def _are_objects(value: Any) -> bool:
    return type(value) is list and all(type(item) is dict for item in value)


def _read_document(file_format: FileFormat, data: bytes, path: str, context: ReadContext, purpose: Purpose) -> Batch:
    if file_format == "binary":
        raise user_error("this is not a file of rows", "save it as JSON lines, CSV, xlsx, YAML or Parquet", path)
    if file_format == "json":
        items = flatten_documents(parse_json_values(decode(data, path, context), path))
        return Batch([as_row(item, path, 0, number) for number, item in enumerate(items, 1)], [0] * len(items))
    if file_format == "yaml":
        from markscheme.files.yaml_rows import read_yaml

        return read_yaml(normalize_line_ends(decode(data, path, context)), path)
    return _read_tabular(file_format, data, path, context, purpose)


def _read_tabular(file_format: FileFormat, data: bytes, path: str, context: ReadContext, purpose: Purpose) -> Batch:
    from markscheme.files.headers import ColumnNames

    names = ColumnNames(context, has_fields=purpose != "rows")
    if file_format == "delimited":
        from markscheme.files.delimited import read_delimited

        return read_delimited(normalize_line_ends(decode(data, path, context)), path, names, context)
    if file_format == "parquet":
        from markscheme.files.parquet import read_parquet

        return read_parquet(data, path, names)
    from markscheme.files.workbook import read_workbook

    return read_workbook(data, path, names, context, purpose)
