"""`grade.lock`: the hashes of the criteria and the answer key, one appended line for each `grade lock`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault, plural
from markscheme.extraction.strict import loads
from markscheme.files.text import read_text
from markscheme.model.answer import Row
from markscheme.suite.check_files import CheckFile
from markscheme.suite.digests import digest
from markscheme.syntax.canonical import canonical

if TYPE_CHECKING:
    from markscheme.suite.loaded import LoadedSuite

LOCK_FORMAT = 1
AMEND = 'grade lock --amend "reason"'

_RESTORE = "restore it from version control; only `grade lock` writes it"
_REPLACE = "restore it, and write a `replace` or a `retire` in a new dated file"
_MAX_IDS = 8


class LockEntry(NamedTuple):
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
        self.entries.append(entry)
        self.through = max(self.through, entry.through)
        for name in entry.files:
            self.files.setdefault(name, entry)
        self.data.update(entry.data)
        self.cases.update(entry.cases)
        for id in entry.removed:
            self.cases.pop(id, None)

    def name_of(self, file: CheckFile) -> str:
        return relative_name(file.tree.source.path, self.folder)

    def verify_files(self, files: Sequence[CheckFile], whole: bool, chosen: bool) -> None:
        """`chosen` files were named by a flag, which makes them no part of the record."""
        refuse(self.changed_files(files, whole), () if chosen else self.back_dated(files))

    def verify_data(self, suite: LoadedSuite) -> None:
        refuse(self.changed_data(data_hashes(suite, self.folder)))

    def verify_key(self, cases: Mapping[str, Row], path: str | None) -> None:
        refuse(self.changed_key(cases, path))

    def changed_files(self, files: Sequence[CheckFile], whole: bool) -> Iterator[Diagnostic]:
        """`whole` says that `files` should be all of the suite's, and not a choice among them."""
        loaded = {self.name_of(file): file for file in files if not file.in_pack}
        for name, entry in self.files.items():
            path, day = os.path.normpath(os.path.join(self.folder, name)), entry.time[:10]
            if name in loaded:
                if file_hash(loaded[name]) != entry.files[name]:
                    yield Diagnostic(f"this file was locked on {day}, and has changed", _REPLACE, path)
            elif not os.path.exists(path):
                yield Diagnostic(f"this file was locked on {day}, and is gone", _REPLACE, path)
            elif whole:
                yield Diagnostic(f"this file was locked on {day}, and the suite no longer loads it", _REPLACE, path)

    def back_dated(self, files: Sequence[CheckFile]) -> Iterator[Diagnostic]:
        for file in files:
            if not file.used and (file.date or "") < self.through and self.name_of(file) not in self.files:
                dated = "back-dated" if file.date else "undated"
                message = f"this new file is {dated}: the criteria are locked through {self.through}"
                yield Diagnostic(message, f"give it today's date, or own up to it with: {AMEND}", file.tree.source.path)

    def changed_data(self, data: Mapping[str, str]) -> Iterator[Diagnostic]:
        for name, now in data.items():
            if self.data.get(name, now) != now:
                hint = f"restore it, and write a `replace` that reads a new file; or accept the change with: {AMEND}"
                path = os.path.normpath(os.path.join(self.folder, name))
                if os.path.exists(path):
                    yield Diagnostic("locked checks depend on this file, and it has changed", hint, path)
                else:
                    yield Diagnostic(
                        f"locked checks use {name}, which has changed", f"accept that with: {AMEND}", self.path
                    )

    def changed_key(self, cases: Mapping[str, Row], path: str | None) -> Iterator[Diagnostic]:
        changed = [id for id, then in self.cases.items() if id in cases and case_hash(cases[id]) != then]
        for what, ids in (("changed", changed), ("removed", [id for id in self.cases if id not in cases])):
            if ids:
                message = f"the answer key is locked, and has {plural(len(ids), f'{what} case')}: {list_some(ids)}"
                yield Diagnostic(message, f"restore it, or accept the change with: {AMEND}", path or self.path)


def relative_name(path: str, folder: str) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/")


def data_hashes(suite: LoadedSuite, folder: str) -> dict[str, str]:
    """What the checks depend on, besides their own files."""
    packs = {f"std/{os.path.basename(f.tree.source.path)}": file_hash(f) for f in suite.files if f.in_pack}
    read = {relative_name(path, folder): digest(value) for (_, path), value in suite.data.items()}
    code = {relative_name(path, folder): hash for path, hash in suite.code.items() if suite.references.admits(path)}
    functions = {f"{name}()": digest(to) for name, to in (suite.config.functions if suite.config else {}).items()}
    return packs | read | code | functions


def file_hash(file: CheckFile) -> str:
    return digest(canonical(file.tree))


def case_hash(case: Row) -> str:
    return digest({name: value for name, value in case.items() if name != "id"})


def list_some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_IDS]) + (", …" if len(names) > _MAX_IDS else "")


def refuse(*groups: Iterable[Diagnostic]) -> None:
    if faults := [diagnostic for group in groups for diagnostic in group]:
        raise MarkschemeError(*faults)


def read_lock(path: str) -> Lock:
    lines = enumerate(read_text(path).split("\n"), 1)
    entries = [_entry(line, path, number) for number, line in lines if line.strip()]
    if not entries:
        raise fault("this lock is empty", _RESTORE, path)
    return Lock(path, entries)


def _entry(line: str, path: str, number: int) -> LockEntry:
    try:
        row = loads(line)
    except ValueError:
        row = None
    version = row.get("format") if type(row) is dict else None
    if type(version) is int and version > LOCK_FORMAT:
        raise fault(f"this lock has format {version}", "upgrade markscheme", path, number)
    if version != LOCK_FORMAT or not _is_sound(row):
        raise fault("this line of the lock is damaged", _RESTORE, path, number)
    return LockEntry(**{name: row[name] for name in LockEntry._fields if name in row})


def _is_sound(row: dict[str, Any]) -> bool:
    hashes, removed = [row.get(name, {}) for name in ("files", "data", "cases")], row.get("removed", [])
    if type(removed) is not list or any(type(group) is not dict for group in hashes):
        return False
    return all(type(text) is str for text in (row.get("time"), row.get("through"), row.get("reason", ""), *removed))
