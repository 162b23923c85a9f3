"""Which suites a change touches. Loading every suite would be too slow, so this reads their files for paths.

It errs on the wide side: any string that could be a path counts as one.
"""

from __future__ import annotations

import os
import posixpath
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from markscheme.hook.trees import Tree, is_under
from markscheme.suite.layout import CHECKS, CONFIG, Layout, is_check_file, is_exam_data, suites_in, suites_with_data

_STRING_OR_COMMENT = re.compile(r"""#.*|(?s:("{3}|'{3})(.*?)\1)|(["'])((?:\\.|(?!\3)[^\\\n])*)\3""")
_REFERENCE = re.compile(r'"\$(?:ref|dynamicRef)"\s*:\s*"([^"#]+)')
_INCLUDE = re.compile(r"\{%[-+]?\s*(?:include|import|from|extends)\b(.*?)%\}", re.DOTALL)
_DATA = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".py", ".toml", ".lock")
_WILDCARD = re.compile(r"[*?[]")
_FUNCTION = re.compile(r"([^:]+?)\s*:\s*[\w.]+")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\b(?:[^(\n]*\([^)]*|.*)", re.MULTILINE)


class Footprint:
    """A suite, and the files and folders that its verdict rests on, present or not."""

    def __init__(self, tree: Tree, place: Layout, names: list[str], changed: Collection[str]) -> None:
        self.tree, self.place, self.changed = tree, place, changed
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.patterns: list[str] = []
        self.runs_python = False
        gone = [posixpath.basename(path) for path in changed if posixpath.dirname(path) == place.folder]
        for name in (*names, *gone):
            if place.owns(name, names) and not name.endswith("/"):
                self._file(self._path(name))
        self._folder(self._path(place._replace(folder="").path("answers")))
        self._read_config(self._path(place._replace(folder="").path(CONFIG)))

    def layout_in(self, root: str) -> Layout:
        return self.place._replace(folder=os.path.normpath(os.path.join(root, self.place.folder)))

    def holds(self, path: str) -> bool:
        return (
            path in self.files
            or any(is_under(path, folder) for folder in self.folders)
            or any(fnmatchcase(path, pattern) for pattern in self.patterns)
        )

    @cached_property
    def needed(self) -> set[str]:
        """What a copy of the suite must hold."""
        beside = (path for path in self.tree.files if posixpath.dirname(path) == self.place.folder)
        needed = {*filter(self.holds, self.tree.files), *(path for path in beside if path.endswith(CONFIG))}
        if self.runs_python:  # it may open whatever lies near it
            needed.update(path for path in self.tree.files if is_under(path, self.place.folder or "."))
        # A submodule is one entry that stands for everything below it.
        return needed | {folder for path in self.files for folder in _ancestors(path) if folder in self.tree.files}

    def _path(self, relative: str, folder: str | None = None) -> str:
        return posixpath.normpath(posixpath.join(self.place.folder if folder is None else folder, relative))

    def _file(self, path: str) -> None:
        if path in self.files:
            return
        self.files.add(path)
        for target in self._through_links(path):
            self._file(target)
        if path in self.tree.files or self.tree.links:
            for relative in self._named_in(path):
                self._file(self._path(relative.replace("\\", "/"), posixpath.dirname(path)))

    def _named_in(self, path: str) -> Iterable[str]:
        if path.lower().endswith(CHECKS):
            return {form for text in _quoted(self.tree.text(path)) for form in (text, text.partition("#")[0])}
        if path.endswith(".json"):
            return _REFERENCE.findall(self.tree.text(path))
        return () if path.endswith(_DATA) else _included(self.tree.text(path))

    def _folder(self, path: str) -> None:
        if path in self.folders:
            return
        self.folders.add(path)
        inside = [target for link, target in self.tree.links.items() if is_under(link, path)]
        for target in (*inside, *self._through_links(path)):
            self._folder(target)

    def _through_links(self, path: str) -> Iterator[str]:
        for link, target in self.tree.links.items():
            if is_under(path, link) and not is_under(target, link):
                self.files.add(link)
                yield posixpath.normpath(target + path[len(link) :])

    def _read_config(self, path: str) -> None:
        try:
            config = tomllib.loads(self.tree.text(path)) if path in self.tree.files else {}
        except (tomllib.TOMLDecodeError, RecursionError):
            return  # mending it will touch the suite
        for text in filter(None, _strings_in(config)):
            named = self._path(text.replace("\\", "/"))
            for file in (named, *map(self._path, _included(text))):
                self._file(file)
            self._folder(named)
            if _WILDCARD.search(text) and "\n" not in text:
                self.patterns.append(named.replace("**/", "*"))
            if found := _FUNCTION.fullmatch(text):
                self._python(found[1])
        for folder in map(self._path, _strings_in(config.get("checks"))):
            for file in self.tree.files:
                if file.endswith(CHECKS) and is_under(file, folder):
                    self._file(file)

    def _python(self, target: str) -> None:
        sources = [path for path in {*self.tree.files, *self.changed} if path.endswith(".py")]
        if target.endswith(".py"):
            found = [self._path(target)]
            root = posixpath.dirname(found[0])
        else:
            stem, root = "/" + target.replace(".", "/"), self.place.folder
            found = [path for path in sources if f"/{path}".endswith((f"{stem}.py", f"{stem}/__init__.py"))]
        near = [(path, _module_name(path)) for path in sources if is_under(path, root or ".")]
        for path in found:
            self.runs_python = True
            self._file(path)
            words = set(re.findall(r"\w+", " ".join([target, *_IMPORT.findall(self.tree.text(path))])))
            found += [other for other, name in near if name in words and other not in found]


def touched_suites(tree: Tree, changed: Collection[str]) -> list[Footprint]:
    footprints = (
        Footprint(tree, place, names, changed)
        for folder, names in sorted(_folders(tree, changed).items())
        for place in _suites_at(folder, names, changed)
    )
    return [footprint for footprint in footprints if any(map(footprint.holds, changed))]


def footprint_of(tree: Tree, place: Layout) -> Footprint:
    return Footprint(tree, place, _folders(tree, [posixpath.join(place.folder, CONFIG)])[place.folder], ())


def _folders(tree: Tree, changed: Collection[str]) -> dict[str, list[str]]:
    """The folders that may hold a suite, with the names in them."""
    marks = (path for path in (*tree.files, *changed) if path.lower().endswith((CHECKS, CONFIG)))
    folders: dict[str, set[str]] = {posixpath.dirname(path): set() for path in marks}
    for path in tree.files:
        folder, _, name = path.rpartition("/")
        above, _, subfolder = folder.rpartition("/")
        if folder in folders:
            folders[folder].add(name)
        if subfolder == "answers" and above in folders:
            folders[above].add("answers/")
    return {folder: sorted(names) for folder, names in folders.items()}


def _suites_at(folder: str, names: list[str], changed: Collection[str]) -> list[Layout]:
    if suites_in(folder, names):
        return suites_with_data(folder, names)
    # Deleting the last check file must not leave cases and answers that nothing grades.
    lost_checks = any(is_check_file(posixpath.basename(p)) for p in changed if posixpath.dirname(p) == folder)
    return [Layout(folder)] if lost_checks and any(map(is_exam_data, names)) else []


def _quoted(text: str) -> list[str]:
    return [long or short for _, long, _, short in _STRING_OR_COMMENT.findall(text)]


def _included(template: str) -> list[str]:
    return [path for tag in _INCLUDE.findall(template) for path in _quoted(tag)]


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _ancestors(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path).strip("/"):
        yield path
