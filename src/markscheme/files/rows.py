"""A file of rows, whatever its form."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from typing import IO, Any, Literal

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.files.detect import START_BYTES, Kind, kind_of
from markscheme.files.documents import json_values
from markscheme.files.jsonl import Batch, as_row, jsonl_batches
from markscheme.files.opening import opened, read_whole
from markscheme.files.options import ReadContext
from markscheme.files.text import decode, plain_line_ends, wide_encoding
from markscheme.model.answer import Row

Purpose = Literal["answers", "cases", "rows"]
"""`rows` are a reference table's, whose columns mean nothing to us."""

_WRAPPERS = ("cases", "answers", "rows", "data", "items", "records", "tests", "examples", "samples", "results")
_OWN_FIELDS = frozenset(("id", "input", "expected", "output"))


def read_batches(path: str, context: ReadContext | None = None, purpose: Purpose = "answers") -> Iterator[Batch]:
    with opened(path) as file:
        yield from batches_in(file, path, context or ReadContext(), purpose)


def batches_in(file: IO[bytes], path: str, context: ReadContext, purpose: Purpose) -> Iterator[Batch]:
    start = file.read(START_BYTES)
    file.seek(0)
    kind = kind_of(start, path)
    if kind != "lines":
        data = read_whole(file, path)
        yield _whole(kind, data, path, context, purpose)._replace(size=len(data))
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
        for notice in batch.notices:
            context.warn(notice)
    only = entries[0][1] if len(entries) == 1 else None
    inner = unwrapped(only, by_id=purpose == "cases") if isinstance(only, dict) else None
    return entries if inner is None else [(0, row) for row in inner]


def read_rows(path: str, context: ReadContext | None = None, purpose: Purpose = "rows") -> list[tuple[int, Row]]:
    """Every row with its line, for a file that must be whole to be of any use."""
    entries = read_entries(path, context or ReadContext(), purpose)
    if faults := [row for _, row in entries if isinstance(row, Diagnostic)]:
        raise MarkschemeError(*faults[:20])
    return [(line, row) for line, row in entries if isinstance(row, dict)]


def unwrapped(document: Row, by_id: bool = False) -> list[Row] | None:
    """The rows of `{"cases": […]}`, or with `by_id` of `{"t-1": {…}, "t-2": {…}}`."""
    if document.keys() & _OWN_FIELDS:
        return None
    lists: list[list[Row]] = [document[name] for name in _WRAPPERS if _are_objects(document.get(name))]
    if len(lists) == 1:
        return lists[0]
    values = list(document.values())
    if by_id and values and _are_objects(values) and all(value.keys() & _OWN_FIELDS for value in values):
        return [{"id": id, **row} for id, row in document.items()]
    return None


def _are_objects(value: Any) -> bool:
    return type(value) is list and all(type(item) is dict for item in value)


def _whole(kind: Kind, data: bytes, path: str, context: ReadContext, purpose: Purpose) -> Batch:
    if kind == "binary":
        raise fault("this is not a file of rows", "save it as JSON lines, CSV, xlsx, YAML or Parquet", path)
    if kind == "json":
        values = json_values(decode(data, path, context), path)
        items = [item for value in values for item in (value if type(value) is list else [value])]
        return Batch([as_row(item, path, 0, number) for number, item in enumerate(items, 1)], [0] * len(items))
    if kind == "yaml":
        from markscheme.files.yaml_rows import read_yaml

        return read_yaml(plain_line_ends(decode(data, path, context)), path)
    return _table(kind, data, path, context, purpose)


def _table(kind: Kind, data: bytes, path: str, context: ReadContext, purpose: Purpose) -> Batch:
    from markscheme.files.headers import Names

    names = Names(context, has_fields=purpose != "rows")
    if kind == "delimited":
        from markscheme.files.delimited import read_delimited

        return read_delimited(plain_line_ends(decode(data, path, context)), path, names, context)
    if kind == "parquet":
        from markscheme.files.parquet import read_parquet

        return read_parquet(data, path, names)
    from markscheme.files.workbook import read_workbook

    return read_workbook(data, path, names, context, purpose)
