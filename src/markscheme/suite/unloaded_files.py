"""Find the files that were meant as a suite's checks, and that nothing loads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from markscheme.diagnostics import Diagnostic, display_path
from markscheme.suite.configured import ConfiguredSuite
from markscheme.suite.layout import CHECKS, CONFIG, Layout, folders_below, is_check_file, is_searched, suites_with_data

_ADDED_BY_EDITORS = (".txt", ".text", ".rtf", ".doc", ".docx")
_LETTERS = frozenset("checks")
# A suite may lie at the top of a large repository.
_MAX_FOLDERS_LISTED = 40
_MAX_FOLDERS_SEARCHED = 2000


def find_unloaded_files(suite: ConfiguredSuite, loaded: Iterable[str]) -> list[Diagnostic]:
    """Return a warning for each check file that is misnamed or misplaced, and so is not among `loaded`.

    This lists a few folders, and opens files only when it has found such a file.
    """
    loaded = set(map(os.path.realpath, loaded))
    warnings, misplaced = [], []
    for folder, names in _list_folders(suite):
        for name in names:
            path = os.path.join(folder, name)
            if is_check_file(name):
                if not suite.spec.checks and not _belongs_to_another_suite(suite.layout, folder, name, names):
                    misplaced.append(path)
                continue
            intended = _intended_name(name)
            if intended and intended not in names and os.path.realpath(path) not in loaded:
                message = f"this file is not loaded, as it does not end in {CHECKS}"
                warnings.append(Diagnostic(message, f"rename it {intended}", path))
    misplaced = [path for path in misplaced if os.path.realpath(path) not in loaded]
    for path in _without_libraries(suite, misplaced):
        message = "no suite loads this file, so its checks do not run"
        warnings.append(Diagnostic(message, _how_to_load(suite, path), path))
    return warnings


def _list_folders(suite: ConfiguredSuite) -> Iterator[tuple[str, list[str]]]:
    """Yield the suite's folders and those below, nearest first, leaving out its store and other suites."""
    own = list(suite.spec.checks)
    if not own and suite.layout:
        own = [suite.layout.folder]
    pending = [os.path.abspath(path) for path in own if os.path.isdir(path)]
    own_count = len(pending)
    for index, folder in enumerate(islice(pending, _MAX_FOLDERS_LISTED)):
        try:
            with os.scandir(folder) as entries:
                names = sorted(f"{item.name}/" if item.is_dir(follow_symlinks=False) else item.name for item in entries)
        except OSError:
            continue
        if index >= own_count and ("pyvenv.cfg" in names or suites_with_data(folder, names)):
            continue
        yield folder, names
        subfolders = (name.removesuffix("/") for name in names if name.endswith("/") and not name.endswith("answers/"))
        pending += (os.path.join(folder, name) for name in subfolders if is_searched(name))


def _intended_name(name: str) -> str | None:
    """Return the check file's name that `name` misspells, if any. A backup, such as `.checks.bak`, is no mistake."""
    if name.startswith("."):
        return None
    stem, ending = os.path.splitext(name.rstrip(" ."))
    if ending.lower() in _ADDED_BY_EDITORS:
        stem, ending = os.path.splitext(stem)
    letters = set(ending[1:].lower())
    if letters <= _LETTERS and len(letters) >= len(_LETTERS) - 1:
        return stem + CHECKS
    return None


def _belongs_to_another_suite(layout: Layout | None, folder: str, name: str, names: list[str]) -> bool:
    if not layout or folder != layout.folder:
        return False
    others = (other for other in suites_with_data(folder, names) if other != layout)
    return any(any(other.own_files([name], names)) for other in others)


def _without_libraries(suite: ConfiguredSuite, paths: list[str]) -> list[str]:
    """Drop the files that any check file or config names, be it another suite's or one of a later date."""
    if not (suite.layout and paths):
        return paths
    tops = [suite.layout.folder, suite.references.boundaries[0]]
    for folder, names in islice(chain.from_iterable(map(folders_below, tops)), _MAX_FOLDERS_SEARCHED):
        for name in names:
            if is_check_file(name) or name.endswith(CONFIG):
                named = _check_files_named_by(os.path.join(folder, name))
                paths = [path for path in paths if not _is_among(os.path.realpath(path), named)]
            if not paths:
                return []
    return paths


def _is_among(path: str, named: set[str]) -> bool:
    return path in named or os.path.dirname(path) in named


def _check_files_named_by(file: str) -> set[str]:
    """Return the real paths of the check files that a check file uses, or the files and folders that a config lists."""
    from markscheme.suite.dependencies import FileTree, join, paths_in_check_file, read_config_leniently
    from markscheme.suite.plain import strings_in

    named = []
    if file.endswith(CONFIG):
        named = list(strings_in(read_config_leniently(FileTree(), file).get("checks")))
    elif CHECKS in (text := FileTree().read_text(file)).lower():
        named = [path for path in paths_in_check_file(text) if path.lower().endswith(CHECKS)]
    return {os.path.realpath(join(os.path.dirname(file), path)) for path in named if path and "\0" not in path}


def _how_to_load(suite: ConfiguredSuite, path: str) -> str:
    assert suite.layout
    layout = suite.layout
    relative = os.path.relpath(path, layout.folder).replace(os.sep, "/")
    if suite.config and suite.config.checks:
        return f'add "{relative}" to `checks` in {display_path(layout.path(CONFIG))}'
    destination = layout.path(os.path.basename(path).removeprefix(f"{layout.name}."))
    return f'move it to {display_path(destination)}, or write `use "{relative}"` in a dated file'
