"""Detect a file's format from how it starts. Its name is used only where the content is ambiguous."""

from __future__ import annotations

import os
import re
from typing import Literal

from markscheme.files.text import wide_encoding
from markscheme.model.json_text import loads

START_BYTES = 2**16
FileFormat = Literal["lines", "json", "yaml", "delimited", "zip", "xls", "parquet", "binary"]
"""The format of a file of rows. `lines` is JSON lines."""

ZIP = b"PK\x03\x04"
_MAGIC: dict[bytes, FileFormat] = {ZIP: "zip", b"\xd0\xcf\x11\xe0": "xls", b"PAR1\x15": "parquet"}
_MAX_LINES = 200
_WRAPPED_ARRAY = r'\{\s*"\w+"\s*:\s*\['
_OBJECT_START = r'\{"\w+":[^\t]*$'
_TABLE_HEADER = r"\w[\w .]*[,;\t]\s?\w"
_YAML_LIST = r"---|%YAML|-(\s|$)"
_YAML_KEY = r"""[\w"'-][^,;\t:]*:(\s|$)"""
_YAML_BLOCK = r"(?m)^\S[^\n]*:[ \t]*\r?\n\s*?(- |  ?[^\n:]+:)"


def extension_of(path: str) -> str:
    """A file's extension in lower case, ignoring a final `.gz` or `.zst`."""
    return os.path.splitext(path.lower().removesuffix(".gz").removesuffix(".zst"))[1]


def detect_format(start: bytes, path: str = "") -> FileFormat:
    """The format of a file, from its first `START_BYTES` bytes."""
    for magic, file_format in _MAGIC.items():
        if start.startswith(magic):
            return file_format
    text = start.decode(wide_encoding(start) or "utf-8", "replace").lstrip("\ufeff")
    lines = [line.rstrip() for line in text.split("\n", _MAX_LINES)[:_MAX_LINES] if line.strip()]
    if not lines or _is_object(lines[0].lstrip()):
        return "lines"
    ending, first = extension_of(path), lines[0].lstrip()
    is_named_yaml = ending in (".yaml", ".yml")
    if _opens_array(first, alone=len(lines) == 1):
        return "yaml" if is_named_yaml else "json"
    if re.fullmatch(_WRAPPED_ARRAY, first):
        return "json"
    # The last line of a full sample is cut short, so its start has to do.
    if any(map(_is_object, lines)) or (len(start) >= START_BYTES and re.match(_OBJECT_START, lines[-1])):
        return "lines"
    if is_named_yaml or _looks_like_yaml(lines, text):
        return "yaml"
    is_named_jsonl = ending in (".jsonl", ".ndjson")
    if first.startswith("{"):
        if all(line.startswith("{") for line in lines) or (is_named_jsonl and first != "{"):
            return "lines"
        return "json"
    if not re.match(_TABLE_HEADER, first):
        if ending == ".json":
            return "json"
        if is_named_jsonl:
            return "lines"
    if first.startswith("<<<<<<<") and any(line.startswith("{") for line in lines[1:3]):
        return "lines"
    if first.startswith("%PDF") or len(re.findall(r"[\0-\x08]", text[:1000])) > 10:
        return "binary"
    return "delimited"


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.endswith("}") and '"' in line and _is_json(line)


def _is_json(line: str) -> bool:
    try:
        loads(line)
    except ValueError:
        return False
    return True


def _opens_array(first: str, alone: bool) -> bool:
    """Whether the first line starts a JSON array of rows. `alone` means that it is the only line."""
    return first.startswith("[") and (alone or (first[1:].lstrip()[:1] in ("", "{") and not _is_json(first)))


def _looks_like_yaml(lines: list[str], text: str) -> bool:
    first = next((line for line in lines if not line.lstrip().startswith("#")), "")
    return bool(re.match(_YAML_LIST, first.lstrip()) or (re.match(_YAML_KEY, first) and re.search(_YAML_BLOCK, text)))
