"""Add answers to a suite's store."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterable
from contextlib import ExitStack

from markscheme.diagnostics import user_error
from markscheme.model.answer import STORE_FORMAT, Row
from markscheme.store.journal import Journal, exclusive, now
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite

_UNSAFE = re.compile(r"[^A-Za-z0-9_.+@=-]|\A[.-]")
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)")
_MAX_NAME_CHARS = 80


def file_name(arm: str) -> str:
    """The name of an arm's file in the store, safe on any system. It is only a label, as each row names its arm."""
    safe = _UNSAFE.sub("_", arm)[:_MAX_NAME_CHARS]
    if safe != arm or not arm or _DEVICES.match(arm):
        safe = f"{safe.replace('.', '_')}-{digest(arm)[:8]}"
    return f"{safe}.jsonl"


def as_stored(row: Row) -> Row:
    """The row with the format's version, and with the current time unless it has one."""
    return {"format": STORE_FORMAT, **row, "time": row.get("time") or now()}


class StoreWriter:
    """Appends answers to the store, which it locks against other processes. It is safe to share between threads."""

    def __init__(self, suite: LoadedSuite) -> None:
        if suite.store is None:
            raise user_error("these checks belong to no suite, so there is no store", "name the suite's folder")
        self.folder = suite.store
        self._confine = suite.references.confine
        self._journals: dict[str, Journal] = {}
        self._lock = threading.Lock()
        self._stack = ExitStack()

    def __enter__(self) -> StoreWriter:
        if os.path.isfile(self.folder):
            hint = "make `answers` in grade.toml name a folder, and add this file with `grade import`"
            raise user_error("the store must be a folder, and this is a file", hint, self.folder)
        self._stack.enter_context(exclusive(self.folder, is_folder=True))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def append(self, row: Row) -> None:
        """Add a row that names its `arm`. It is on disk when this returns."""
        self.extend([row])

    def extend(self, rows: Iterable[Row]) -> None:
        """Like `append`, with one wait for the disk for each arm."""
        by_arm: dict[str, list[Row]] = {}
        for row in rows:
            by_arm.setdefault(row["arm"], []).append(as_stored(row))
        for arm, own in by_arm.items():
            self.journal(arm).append(own)

    def journal(self, arm: str) -> Journal:
        """The arm's file, which stays open until the writer is closed."""
        with self._lock:
            if arm not in self._journals:
                self._journals[arm] = Journal(self._confine(os.path.join(self.folder, file_name(arm))))
                self._stack.callback(self._journals[arm].close)
            return self._journals[arm]
