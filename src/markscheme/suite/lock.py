"""Read and verify `grade.lock`, which holds hashes of the criteria and the answer key, a line for each `grade lock`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, user_error
from markscheme.files.documents import find_conflict
from markscheme.files.text import read_text
from markscheme.model.answer import Row
from markscheme.model.json_text import loads
from markscheme.suite.check_files import CheckFile
from markscheme.suite.digests import digest
from markscheme.suite.pack_versions import is_corrected_pack
from markscheme.syntax.canonical import canonical

LOCK_FORMAT = 1
AMEND = 'grade lock --amend "reason"'
MERGE_ATTRIBUTE = "*grade.lock merge=union"
"""The line of .gitattributes with which git keeps the entries of both branches."""

_RESTORE_HINT = "restore it from version control; only `grade lock` writes it"
_REPLACE_HINT = "restore it, and write a `replace` or a `retire` in a new dated file"
_MAX_NAMES_SHOWN = 8


class LockEntry(NamedTuple):
    """One line of a lock: what one `grade lock` added or amended."""

    time: str
    through: str
    """A new file dated before this is back-dated."""
    files: Mapping[str, str] = {}
    """Check files, by their path from the suite. They can never change."""
    data: Mapping[str, str] = {}
    """Tables, schemas, packs and Python files. An amendment can change them."""
    cases: Mapping[str, str] = {}
    removed: Sequence[str] = ()
    """The ids of the cases that an amendment dropped."""
    reason: str = ""
    """Only an amendment has one."""


class Lock:
    """A suite's lock: its entries, and the hashes that they add up to."""

    def __init__(self, path: str, entries: Sequence[LockEntry] = ()) -> None:
        self.path = path
        self.folder = os.path.dirname(path)
        self.entries: list[LockEntry] = []
        self.through = ""
        self.files: dict[str, LockEntry] = {}
        """The entry that first held each check file."""
        self.data: dict[str, str] = {}
        self.cases: dict[str, str] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: LockEntry) -> None:
        """Apply an entry to the lock in memory."""
        self.entries.append(entry)
        self.through = max(self.through, entry.through)
        for name in entry.files:
            self.files.setdefault(name, entry)
        self.data.update(entry.data)
        self.cases.update(entry.cases)
        for id in entry.removed:
            self.cases.pop(id, None)

    def name_of(self, file: CheckFile) -> str:
        """Return the name under which the lock holds a check file."""
        return relative_name(file.tree.source.path, self.folder)

    def verify_files(self, files: Sequence[CheckFile], as_of: str | None, named_by_flag: bool) -> None:
        """Raise MarkschemeError if a locked check file has changed, or a new one is back-dated.

        Files named by a flag are not the suite's own, and so may have any date.
        """
        errors = list(self.changed_files(files, expect_all=not (as_of or named_by_flag)))
        if not named_by_flag:
            errors += self.back_dated(files)
        raise_errors(errors)

    def verify_data(self, hashes: Mapping[str, str]) -> None:
        """Raise MarkschemeError if a table, schema, pack or function of the locked checks has changed."""
        raise_errors(self.changed_data(hashes))

    def verify_key(self, cases: Mapping[str, Row], path: str | None) -> None:
        """Raise MarkschemeError if a locked case has changed or is gone."""
        raise_errors(self.changed_key(cases, path))

    def changed_files(self, files: Sequence[CheckFile], expect_all: bool) -> Iterator[Diagnostic]:
        """Yield an error for each locked file that has changed, is gone or, with `expect_all`, is not in `files`."""
        loaded = {self.name_of(file): file for file in files if not file.in_pack}
        for name, entry in self.files.items():
            path, day = os.path.normpath(os.path.join(self.folder, name)), entry.time[:10]
            if name in loaded:
                if file_hash(loaded[name]) != entry.files[name]:
                    yield Diagnostic(f"this file was locked on {day}, and has changed", _REPLACE_HINT, path)
            elif not os.path.exists(path):
                yield Diagnostic(f"this file was locked on {day}, and is gone", _REPLACE_HINT, path)
            elif expect_all:
                yield Diagnostic(
                    f"this file was locked on {day}, and the suite no longer loads it", _REPLACE_HINT, path
                )

    def back_dated(self, files: Sequence[CheckFile]) -> Iterator[Diagnostic]:
        """Yield an error for each new file that is undated, or dated before the last locked one."""
        for file in files:
            if not file.used and (file.date or "") < self.through and self.name_of(file) not in self.files:
                dated = "back-dated" if file.date else "undated"
                message = f"this new file is {dated}: the criteria are locked through {self.through}"
                yield Diagnostic(message, f"give it today's date, or own up to it with: {AMEND}", file.tree.source.path)

    def changed_data(self, data: Mapping[str, str]) -> Iterator[Diagnostic]:
        """Yield an error for each hash in `data` that differs from the locked one, other than a corrected pack's."""
        corrected = self.corrected_packs(data)
        for name, now in data.items():
            if self.data.get(name, now) != now and name not in corrected:
                hint = f"restore it, and write a `replace` that reads a new file; or accept the change with: {AMEND}"
                path = os.path.normpath(os.path.join(self.folder, name))
                if os.path.exists(path):
                    yield Diagnostic("locked checks depend on this file, and it has changed", hint, path)
                else:
                    yield Diagnostic(
                        f"locked checks use {name}, which has changed", f"accept that with: {AMEND}", self.path
                    )

    def corrected_packs(self, data: Mapping[str, str]) -> list[str]:
        """Return the names in `data` of the packs that were locked in an earlier version."""
        return [name for name, now in data.items() if is_corrected_pack(name, self.data.get(name, now), now)]

    def changed_key(self, cases: Mapping[str, Row], path: str | None) -> Iterator[Diagnostic]:
        """Yield an error for the locked cases that have changed, and one for those that are gone."""
        changed = [id for id, then in self.cases.items() if id in cases and case_hash(cases[id]) != then]
        removed = [id for id in self.cases if id not in cases]
        for what, ids in (("changed", changed), ("removed", removed)):
            if ids:
                message = f"the answer key is locked, and has {plural(len(ids), f'{what} case')}: {format_some(ids)}"
                yield Diagnostic(message, f"restore it, or accept the change with: {AMEND}", path or self.path)


