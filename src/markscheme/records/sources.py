"""What `--answers` names: files of rows, or a folder with one raw answer in each file."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, fault
from markscheme.files.documents import Row, read_json
from markscheme.files.jsonl import Batch
from markscheme.files.rows import is_json_lines, read_batches
from markscheme.files.text import decode, read_bytes
from markscheme.suite.loaded import LoadedSuite

_ROW_FILES = (".jsonl", ".ndjson")


class Source(NamedTuple):
    path: str
    raw_files: tuple[str, ...] = ()
    """For a folder of raw answers, their files."""


def is_plain_jsonl(start: bytes) -> bool:
    """Whether a file that starts so is UTF-8 JSON lines of our own rows, so that any range can be read alone."""
    return is_json_lines(start)


def sources_at(path: str, suite: LoadedSuite) -> list[Source]:
    if not os.path.isdir(path):
        return [Source(path)]
    names = [name for name in sorted(os.listdir(path)) if name[0] != "." and not name.upper().startswith("README")]
    files = [file for name in names if os.path.isfile(file := os.path.join(path, name))]
    tables = [file for file in files if _holds_rows(file, suite.cases or ())]
    if tables and len(tables) < len(files):
        other = next(file for file in files if file not in tables)
        message = f"this folder holds both rows ({display_path(tables[0])}) and other files ({display_path(other)})"
        raise fault(message, "name each file with its own --answers, or keep raw answers in a folder apart", path)
    return [Source(file) for file in tables] or ([Source(path, tuple(files))] if files else [])


def batches_of(source: Source, suite: LoadedSuite) -> Iterator[Batch]:
    if not source.raw_files:
        yield from read_batches(source.path)
    for file in source.raw_files:
        yield Batch([_raw_answer(file)], [0], os.path.getsize(file))


def _id_of(file: str) -> str:
    name = os.path.basename(file)
    stem, ending = os.path.splitext(name)
    return stem if ending[1:].isalpha() else name


def _raw_answer(file: str) -> Row | Diagnostic:
    try:
        return {"id": _id_of(file), "output": decode(read_bytes(file), file)}
    except MarkschemeError as error:
        return error.diagnostics[0]


def _holds_rows(file: str, case_ids: Collection[str]) -> bool:
    if file.endswith(_ROW_FILES):
        return True
    if not file.endswith(".json") or _id_of(file) in case_ids:
        return False
    try:
        value = read_json(file)
    except MarkschemeError:
        return False
    return type(value) is list and bool(value) and type(value[0]) is dict and "output" in value[0]
