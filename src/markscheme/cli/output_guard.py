"""Whether a file that `--output` names is one that a suite rests on.

It asks the hook's footprint, which reads a suite's files for paths, and so answers also for a suite that does not load.
"""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from markscheme.cli import flags
from markscheme.diagnostics import MarkschemeError
from markscheme.files.references import is_inside
from markscheme.hook.affected import Listing, SuiteFiles
from markscheme.hook.trees import Tree, relative_to
from markscheme.suite.layout import Layout, folders_below, suites_with_data
from markscheme.suite.loaded import check_files_at

_MAX_FOLDERS = 200


def is_an_input(path: str, arguments: Namespace) -> bool:
    """`path` exists."""
    given, real = vars(arguments), os.path.realpath(path)
    places = [*(given.get("answers") or ()), *filter(None, [given.get("cases")])]
    checks = [file for place in given.get("checks") or () for file in check_files_at(os.path.abspath(place))]
    if any(_is_same(real, place) or _is_same(os.path.dirname(real), place) for place in places):
        return True
    layouts = {*_layouts(arguments, real), *(Layout(os.path.dirname(file)) for file in checks)}
    return any(_rests_on(layout, checks, real) for layout in layouts)


def _layouts(arguments: Namespace, real: str) -> Iterator[Layout]:
    """The suites of this command, and any other that the file lies in."""
    with suppress(MarkschemeError):
        yield from (spec.layout for spec in flags.specs(arguments) if spec.layout)
    for folder in (os.path.dirname(real), os.path.dirname(os.path.dirname(real))):
        yield from suites_with_data(*next(folders_below(folder), (folder, [])))


class _Footprint(SuiteFiles):
    def __init__(self, tree: Tree, place: Layout, checks: Sequence[str]) -> None:
        super().__init__(Listing(tree), place)
        for path in checks:
            self._file(path)
        # An arm's command may be one string, with a script among its words.
        for words in [path.removeprefix(f"{place.folder}/") for path in self.files if " " in path]:
            self.files.update(map(self._path, words.split()))


def _rests_on(layout: Layout, checks: Sequence[str], real: str) -> bool:
    root = os.path.splitdrive(real)[0] + os.sep
    footprint = _footprint(root, layout, checks, real)
    if any(_is_same(real, os.path.join(root, file)) for file in footprint.files):
        return True
    # A folder that holds the whole suite, as in `checks = ["."]`, also holds its reports.
    folders = (os.path.realpath(os.path.join(root, folder)) for folder in footprint.folders)
    if holding := [folder for folder in folders if is_inside(real, folder)]:
        return any(not is_inside(os.path.realpath(layout.folder), folder) for folder in holding)
    return footprint.holds(relative_to(root, real))


def _footprint(root: str, layout: Layout, checks: Sequence[str], real: str) -> SuiteFiles:
    """The tree starts as the suite's folder and takes in what is named, so that no repository is walked."""
    below = islice(folders_below(layout.folder), _MAX_FOLDERS)
    known = {
        real,
        *checks,
        *(os.path.join(folder, name) for folder, names in below for name in names if name[-1] != "/"),
    }
    place = layout._replace(folder=relative_to(root, layout.folder))
    while True:
        tree = Tree(root, (relative_to(root, file) for file in known if os.path.isfile(file)))
        footprint = _Footprint(tree, place, [relative_to(root, file) for file in checks])
        folders = {*map(os.path.dirname, footprint.files), *footprint.folders}
        near = {file for folder in folders for file in _files_in(os.path.join(root, folder))}
        if near <= known:
            return footprint
        known |= near


def _files_in(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except (OSError, ValueError):
        return []


def _is_same(a: str, b: str) -> bool:
    try:
        return os.path.samefile(a, b)
    except (OSError, ValueError):
        return False
