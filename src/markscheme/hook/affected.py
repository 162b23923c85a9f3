"""Which suites a change touches. Loading every suite would be too slow, so this reads their files for paths.

It errs on the wide side: any string that could be a path counts as one.
"""

from __future__ import annotations

import os
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from markscheme.hook.trees import Tree, is_under
from markscheme.suite.layout import CHECKS, CONFIG, Layout, is_check_file, is_exam_data, suites_in, suites_with_data

_STRING_OR_COMMENT = re.compile(
    r"""#.*|"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
)
_REFERENCE = re.compile(r'"\$(?:ref|dynamicRef)"\s*:\s*"([^"#]+)')
_INCLUDE = re.compile(r"\{%[-+]?\s*(?:include|import|from|extends)\b(.*?)%\}", re.DOTALL)
_DATA = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".py", ".toml", ".lock")
_WILDCARD = re.compile(r"[*?[]")
_FUNCTION = re.compile(r"([^:]+?)\s*:\s*[\w.]+")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\b(?:[^(\n]*\([^)]*|.*)", re.MULTILINE)


class Listing:
    """A tree's files together with those that a change has deleted, sorted once for all suites."""

    def __init__(self, tree: Tree, changed: Collection[str] = ()) -> None:
        self.tree = tree
        self.names: set[str] = set()
        self.present: dict[str, list[str]] = defaultdict(list)
        self.gone: dict[str, list[str]] = defaultdict(list)
        self.paths = tree.files.union(changed)
        for path in self.paths:
            folder, _, name = path.rpartition("/")
            self.names.add(name)
            (self.present if path in tree.files else self.gone)[folder].append(name)
        for folder in list(self.present):
            above, _, name = folder.rpartition("/")
            if name == "answers":
                self.present[above].append("answers/")

    @cached_property
    def python_files(self) -> list[str]:
        return [path for path in self.paths if path.endswith(".py")]

    def suites(self) -> Iterator[Layout]:
        marks = (path for path in self.paths if path.lower().endswith((CHECKS, CONFIG)))
        for folder in sorted(set(map(posixpath.dirname, marks))):
            names = self.present[folder]
            if suites_in(folder, names):
                yield from suites_with_data(folder, names)
            # Deleting the last check file must not leave cases and answers that nothing grades.
            elif any(map(is_check_file, self.gone[folder])) and any(map(is_exam_data, names)):
                yield Layout(folder)


class SuiteFiles:
    """A suite, and the files and folders that its verdict rests on, present or not."""

    def __init__(self, listing: Listing, place: Layout) -> None:
        self.listing, self.tree, self.place = listing, listing.tree, place
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.patterns: list[str] = []
        self.runs_python = False
        names = listing.present[place.folder]
        for name in place.own_files([*names, *listing.gone[place.folder]], names):
            self._file(self._path(name))
        self._folder(self._path(place._replace(folder="").path("answers")))
        self._file(self._path(place._replace(folder="").path("ledger.jsonl")))
        self._read_config(self._path(place._replace(folder="").path(CONFIG)))
        # A submodule is one entry that stands for everything below it.
        self.files |= listing.paths.intersection(folder for path in self.files for folder in _ancestors(path))
        self._prefixes = tuple("" if folder == "." else f"{folder}/" for folder in self.folders)

    def layout_in(self, root: str) -> Layout:
        return self.place._replace(folder=os.path.normpath(os.path.join(root, self.place.folder)))

    def holds(self, path: str) -> bool:
        return (
            path in self.files
            or path in self.folders
            or path.startswith(self._prefixes)
            or any(fnmatchcase(path, pattern) for pattern in self.patterns)
        )

    @cached_property
    def needed(self) -> set[str]:
        """What a copy of the suite must hold."""
        # The configs beside it say which check files are not its own.
        beside = (self._path(name) for name in self.listing.present[self.place.folder] if name.endswith(CONFIG))
        needed = {*filter(self.holds, self.tree.files), *beside}
        if self.runs_python:  # it may open whatever lies near it
            needed.update(path for path in self.tree.files if is_under(path, self.place.folder or "."))
        return needed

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
            strings = set(_quoted(self.tree.text(path)))
            strings |= {text.partition("#")[0] for text in strings if "#" in text}  # a `$ref` may have a fragment
            return [text for text in strings if "/" in text or "\\" in text or text in self.listing.names]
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
        sources = self.listing.python_files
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


def touched_suites(tree: Tree, changed: Collection[str]) -> list[SuiteFiles]:
    listing = Listing(tree, changed)
    footprints = (SuiteFiles(listing, place) for place in listing.suites())
    return [footprint for footprint in footprints if any(map(footprint.holds, changed))]


def footprint_of(tree: Tree, place: Layout) -> SuiteFiles:
    return SuiteFiles(Listing(tree), place)


def _quoted(text: str) -> list[str]:
    return [token.strip(token[0]) for token in _STRING_OR_COMMENT.findall(text) if token[0] != "#"]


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
    while path := path.rpartition("/")[0]:
        yield path
