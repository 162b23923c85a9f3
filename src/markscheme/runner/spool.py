"""A paid answer that the store could not take is kept elsewhere, for the next run to bring home."""

from __future__ import annotations

import os
import sys
from contextlib import closing, suppress

from markscheme.diagnostics import Diagnostic, plural
from markscheme.extraction.strict import dumps
from markscheme.files.jsonl import jsonl_batches
from markscheme.model.answer import Row
from markscheme.store.journal import Journal, WriteFailed
from markscheme.store.reader import stored_rows
from markscheme.store.writer import StoreWriter
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite


def rescue_file(suite: LoadedSuite) -> str:
    state = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    return os.path.join(state, "markscheme", "rescued", f"{digest(os.path.realpath(suite.store or ''))}.jsonl")


def rescue(suite: LoadedSuite, row: Row) -> str:
    """Keep the row, and say where it went."""
    try:
        with closing(Journal(rescue_file(suite))) as journal:
            journal.append([row])
    except WriteFailed:
        with suppress(OSError):
            sys.stderr.write(f"this answer could not be written anywhere; add the line to the store:\n{dumps(row)}\n")
        return "the answers in flight are printed above"
    return f"the answers in flight are kept in {journal.path}, and the next run stores them"


def restore_spooled(suite: LoadedSuite, store: StoreWriter, notes: list[Diagnostic]) -> None:
    if not os.path.isfile(path := rescue_file(suite)):
        return
    stored = {str(row.get("call")) for row in stored_rows(suite)}
    with open(path, "rb") as file:
        rows = [row for batch in jsonl_batches(file, path) for row in batch.rows if isinstance(row, dict)]
    if rows := [row for row in rows if row["call"] not in stored]:
        store.extend(rows)
        notes.append(Diagnostic(f"stored {plural(len(rows), 'answer')} that an earlier run could not write"))
    os.remove(path)
