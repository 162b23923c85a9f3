"""A file of rows, whatever its form."""

from __future__ import annotations

import codecs
from collections.abc import Iterator

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.documents import Row, json_fault
from markscheme.files.jsonl import Batch, as_row, jsonl_batches
from markscheme.files.text import read_text, unreadable
from markscheme.reading.strict import loads


def is_json_lines(start: bytes) -> bool:
    """Whether a file that starts so can be read line by line."""
    first = start.removeprefix(codecs.BOM_UTF8).lstrip().split(b"\n", 1)[0].strip()
    return not first.startswith((b"[", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and first != b"{"


def read_batches(path: str) -> Iterator[Batch]:
    try:
        with open(path, "rb") as file:
            if is_json_lines(file.peek(4096)):
                yield from jsonl_batches(file, path)
                return
    except OSError as error:
        raise unreadable(path, error) from None
    yield _document(read_text(path), path)


def read_rows(path: str) -> list[tuple[int, Row]]:
    """Every row with its line, for a file that must be whole to be of any use."""
    entries = [entry for batch in read_batches(path) for entry in zip(batch.lines, batch.rows, strict=True)]
    if faults := [row for _, row in entries if isinstance(row, Diagnostic)]:
        raise MarkschemeError(*faults[:20])
    return [(line, row) for line, row in entries if isinstance(row, dict)]


def _document(text: str, path: str) -> Batch:
    try:
        value = loads(text)
    except ValueError as error:
        raise MarkschemeError(json_fault(error, text, path)) from None
    items = value if type(value) is list else [value]
    return Batch([as_row(item, path, 0) for item in items], [0] * len(items), len(text))