def relative_name(path: str, folder: str) -> str:
    """Return `path` from `folder`, with forward slashes."""
    return os.path.relpath(path, folder).replace(os.sep, "/")


def file_hash(file: CheckFile) -> str:
    """Return the hash of a check file's statements. Layout and comments do not affect it."""
    return digest(canonical(file.tree))


def case_hash(case: Row) -> str:
    """Return the hash of a case without its id."""
    return digest({name: value for name, value in case.items() if name != "id"})


def format_some(names: Sequence[str]) -> str:
    """Return the first few names as a list in text."""
    if len(names) > _MAX_NAMES_SHOWN:
        names = [*names[:_MAX_NAMES_SHOWN], "…"]
    return ", ".join(names)


def raise_errors(*groups: Iterable[Diagnostic]) -> None:
    """Raise MarkschemeError with all the errors in `groups`, if there are any."""
    if errors := [diagnostic for group in groups for diagnostic in group]:
        raise MarkschemeError(*errors)


def read_lock(path: str) -> Lock:
    """Read a lock file. Raises MarkschemeError if it is damaged, or of a newer format."""
    text = read_text(path)
    if conflict := find_conflict(text, path):
        hint = f"keep the lines of both sides and delete the markers; `{MERGE_ATTRIBUTE}` in .gitattributes does so"
        raise MarkschemeError(conflict._replace(hint=hint))
    lines = enumerate(text.split("\n"), 1)
    entries = [_parse_entry(line, path, number) for number, line in lines if line.strip()]
    if not entries:
        raise user_error("this lock is empty", _RESTORE_HINT, path)
    return Lock(path, entries)


def _parse_entry(line: str, path: str, number: int) -> LockEntry:
    try:
        row = loads(line)
    except ValueError:
        row = None
    if type(row) is not dict:
        row = {}
    version = row.get("format")
    if type(version) is int and version > LOCK_FORMAT:
        raise user_error(f"this lock has format {version}", "upgrade markscheme", path, number)
    if version != LOCK_FORMAT or not _has_valid_types(row):
        raise user_error("this line of the lock is damaged", _RESTORE_HINT, path, number)
    return LockEntry(**{name: row[name] for name in LockEntry._fields if name in row})


def _has_valid_types(row: dict[str, Any]) -> bool:
    hashes, removed = [row.get(name, {}) for name in ("files", "data", "cases")], row.get("removed", [])
    if type(removed) is not list or any(type(group) is not dict for group in hashes):
        return False
    return all(type(text) is str for text in (row.get("time"), row.get("through"), row.get("reason", ""), *removed))
