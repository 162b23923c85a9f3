"""Find the suites that a change affects, without loading any of them."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from urllib.parse import unquote

from markscheme.files.references import is_database_name
from markscheme.hook.trees import WorkTree
from markscheme.suite.dependencies import Dependencies, has_schema_references, is_under
from markscheme.suite.layout import (
    CHECKS,
    CONFIG,
    LABELS,
    Layout,
    is_case_data,
    is_check_file,
    suites_in,
    suites_with_data,
)

# With more changed names than this, parsing every check file is quicker than searching for each name.
_MAX_NAMES_SEARCHED = 500


class SuiteFiles(Dependencies):
    """A suite's dependencies in one view of a repository."""

    tree: WorkTree

    def layout_in(self, root: str) -> Layout:
        """Return the suite's layout in a copy of the repository at `root`."""
        return self.layout._replace(folder=os.path.normpath(os.path.join(root, self.layout.folder)))

    def includes(self, path: str) -> bool:
        """Whether the suite depends on `path`, which may be a submodule that holds one of its files."""
        if path == self._own_path(LABELS) and path not in self.files:
            return False  # a label changes no verdict, so a failing suite's labels can be committed
        return super().includes(path) or path in self._parent_folders

    def files_to_copy(self) -> set[str]:
        """Return the files that a working copy of the suite must hold."""
        folder = self.layout.folder
        files = set(filter(self.includes, self.tree.files))
        # The configs beside it say which check files are not its own.
        files.update(posixpath.join(folder, name) for name in self.tree.names_in(folder) if name.endswith(CONFIG))
        if self.runs_python:  # which may open whatever lies near it
            files.update(path for path in self.tree.files if is_under(path, folder or "."))
        return files

    @cached_property
    def _parent_folders(self) -> set[str]:
        folders = set()
        for path in self.files:
            while path := path.rpartition("/")[0]:
                folders.add(path)
        return folders


def find_affected_suites(tree: WorkTree, changed: Collection[str]) -> list[SuiteFiles]:
    """Return the suites that depend on any of the `changed` paths, which include deleted ones."""
    deleted = defaultdict(list)
    for path in set(changed) - tree.files:
        folder, name = posixpath.split(path)
        deleted[folder].append(name)
    unrelated = _find_unrelated_files(tree, changed)
    affected = []
    for layout in _find_layouts(tree, changed, deleted):
        relevant_part = SuiteFiles(tree, layout, deleted=deleted[layout.folder], skip=unrelated)
        if any(map(relevant_part.includes, changed)):
            affected.append(SuiteFiles(tree, layout, deleted=deleted[layout.folder]))
    return affected


def _find_layouts(tree: WorkTree, changed: Collection[str], deleted: dict[str, list[str]]) -> Iterator[Layout]:
    markers = (path for path in tree.files.union(changed) if path.lower().endswith((CHECKS, CONFIG)))
    for folder in sorted(set(map(posixpath.dirname, markers))):
        names = tree.names_in(folder)
        if suites_in(folder, names):
            yield from suites_with_data(folder, names)
        # Deleting the last check file must not leave cases and answers that nothing grades.
        elif any(map(is_check_file, deleted[folder])) and any(map(is_case_data, names)):
            yield Layout(folder)


def _find_unrelated_files(tree: WorkTree, changed: Collection[str]) -> set[str]:
    """Return the check files and schemas that cannot lead to a changed file, and so need not be parsed.

    To lead to one, a file must spell out its name, or the name of a file that leads to it.
    """
    names = {posixpath.basename(path) for path in (*changed, *tree.links)}
    # A case may name a database, which no check file then spells out.
    if len(names) > _MAX_NAMES_SEARCHED or any(map(is_database_name, changed)):
        return set()
    unrelated = {path: tree.read_text(path) for path in tree.files if path.lower().endswith(CHECKS)}
    if any(name.endswith(".json") for name in names) or not tree.submodules.isdisjoint(changed):
        for path in tree.files:
            if path.endswith(".json") and has_schema_references(text := tree.read_text(path)):
                unrelated[path] = unquote(text)
    names.add("\\u")  # a name may be written with escapes
    while names:
        related = [path for path, text in unrelated.items() if any(name in text for name in names)]
        for path in related:
            del unrelated[path]
        names = set(map(posixpath.basename, related))
    return set(unrelated)
