"""Find and read the files that a suite names, which must lie inside its repository."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from markscheme.bundle import bundled
from markscheme.diagnostics import Diagnostic, MarkschemeError, Span, did_you_mean, display_path, user_error
from markscheme.files.documents import read_json
from markscheme.files.options import ReadContext, ReadOptions, verify_encoding
from markscheme.files.rows import read_rows
from markscheme.model.answer import Row

if TYPE_CHECKING:
    from markscheme.files.databases import Database

DATABASE_ENDINGS = (".sql", ".sqlite", ".sqlite3", ".db", ".db3")
_EMPTY_DATABASE = ":memory:"

_OUTSIDE_HINT = "keep the file in the repository, and name it relative to the check file"


def repository_of(folder: str) -> str | None:
    """The root of the Git repository that holds `folder`, or None."""
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Links are not resolved."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_database_name(path: str) -> bool:
    """Whether a path has one of the endings of a SQLite file or a dump."""
    return path.lower().endswith(DATABASE_ENDINGS)


def boundary_of(folder: str) -> str:
    """The folder that a suite in `folder` may read from: its Git repository.

    Without one, it is the working directory if that holds the suite, or else the suite's parent. It is never the root.
    """
    folder = os.path.realpath(folder)
    if repository := repository_of(folder):
        return repository
    boundary = os.path.dirname(folder)
    working_directory = os.path.realpath(os.getcwd())
    if is_inside(boundary, working_directory):
        boundary = working_directory
    if boundary == os.path.dirname(boundary):
        return folder
    return boundary


class References:
    """The files that one suite names. Each table and JSON file is read once."""

    def __init__(self, boundaries: list[str], options: ReadOptions | None = None, suite_folder: str = ".") -> None:
        self.suite_folder = suite_folder
        """Where the path of a case's database starts."""
        self.read_context = ReadContext(options)
        verify_encoding(self.read_context.options.encoding)
        self.notices = self.read_context.warnings
        """The warnings that came up while reading the suite's files."""
        self.boundaries = [*boundaries, os.path.realpath(bundled("checks"))]
        self.named: list[str] = []
        """Every path that was asked for, also if it is not there."""
        self.data: dict[tuple[str, str], Any] = {}
        """What was read, by its kind and path. For a database, it is the hash."""
        self.databases: dict[str, Database] = {}

    def admits(self, path: str) -> bool:
        """Whether the suite may read `path`, once links are resolved."""
        real = os.path.realpath(path)
        # Git's own folder holds credentials in CI.
        return any(
            is_inside(real, boundary) and ".git" not in real[len(boundary) :].lower().split(os.sep)
            for boundary in self.boundaries
        )

    def confine(self, path: str) -> str:
        """Return `path` if the suite may read it, and raise otherwise. Files named by a flag need no such test."""
        if not self.admits(path):
            hint = "a suite reads only its repository: copy the file in, or name it with --cases or --answers"
            raise user_error("this path leads outside the repository", hint, path)
        return path

    def locate(self, relative: str, span: Span, folder: str | None = None) -> str:
        """The file that `relative` names, from `folder` or else from the check file that holds `span`."""
        if os.path.isabs(relative) or "\0" in relative or "://" in relative:
            raise MarkschemeError(Diagnostic.at(span, f"{relative!r} is not a relative path", _OUTSIDE_HINT))
        if folder is None:
            folder = os.path.dirname(span.source.path)
        path = os.path.normpath(os.path.join(folder, relative.replace("\\", "/")))
        if not self.admits(path):
            raise MarkschemeError(Diagnostic.at(span, f"{relative!r} leads outside the repository", _OUTSIDE_HINT))
        self.named.append(path)
        if not os.path.isfile(path):
            parent, name = os.path.split(path)
            siblings = os.listdir(parent) if os.path.isdir(parent) else []
            hint = did_you_mean(name, siblings, "paths are relative to the check file")
            raise MarkschemeError(Diagnostic.at(span, f"there is no file {display_path(path)}", hint))
        return path

    def table(self, path: str) -> list[Row]:
        """The rows of a reference table."""
        rows: list[Row] = self._read_once("table", path, lambda: [row for _, row in read_rows(path, self.read_context)])
        return rows

    def json(self, path: str) -> Any:
        """The value in a JSON file."""
        return self._read_once("json", path, lambda: read_json(path, self.read_context))

    def constant_database(self, relative: str, span: Span) -> Database:
        """The database whose path is written at `span`, once it is known to open."""
        if relative == _EMPTY_DATABASE:
            return self._database("")
        database = self._database(self.locate(relative, span))
        database.verify()
        self.data["database", database.path] = database.hash
        return database

    def case_database(self, relative: str, span: Span) -> Database:
        """The database that a case names, for the call at `span`."""
        if relative == _EMPTY_DATABASE:
            return self._database("")
        path = os.path.normpath(os.path.join(self.suite_folder, relative.replace("\\", "/")))
        if path in self.databases and not os.path.isabs(relative):
            return self.databases[path]
        # The commit hook finds these files by their endings.
        if not is_database_name(relative):
            raise user_error("that is not the name of a database file", f"end it in {', '.join(DATABASE_ENDINGS)}")
        if not os.path.lexists(path):
            raise user_error(f"there is no file {display_path(path)}", "a case's path starts at the suite's folder")
        return self._database(self.locate(relative, span, self.suite_folder))

    def _database(self, path: str) -> Database:
        from markscheme.files.databases import Database

        return self.databases.setdefault(path, Database(path, self.read_context))

    def _read_once(self, kind: str, path: str, read: Callable[[], Any]) -> Any:
        if (kind, path) not in self.data:
            self.data[kind, path] = read()
        return self.data[kind, path]
