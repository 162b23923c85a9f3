"""Keep `--output` from overwriting a file that a suite or the command reads."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from markscheme.cli import flags
from markscheme.diagnostics import MarkschemeError
from markscheme.files.references import is_inside
from markscheme.suite.dependencies import Dependencies, FileTree, find_on_disk
from markscheme.suite.layout import Layout, check_files_at, suites_with_data


def is_an_input(path: str, arguments: Namespace) -> bool:
    """Whether the command or a nearby suite reads `path`, which must exist. The suite need not load."""
    options = vars(arguments)
    path = os.path.realpath(path)
    for named in filter(None, [*(options.get("answers") or ()), options.get("cases")]):
        if _is_same_file(path, named) or _is_same_file(os.path.dirname(path), named):
            return True
    checks = [file for named in options.get("checks") or () for file in check_files_at(os.path.abspath(named))]
    layouts = {*_find_layouts(arguments, path), *(Layout(os.path.dirname(file)) for file in checks)}
    return any(_is_dependency(path, find_on_disk(layout, checks)) for layout in layouts)


def _find_layouts(arguments: Namespace, path: str) -> Iterator[Layout]:
    """Yield the suites of this command, and any other suite that the file lies in."""
    with suppress(MarkschemeError):
        yield from (spec.layout for spec in flags.specs(arguments) if spec.layout)
    parent = os.path.dirname(path)
    for folder in (parent, os.path.dirname(parent)):
        yield from suites_with_data(folder, FileTree().names_in(folder))


def _is_dependency(path: str, dependencies: Dependencies) -> bool:
    if any(_is_same_file(path, file) for file in dependencies.files):
        return True
    folders = [os.path.realpath(folder) for folder in dependencies.folders if os.path.isdir(folder)]
    if containing := [folder for folder in folders if is_inside(path, folder)]:
        # A folder that holds the whole suite, as in `checks = ["."]`, also holds its reports.
        suite_folder = os.path.realpath(dependencies.layout.folder)
        return any(not is_inside(suite_folder, folder) for folder in containing)
    return dependencies.includes(path.replace(os.sep, "/"))


def _is_same_file(first: str, second: str) -> bool:
    try:
        return os.path.samefile(first, second)
    except (OSError, ValueError):
        return False
