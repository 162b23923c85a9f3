"""Files that were meant as a suite's checks, and that nothing loads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from markscheme.diagnostics import Diagnostic, display_path
from markscheme.suite.layout import CHECKS, CONFIG, folders_below, is_check_file, is_searched, suites_with_data

if TYPE_CHECKING:
    from markscheme.suite.loaded import LoadedSuite

_ADDED_BY_EDITORS = (".txt", ".text", ".rtf", ".doc", ".docx")
_LETTERS = frozenset("checks")
_MAX_FOLDERS = 40  # a suite may lie at the top of a large repository
_MAX_SEARCHED = 2000
_QUOTED = r"""(?m)^\s*#.*|["']([^"'\n]+)["']"""


def unloaded_files(suite: LoadedSuite) -> list[Diagnostic]:
    """A warning for each. It lists a few folders, and opens a file only when there is a suspect."""
    loaded = {os.path.realpath(path) for path in (*suite.check_files, *suite.references.named)}
    warnings, suspects = [], []
    for folder, names in _folders(suite):
        for name in names:
            if is_check_file(name) and not suite.spec.checks and _is_unowned(suite, folder, name, names):
                suspects.append(os.path.join(folder, name))
            elif (meant := _meant(name)) and meant not in names:
                path, message = os.path.join(folder, name), f"this file is not loaded, as it does not end in {CHECKS}"
                warnings += [Diagnostic(message, f"rename it {meant}", path)] * (os.path.realpath(path) not in loaded)
    suspects = [path for path in suspects if os.path.realpath(path) not in loaded]
    message = "no suite loads this file, so its checks do not run"
    return warnings + [Diagnostic(message, _advice(suite, path), path) for path in _unnamed(suite, suspects)]


def _folders(suite: LoadedSuite) -> Iterator[tuple[str, list[str]]]:
    """The suite's folders and those below, nearest first, less its store and other suites."""
    own = suite.spec.checks or ([suite.layout.folder] if suite.layout else [])
    pending = [os.path.abspath(path) for path in own if os.path.isdir(path)]
    tops = len(pending)
    for at, folder in enumerate(islice(pending, _MAX_FOLDERS)):
        try:
            with os.scandir(folder) as entries:
                names = sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries)
        except OSError:
            continue
        if at < tops or not ("pyvenv.cfg" in names or suites_with_data(folder, names)):
            yield folder, names
            below = (name[:-1] for name in names if name.endswith("/") and not name.endswith("answers/"))
            pending += (os.path.join(folder, name) for name in below if is_searched(name))


def _meant(name: str) -> str | None:
    """The name of the check file that a near miss stands for. A backup, such as `.checks.bak`, is none."""
    stem, ending = os.path.splitext(name.rstrip(" ."))
    if name.startswith(".") or is_check_file(name):
        return None
    if ending.lower() in _ADDED_BY_EDITORS:
        stem, ending = os.path.splitext(stem)
    letters = set(ending[1:].lower())
    return stem + CHECKS if len(letters) >= len(_LETTERS) - 1 and letters <= _LETTERS else None


def _is_unowned(suite: LoadedSuite, folder: str, name: str, names: list[str]) -> bool:
    """Whether it is the business of no other suite in the suite's folder."""
    if not suite.layout or folder != suite.layout.folder:
        return True
    others = (other for other in suites_with_data(folder, names) if other != suite.layout)
    return not any(any(other.own_files([name], names)) for other in others)


def _unnamed(suite: LoadedSuite, suspects: list[str]) -> list[str]:
    """Less the libraries: those that a check file or a config names, also another suite's or a later date's."""
    tops = [suite.layout.folder, suite.references.boundaries[0]] if suite.layout and suspects else []
    for folder, names in islice(chain.from_iterable(map(folders_below, tops)), _MAX_SEARCHED):
        for name in names:
            if suspects and (is_check_file(name) or name.endswith(CONFIG)):
                named = _paths_in(os.path.join(folder, name))
                suspects = [path for path in suspects if not _is_among(path, named, name.endswith(CONFIG))]
        if not suspects:
            break
    return suspects


def _is_among(path: str, named: set[str], or_its_folder: bool) -> bool:
    real = os.path.realpath(path)
    return real in named or (or_its_folder and os.path.dirname(real) in named)


def _paths_in(file: str) -> set[str]:
    if not os.path.isfile(file):
        return set()
    try:
        with open(file, encoding="utf-8", errors="replace") as text:
            source = text.read()
    except OSError:
        return set()
    if file.endswith(CONFIG):
        source = "".join(re.findall(r"(?m)^\s*checks\s*=\s*\[[^]]*", source))
    quoted = (path for path in re.findall(_QUOTED, source) if path and "\0" not in path)
    wanted = quoted if file.endswith(CONFIG) else (path for path in quoted if path.lower().endswith(CHECKS))
    return {os.path.realpath(os.path.join(os.path.dirname(file), path)) for path in wanted}


def _advice(suite: LoadedSuite, path: str) -> str:
    assert suite.layout
    layout, name = suite.layout, os.path.basename(path)
    relative = os.path.relpath(path, layout.folder).replace(os.sep, "/")
    if suite.config and suite.config.checks:
        return f'add "{relative}" to `checks` in {display_path(layout.path(CONFIG))}'
    home = display_path(layout.path(name.removeprefix(f"{layout.name}.")))
    return f'move it to {home}, or write `use "{relative}"` in a dated file'
