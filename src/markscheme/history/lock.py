"""`grade lock`: build the next entry of a suite's lock, and append it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import UTC, date, datetime

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.files.atomic import append_text
from markscheme.lint.statements import find_unfinished_checks
from markscheme.model.json_text import dumps
from markscheme.suite.layout import LOCK
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.lock import LOCK_FORMAT, Lock, LockEntry, case_hash, file_hash, raise_errors, read_lock


def read_suite_lock(suite: LoadedSuite) -> Lock:
    """Return the suite's lock, which has no entries if there is no lock file yet."""
    assert suite.layout
    path = suite.references.confine(suite.layout.path(LOCK))
    if not os.path.lexists(path):
        return Lock(path)
    return read_lock(path)


def find_lock_errors(suite: LoadedSuite, lock: Lock) -> Sequence[Diagnostic]:
    """Return the reasons why the suite would not load under its lock."""
    try:
        if lock.entries:
            LoadedSuite(suite.spec).cases  # noqa: B018 (loading them verifies the key)
    except MarkschemeError as error:
        return error.diagnostics
    return ()


def build_lock_entry(suite: LoadedSuite, lock: Lock, reason: str | None) -> LockEntry | None:
    """Return an entry with whatever the lock lacks, or None if it is up to date.

    Only an amendment, which has a `reason`, may change what the lock already holds.
    """
    data, cases = suite.data_hashes(lock.folder), suite.cases or {}
    raise_errors(lock.changed_files(suite.files, expect_all=True), find_unfinished_checks(suite.program))
    if reason is None:
        raise_errors(lock.back_dated(suite.files), lock.changed_data(data), lock.changed_key(cases, suite.cases_file))
    elif not reason.strip():
        raise user_error(
            "an amendment needs a reason", "say what was wrong with the key: `grade log` shows it for good"
        )
    elif not lock.entries:
        raise user_error("nothing is locked yet, so there is nothing to amend", "run `grade lock`", suite.label)
    files = {lock.name_of(file): file_hash(file) for file in suite.files if not file.in_pack}
    case_hashes = {id: case_hash(case) for id, case in cases.items()}
    entry = LockEntry(
        datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        # A file dated in the future must not make today's back-dated.
        through=min(max(file.date or "" for file in suite.files), date.today().isoformat()),
        files={name: now for name, now in files.items() if name not in lock.files},
        data={name: now for name, now in data.items() if lock.data.get(name) != now},
        cases={id: now for id, now in case_hashes.items() if lock.cases.get(id) != now},
        removed=[id for id in lock.cases if id not in cases],
        reason=(reason or "").strip(),
    )
    if entry.files or entry.data or entry.cases or entry.removed:
        return entry
    return None


def append_lock_entry(lock: Lock, entry: LockEntry) -> None:
    """Write an entry to the end of the lock file."""
    fields = {name: value for name, value in entry._asdict().items() if value or name == "through"}
    append_text(lock.path, dumps({"format": LOCK_FORMAT, **fields}) + "\n")
