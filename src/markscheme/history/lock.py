"""Append to a suite's lock."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import UTC, date, datetime

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.extraction.strict import dumps
from markscheme.history.appending import append_line
from markscheme.lint.unfinished import unfinished_checks
from markscheme.suite.loaded import LOCK, LoadedSuite
from markscheme.suite.lock import LOCK_FORMAT, Lock, LockEntry, case_hash, data_hashes, file_hash, read_lock, refuse


def lock_of(suite: LoadedSuite) -> Lock:
    """Its lock, which has no entries if there is none yet."""
    assert suite.layout
    path = suite.references.confine(suite.layout.path(LOCK))
    return read_lock(path) if os.path.lexists(path) else Lock(path)


def breaches(suite: LoadedSuite, lock: Lock) -> Sequence[Diagnostic]:
    """Why the suite would not load under its lock."""
    try:
        if lock.entries:
            LoadedSuite(suite.spec).cases  # noqa: B018 (loading them verifies the key)
    except MarkschemeError as error:
        return error.diagnostics
    return ()


def next_entry(suite: LoadedSuite, lock: Lock, reason: str | None) -> LockEntry | None:
    """What the lock lacks, or None. Only an amendment, which has a reason, can change what it holds."""
    data, cases = data_hashes(suite, lock.folder), suite.cases or {}
    refuse(lock.changed_files(suite.files, whole=True), unfinished_checks(suite.program))
    if reason is None:
        refuse(lock.back_dated(suite.files), lock.changed_data(data), lock.changed_key(cases, suite.cases_file))
    elif not reason.strip():
        raise fault("an amendment needs a reason", "say what was wrong with the key: `grade log` shows it for good")
    elif not lock.entries:
        raise fault("nothing is locked yet, so there is nothing to amend", "run `grade lock`", suite.label)
    files = {lock.name_of(file): file_hash(file) for file in suite.files if not file.in_pack}
    entry = LockEntry(
        datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        # A file dated in the future must not make today's back-dated.
        through=min(max(file.date or "" for file in suite.files), date.today().isoformat()),
        files={name: now for name, now in files.items() if name not in lock.files},
        data={name: now for name, now in data.items() if lock.data.get(name) != now},
        cases={id: now for id, case in cases.items() if lock.cases.get(id) != (now := case_hash(case))},
        removed=[id for id in lock.cases if id not in cases],
        reason=(reason or "").strip(),
    )
    return entry if entry.files or entry.data or entry.cases or entry.removed else None


def append(lock: Lock, entry: LockEntry) -> None:
    fields = {name: value for name, value in entry._asdict().items() if value or name == "through"}
    append_line(lock.path, dumps({"format": LOCK_FORMAT, **fields}))
