"""Files in a store's folder that look like answers, and that the store would not read."""

from __future__ import annotations

import os

from markscheme.diagnostics import Diagnostic
from markscheme.files.detect import ending_of
from markscheme.store.sources import NOT_ANSWERS, ROW_ENDINGS, id_of
from markscheme.suite.loaded import LoadedSuite

_MAX_LISTED = 5


def unread_answer_files(suite: LoadedSuite) -> list[Diagnostic]:
    """An error for each file in the store's folder that looks like answers, and that the store would not read."""
    folder = suite.store
    if not (folder and os.path.isdir(folder)):
        return []
    names = sorted(os.listdir(folder))
    others = (name for name in names if not (name.endswith(".jsonl") or name.upper().startswith(NOT_ANSWERS)))
    paths = [os.path.join(folder, name) for name in others if _looks_like_answers(name, names, suite)]
    paths = list(filter(os.path.isfile, paths))
    message = "this looks like answers, and the store reads only .jsonl files"
    hint = "if it is JSON lines, unpack or rename it to NAME.jsonl; or move it out, and add it with `grade import`"
    errors = [Diagnostic(message, hint, path) for path in paths[:_MAX_LISTED]]
    if len(paths) > _MAX_LISTED:
        errors.append(Diagnostic(f"and so do {len(paths) - _MAX_LISTED:,} more files here", "", folder))
    return errors


def _looks_like_answers(name: str, beside: list[str], suite: LoadedSuite) -> bool:
    if ending_of(name) in ROW_ENDINGS:
        return True
    stem, ending, _ = name.partition(".jsonl")
    if ending:  # an editor's or a merge's backup is fine while its original is there
        return stem + ending not in beside
    if suite.cases is None:
        return ending_of(name) == ".txt"
    return id_of(name) in suite.cases
