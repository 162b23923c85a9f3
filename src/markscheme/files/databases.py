"""A SQLite file or a dump, and the rows of a query on it.

Each query gets a connection of its own, so threads and forked workers share none, and no query affects the next.
"""

from __future__ import annotations

import hashlib
import math
import os
import re
import sqlite3
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from markscheme import limits
from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.options import ReadContext
from markscheme.files.sql_guard import DatabaseFault, SqlFailed, guarded
from markscheme.files.text import read_bytes, read_error, read_text

_HEADER = b"SQLite format 3\0"
_JOURNAL_MODE_BYTES = slice(18, 20)
_TOKEN = re.compile(r"""(?P<blank>\s+|--[^\n]*|/\*.*?(?:\*/|\Z))|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|\w+|.""", re.S)


class Database:
    """A database that is only ever read. With no path it has no tables. A bad file raises MarkschemeError."""

    def __init__(self, path: str, read_context: ReadContext) -> None:
        self.path = path
        self._read_context = read_context
        self._content: bytes | None = None
        """The database's bytes, once it is held in memory."""
        self._problem: MarkschemeError | None = None
        if not path:
            self._content = b""

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of the file. A dump's line ends and encoding do not affect it."""
        if self._is_dump:
            return hashlib.sha256(read_text(self.path, self._read_context).encode()).hexdigest()
        with open(self.path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def verify(self) -> None:
        """Raise MarkschemeError unless the database can be opened."""
        self._connect().close()

    def hold_in_memory(self) -> None:
        """Read the whole database now, so that its file is not needed again."""
        if self._problem:
            raise MarkschemeError(*self._problem.diagnostics)
        if self._content is not None:
            return
        if self._is_dump:
            self._content = self._load_dump()
            return
        content = bytearray(read_bytes(self.path))
        content[_JOURNAL_MODE_BYTES] = b"\1\1"  # a database in memory cannot be in WAL mode
        self._content = bytes(content)

    def rows(self, query: str, digits: int | None = None) -> list[list[Any]]:
        """Return the rows of one query, as JSON data rounded to `digits` places. Raises SqlFailed or DatabaseFault."""
        statement = _only_statement(query)
        rows: list[list[Any]] = []
        size = 0
        with closing(self._connect()) as connection, guarded(connection, is_dump=False):
            cursor = connection.execute(statement)
            if cursor.description is None:
                raise SqlFailed("it is not a query")
            for row in cursor:
                rows.append([_as_json(value, digits) for value in row])
                size += len(row) + sum(len(value) for value in row if type(value) in (str, bytes))
                if len(rows) > limits.MAX_SQL_ROWS:
                    raise SqlFailed(f"it passed the limit of {limits.MAX_SQL_ROWS:,} rows")
                if size > limits.MAX_VALUE_SIZE:
                    raise SqlFailed(f"its rows passed the limit of {limits.MAX_VALUE_SIZE:,} values and characters")
        return rows

    @cached_property
    def _is_dump(self) -> bool:
        try:
            with open(self.path, "rb") as file:
                header = file.read(len(_HEADER))
        except OSError as error:
            raise read_error(self.path, error) from None
        if header != _HEADER:
            if header and self.path.lower().endswith(".sql"):
                return True
            hint = "name a SQLite file, or a dump whose name ends in .sql; with Git LFS, run `git lfs pull`"
            raise user_error("this is neither a SQLite database nor a dump", hint, self.path)
        log = f"{os.path.realpath(self.path)}-wal"
        if os.path.isfile(log) and os.path.getsize(log):
            hint = "close the program that has it open, or run `PRAGMA wal_checkpoint(TRUNCATE)` on it"
            raise user_error("some of this database's changes are still in its -wal file", hint, self.path)
        return False

    def _connect(self) -> sqlite3.Connection:
        if self._content is None and self._is_dump:
            self.hold_in_memory()
        address = ":memory:"
        if self._content is None:
            # `immutable` takes no lock, and leaves no -wal or -shm file behind.
            address = f"{Path(self.path).absolute().as_uri()}?mode=ro&immutable=1"
        connection = None
        try:
            connection = sqlite3.connect(address, uri=True, isolation_level=None)
            if self._content:
                connection.deserialize(self._content)
            connection.execute("pragma query_only = on")
            connection.execute("select count(*) from sqlite_master").fetchall()
        except sqlite3.Error as error:
            if connection:
                connection.close()
            raise user_error(f"this database cannot be opened: {error}", "restore the file", self.path) from None
        connection.text_factory = _decode
        return connection

    def _load_dump(self) -> bytes:
        script = read_text(self.path, self._read_context)
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            connection.execute("pragma user_version = 0")  # a database without any page cannot be serialised
            try:
                with guarded(connection, is_dump=True):
                    connection.executescript(script)
            except (SqlFailed, DatabaseFault) as error:
                hint = "write it in SQLite's dialect, with fixed values, as `sqlite3 FILE .dump` does"
                self._problem = user_error(f"this dump cannot be loaded: {error}", hint, self.path)
                raise self._problem from None
            if connection.in_transaction:
                raise user_error("this dump ends before its COMMIT", "it may be cut off; dump it again", self.path)
            return connection.serialize()


def _only_statement(query: str) -> str:
    """Return the one statement in a text, which may have comments and semicolons around it."""
    tokens = [token for token in _TOKEN.finditer(query) if not token["blank"]]
    words = [token for token in tokens if token[0] != ";"]
    if not words:
        raise SqlFailed("it holds no query")
    start, end = words[0].start(), words[-1].end()
    if any(token[0] == ";" and start < token.start() < end for token in tokens):
        raise SqlFailed("it holds more than one statement")
    return query[start:end]


def _decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def _as_json(value: Any, digits: int | None) -> Any:
    """Return a value as JSON data. One that JSON lacks becomes an object, so that it equals no text or number."""
    if type(value) is bytes:
        return {"blob": value.hex()}
    if type(value) is float and math.isinf(value):
        return {"real": str(value)}
    if type(value) is float and digits is not None:
        return round(value, digits)
    return value
