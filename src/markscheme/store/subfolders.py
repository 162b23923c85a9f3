"""Warn of the subfolders of a folder of answers, which are never read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import Diagnostic, plural
from markscheme.store.sources import NOT_ANSWERS

_MAX_NAMES = 5


def find_unread_subfolders(paths: Sequence[str]) -> Iterator[Diagnostic]:
    """A warning for each folder among `paths` that has files in subfolders which are not among them too."""
    named = set(map(os.path.realpath, paths))
    for folder in filter(os.path.isdir, paths):
        inner = (os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith("."))
        if unread := [os.path.basename(path) for path in inner if _has_unnamed_files(path, named)]:
            message = f"the files in {plural(len(unread), 'subfolder')} were not read: {', '.join(unread[:_MAX_NAMES])}"
            hint = "if they are answers, move them up or name each subfolder too; otherwise start its name with a dot"
            yield Diagnostic(message, hint, folder)


def _has_unnamed_files(folder: str, named: set[str]) -> bool:
    for parent, _, names in os.walk(folder):
        files = (os.path.join(parent, name) for name in names if not name.upper().startswith(NOT_ANSWERS))
        if os.path.realpath(parent) not in named and not named.issuperset(map(os.path.realpath, files)):
            return True
    return False
