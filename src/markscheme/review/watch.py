"""Notice that a file which a grading depends on has changed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from markscheme.suite.configured import SuiteSpec
from markscheme.suite.dependencies import find_on_disk
from markscheme.suite.layout import LABELS, Layout, check_files_at

FileState = tuple[int, int, int, int] | None


def file_state(path: str) -> FileState:
    """What changes when a file is written or replaced, or None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Snapshot:
    """The state of a suite's files at one moment. `answers` are the paths that `--answers` names."""

    def __init__(self, spec: SuiteSpec, answers: Sequence[str]) -> None:
        checks = [file for path in spec.checks for file in check_files_at(os.path.abspath(path))]
        layout = spec.layout or Layout(os.path.dirname(spec.labels_file))
        dependencies = find_on_disk(layout, checks)
        named = [*spec.checks, *answers, *filter(None, [spec.cases])]
        # The suite's own folder is here for files that are added to it.
        self._paths = {layout.folder, *dependencies.files, *dependencies.folders, *named}
        self._states = dict(self._read_states())

    def is_outdated(self) -> bool:
        """Whether any of the files has been changed, added or removed since."""
        return dict(self._read_states()) != self._states

    def _read_states(self) -> Iterator[tuple[str, FileState]]:
        for path in self._paths:
            if not os.path.isdir(path):
                yield path, file_state(path)
                continue
            with suppress(OSError), os.scandir(path) as entries:
                files = [entry for entry in entries if entry.is_file() and _may_be_graded(entry.name)]
                yield from ((entry.path, file_state(entry.path)) for entry in files)


def _may_be_graded(name: str) -> bool:
    return not (name.startswith(".") or name.endswith(LABELS))
