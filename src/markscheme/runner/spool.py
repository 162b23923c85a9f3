"""Keep a paid answer that the store could not take, or cannot take yet, so that it is stored later.

The spool is in the user's state folder, since a cache may be cleared at any time.
"""

from __future__ import annotations

import os
import sys
import threading
from contextlib import closing, suppress

from markscheme.diagnostics import Diagnostic, plural
from markscheme.files.jsonl import jsonl_batches
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.store.journal import Journal, WriteFailed
from markscheme.store.reader import stored_rows
from markscheme.store.writer import StoreWriter
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite
from markscheme.user_dirs import state_dir

_LOCK = threading.Lock()


def append_to_spool(suite: LoadedSuite, row: Row) -> None:
    """Append an answer to the suite's spool, from any thread. Raises WriteFailed."""
    with _LOCK, closing(Journal(_spool_path(suite))) as spool:
        spool.append([row])


def spool_answer(suite: LoadedSuite, row: Row) -> str:
    """Append an answer to the suite's spool, and return a hint that says where it went.

    If the spool cannot be written either, the answer is printed.
    """
    try:
        append_to_spool(suite, row)
    except WriteFailed:
        with suppress(OSError):
            sys.stderr.write(f"this answer could not be written anywhere; add the line to the store:\n{dumps(row)}\n")
        return "the answers in flight are printed above"
    return f"the answers in flight are kept in {_spool_path(suite)}, and the next run stores them"


def find_spool_files(suite: LoadedSuite) -> list[str]:
    """Return the files that hold spooled answers of the suite, the older first."""
    return [path for path in (_legacy_spool_path(suite), _spool_path(suite)) if os.path.isfile(path)]


def restore_spooled(suite: LoadedSuite, store: StoreWriter, warnings: list[Diagnostic]) -> None:
    """Move the suite's spooled answers into its store, skipping those that are already there."""
    restored = 0
    for path in find_spool_files(suite):
        with _LOCK:
            stored_calls = {str(row.get("call")) for row in stored_rows(suite)}
            missing = {row["call"]: row for row in _read_spool(path) if row["call"] not in stored_calls}
            if missing:
                store.extend(missing.values())
                restored += len(missing)
            os.remove(path)
    if restored:
        warnings.append(Diagnostic(f"stored {plural(restored, 'answer')} that an earlier run could not write"))


def _read_spool(path: str) -> list[Row]:
    with open(path, "rb") as file:
        return [row for batch in jsonl_batches(file, path) for row in batch.rows if isinstance(row, dict)]


def _spool_path(suite: LoadedSuite) -> str:
    return os.path.join(state_dir(), "spool", _file_name(suite))


def _legacy_spool_path(suite: LoadedSuite) -> str:
    """Return where the first release spooled answers. It used this folder on macOS and Windows too."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    return os.path.join(cache, "markscheme", "rescued", _file_name(suite))


def _file_name(suite: LoadedSuite) -> str:
    return f"{digest(os.path.realpath(suite.store or ''))}.jsonl"
