"""Keeps SQL from writing, from reaching other files, and from reading the clock, chance or the machine."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from time import thread_time
from typing import Any, NoReturn

from markscheme import limits

_BANNED_FUNCTIONS = {
    **dict.fromkeys(("random", "randomblob"), "depends on chance"),
    **dict.fromkeys(("current_date", "current_time", "current_timestamp"), "reads the clock"),
    **dict.fromkeys(("load_extension", "fts3_tokenizer"), "loads code"),
    **dict.fromkeys(
        ("sqlite_version", "sqlite_source_id", "sqlite_compileoption_get", "sqlite_compileoption_used"),
        "depends on the machine",
    ),
}
_DATE_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff")
_WORDS_FOR_NOW = ("now", "subsec", "subsecond")
_TIME_ZONE_MODIFIERS = ("localtime", "utc")
_READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)
_PRAGMAS_OF_SEARCH_TABLES = ("data_version", "page_size")
_PARTS_OF_SPATIAL_TABLES = ("_node", "_rowid", "_parent")
_STEPS_PER_CALL = 10_000
_CALLBACK_FAILURES = ("not authorized", "user-defined function raised exception")
_MACHINE_FAULTS = ("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_NOMEM")


class SqlFailed(Exception):
    """The SQL was refused, failed or passed a limit. The message is the reason."""


class DatabaseFault(Exception):
    """The database or the machine failed, which says nothing about the SQL."""


class _Guard:
    """The callbacks of one connection. SQLite drops their exceptions, so they note why they stopped a statement."""

    def __init__(self, is_dump: bool, plain: sqlite3.Connection) -> None:
        self.reason = ""
        self.is_out_of_time = False
        self._is_dump = is_dump
        self._plain = plain
        self._is_selecting = False
        self._steps = 0
        self._deadline = thread_time() + limits.MAX_SQL_SECONDS

    def authorise_query(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        """Allow only reading."""
        if action == sqlite3.SQLITE_SELECT:
            self._is_selecting = True
        if action == sqlite3.SQLITE_FUNCTION and second in _BANNED_FUNCTIONS:
            return self._deny(f"{second} {_BANNED_FUNCTIONS[second]}")
        if action in _READING_ACTIONS:
            return sqlite3.SQLITE_OK
        # Virtual tables, such as json_each and full-text indexes, ask for these. They change nothing.
        if action == sqlite3.SQLITE_UPDATE and first == "sqlite_master":
            return sqlite3.SQLITE_OK
        if action == sqlite3.SQLITE_PRAGMA and first in _PRAGMAS_OF_SEARCH_TABLES and self._is_selecting:
            return sqlite3.SQLITE_OK
        if self._is_selecting and (first or "").endswith(_PARTS_OF_SPATIAL_TABLES):
            return sqlite3.SQLITE_OK  # an R-tree prepares its writes when it is opened, and a query never runs them
        return self._deny("a query may only read the tables")

    def authorise_dump(self, action: int, first: str | None, *_: str | None) -> int:
        """Allow building the database in memory. Pragmas, which most dumps have, are skipped."""
        if action == sqlite3.SQLITE_ATTACH and first != "":  # a plain VACUUM attaches a database with no name
            return self._deny("a dump may not reach another file")
        # A dump declares its virtual tables by writing to the schema.
        if action == sqlite3.SQLITE_PRAGMA and first not in ("writable_schema", *_PRAGMAS_OF_SEARCH_TABLES):
            return sqlite3.SQLITE_IGNORE
        return sqlite3.SQLITE_OK

    def count_steps(self) -> bool:
        """Whether to stop. Time is only a last resort, for the few steps that are slow, and is never a finding."""
        self._steps += _STEPS_PER_CALL
        if self._steps > limits.MAX_SQL_STEPS:
            self.reason = f"it passed the limit of {limits.MAX_SQL_STEPS:,} steps"
        elif not self._is_dump and thread_time() > self._deadline:
            self.is_out_of_time = True
        return bool(self.reason) or self.is_out_of_time

    def call_banned(self, name: str, *_: Any) -> NoReturn:
        """Stand in for a banned function. The authoriser does not see those in a column's default."""
        self._fail(f"not authorized: {name} {_BANNED_FUNCTIONS[name]}")

    def call_date(self, name: str, *arguments: Any) -> Any:
        """Call one of SQLite's date functions, unless these arguments make it read the clock or the time zone."""
        words = list(map(_as_word, arguments))
        if name == "strftime":
            words = words[1:]
        if not words or words[0] in _WORDS_FOR_NOW or (name == "timediff" and words[-1] in _WORDS_FOR_NOW):
            self._fail(f"not authorized: {name}() reads the clock here")
        if any(word in _TIME_ZONE_MODIFIERS for word in words[1:]):
            self._fail(f"not authorized: {name}() reads the machine's time zone here")
        try:
            return self._plain.execute(f"select {name}({', '.join('?' * len(arguments))})", arguments).fetchone()[0]
        except sqlite3.Error as error:
            self._fail(str(error))

    def _deny(self, why: str) -> int:
        self.reason = self.reason or f"not authorized: {why}"
        return sqlite3.SQLITE_DENY

    def _fail(self, reason: str) -> NoReturn:
        self.reason = reason
        raise SqlFailed(reason)


def _as_word(argument: Any) -> str:
    """Return an argument as a date function reads it: as text, up to the first zero byte."""
    if type(argument) is bytes:
        argument = argument.decode(errors="replace")
    return str(argument).partition("\0")[0].lower()


@contextmanager
def guarded(connection: sqlite3.Connection, *, is_dump: bool) -> Iterator[None]:
    """Guard the statements in the block, and turn SQLite's errors into SqlFailed or DatabaseFault."""
    with closing(sqlite3.connect(":memory:")) as plain:
        guard = _Guard(is_dump, plain)
        for name in _BANNED_FUNCTIONS:
            connection.create_function(name, -1, partial(guard.call_banned, name))
        for name in _DATE_FUNCTIONS:
            connection.create_function(name, -1, partial(guard.call_date, name), deterministic=True)
        if not is_dump:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.MAX_SQL_VALUE_BYTES)
        connection.set_authorizer(guard.authorise_dump if is_dump else guard.authorise_query)
        connection.set_progress_handler(guard.count_steps, _STEPS_PER_CALL)
        try:
            yield
        except sqlite3.Error as error:
            raise _explain(error, guard) from None
        except ValueError:
            raise SqlFailed("it holds a character that is not text") from None
        finally:
            connection.set_authorizer(None)


def _explain(error: sqlite3.Error, guard: _Guard) -> BaseException:
    code = getattr(error, "sqlite_errorname", "")
    if guard.reason:
        return SqlFailed(guard.reason)
    if guard.is_out_of_time:
        return DatabaseFault(f"a query ran for {limits.MAX_SQL_SECONDS:g} seconds within its limit of steps")
    if code == "SQLITE_INTERRUPT":  # nothing but Ctrl-C, inside `count_steps`, stops it without a reason
        return KeyboardInterrupt()
    if code.startswith(_MACHINE_FAULTS) or str(error).startswith(_CALLBACK_FAILURES):
        return DatabaseFault(str(error))
    if code == "SQLITE_TOOBIG":
        return SqlFailed(f"{error}: the limit is {limits.MAX_SQL_VALUE_BYTES:,} bytes")
    return SqlFailed(str(error))
