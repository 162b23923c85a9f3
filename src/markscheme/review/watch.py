"""Notice that a file which a grading depends on has changed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import MarkschemeError
from markscheme.suite.configured import SuiteSpec
from markscheme.suite.dependencies import find_on_disk
from markscheme.suite.layout import LABELS, Layout, check_files_at
from markscheme.suite.loaded import LoadedSuite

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
        self._folder = layout.folder
        self._paths = {*dependencies.files, *dependencies.folders, *named}
        if dependencies.computes_databases or dependencies.patterns:
            self._paths.update(_data_files(spec))
        self._states = dict(self._read_states())

    def is_outdated(self) -> bool:
        """Whether any of the files has been changed, added or removed since."""
        return dict(self._read_states()) != self._states

    def _read_states(self) -> Iterator[tuple[str, FileState]]:
        # Of the other files in the suite's folder, it matters only that they come or go.
        yield from ((path, None) for path in _files_in(self._folder))
        for path in self._paths:
            files = _files_in(path) if os.path.isdir(path) else [path]
            yield from ((file, file_state(file)) for file in files)


def _data_files(spec: SuiteSpec) -> list[str]:
    """The databases that the cases name and the data of Python functions, which only a loaded suite knows."""
    try:
        suite = LoadedSuite(spec, heed_lock=False)
        return [*suite.case_databases, *suite.function_data, *suite.references.databases]
    except MarkschemeError:
        return []  # the grading reports it


def _files_in(folder: str) -> list[str]:
    """The paths of a folder's files, less the labels and the hidden files that editors make."""
    try:
        with os.scandir(folder) as entries:
            files = [entry for entry in entries if entry.is_file()]
    except OSError:
        return []
    return [file.path for file in files if not (file.name.startswith(".") or file.name.endswith(LABELS))]
