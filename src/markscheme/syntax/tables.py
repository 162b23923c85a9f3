"""The grammar as plain LALR tables. Lark builds them once; a private cache spares later runs even its import."""

from __future__ import annotations

import marshal
import os
import sys
from binascii import crc32
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from typing import NamedTuple

from markscheme.bundle import bundled
from markscheme.user_dirs import cache_dir

_LAYOUT = b"1"  # raise it when the meaning of Tables changes

# (symbol, builder, symbols taken, which of them to keep with -1 for an absent option, whether to splice lists)
Production = tuple[str, str, int, tuple[int, ...], bool]
PASS, SPLICE = "<pass>", "<splice>"  # the builders of `?rule` with one child, and of `_rule`


class Tables(NamedTuple):
    """Keywords and marks are keyed by their text, and other terminals as `<name>`, `<string>` and so on."""

    actions: list[dict[str, int]]  # per state: shift to state n, or reduce by production ~n
    gotos: list[dict[str, int]]
    productions: list[Production]
    starts: dict[str, tuple[int, int]]  # a start symbol's first and last state
    patterns: dict[str, str]
    literals: list[str]
    reserved: list[str]


def grammar_text() -> str:
    with open(os.path.join(bundled("grammar"), "markscheme.lark"), encoding="utf-8") as file:
        return file.read()


@cache
def load_tables() -> Tables:
    grammar = grammar_text()
    key = b"\0".join([_LAYOUT, sys.version.encode(), _lark_release(), grammar.encode()])
    folder = _private_folder()
    path = folder and os.path.join(folder, f"grammar-{crc32(key):08x}")
    tables = _read(path, key) if path else None
    if tables is None:
        from markscheme.syntax.table_building import build_tables

        tables = build_tables(grammar)
        if path:
            _write(path, key, tables)
    return tables


def _lark_release() -> bytes:
    """Lark's short `__init__.py` names its version, and is far quicker to read than to import."""
    spec = PathFinder.find_spec("lark")
    with suppress(OSError), open(spec.origin or "" if spec else "", "rb") as file:
        return file.read()
    return b""


def _private_folder() -> str | None:
    folder = cache_dir()
    if not os.path.isabs(folder):
        return None
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return None
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        return None
    return folder


def _seal(key: bytes, body: bytes) -> bytes:
    return key + crc32(body).to_bytes(4)


def _read(path: str, key: bytes) -> Tables | None:
    with suppress(OSError, ValueError, EOFError, TypeError), open(path, "rb") as file:
        seal, body = file.read(len(key) + 4), file.read()
        if seal == _seal(key, body):
            return Tables(*marshal.loads(body))
    return None


def _write(path: str, key: bytes, tables: Tables) -> None:
    body = marshal.dumps(tuple(tables))
    draft = f"{path}.{os.urandom(6).hex()}"
    try:
        with open(draft, "xb") as file:
            file.write(_seal(key, body) + body)
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
