"""Tell a file's format from how it starts. Its name only settles a doubt."""

from __future__ import annotations

import os
import re
from typing import Literal

from markscheme.extraction.strict import loads
from markscheme.files.text import wide_encoding

START_BYTES = 2**16
Kind = Literal["lines", "json", "yaml", "delimited", "zip", "xls", "parquet", "binary"]

ZIP = b"PK\x03\x04"
_MAGIC: dict[bytes, Kind] = {ZIP: "zip", b"\xd0\xcf\x11\xe0": "xls", b"PAR1\x15": "parquet"}
_YAML_LIST = r"---|%YAML|-(\s|$)"
_YAML_KEY = r"""[\w"'-][^,;\t:]*:(\s|$)"""
_YAML_BLOCK = r"(?m)^\S[^\n]*:[ \t]*\r?\n\s*?(- |  ?[^\n:]+:)"


def ending_of(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz").removesuffix(".zst"))[1]


def kind_of(start: bytes, path: str = "") -> Kind:
    if known := next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None):
        return known
    text = start.decode(wide_encoding(start) or "utf-8", "replace").lstrip("\ufeff")
    lines = [line.rstrip() for line in text.split("\n", 200)[:200] if line.strip()]
    if not lines or _is_object(lines[0].lstrip()):
        return "lines"
    ending, first = ending_of(path), lines[0].lstrip()
    if _opens_array(first, alone=len(lines) == 1):
        return "yaml" if ending in (".yaml", ".yml") else "json"
    if re.fullmatch(r'\{\s*"\w+"\s*:\s*\[', first):
        return "json"
    # The last line of a full sample is cut short, so its start has to do.
    if any(map(_is_object, lines)) or (len(start) >= START_BYTES and re.match(r'\{"\w+":[^\t]*$', lines[-1])):
        return "lines"
    if ending in (".yaml", ".yml") or _looks_like_yaml(lines, text):
        return "yaml"
    if first.startswith("{"):
        return "lines" if all(line.startswith("{") for line in lines) or _is_torn(lines, ending) else "json"
    if ending in (".json", ".jsonl", ".ndjson") and not re.search(r"^\w[\w .]*[,;\t]\s?\w", first):
        return "json" if ending == ".json" else "lines"
    if first.startswith("<<<<<<<") and any(line.startswith("{") for line in lines[1:3]):
        return "lines"
    return "binary" if first.startswith("%PDF") or len(re.findall(r"[\0-\x08]", text[:1000])) > 10 else "delimited"


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.endswith("}") and '"' in line and _is_json(line)


def _is_json(line: str) -> bool:
    try:
        loads(line)
    except ValueError:
        return False
    return True


def _opens_array(first: str, alone: bool) -> bool:
    return first.startswith("[") and (alone or (first[1:].lstrip()[:1] in ("", "{") and not _is_json(first)))


def _is_torn(lines: list[str], ending: str) -> bool:
    return ending in (".jsonl", ".ndjson") and lines[0].strip() != "{"


def _looks_like_yaml(lines: list[str], text: str) -> bool:
    first = next((line for line in lines if not line.lstrip().startswith("#")), "")
    return bool(re.match(_YAML_LIST, first.lstrip()) or (re.match(_YAML_KEY, first) and re.search(_YAML_BLOCK, text)))
