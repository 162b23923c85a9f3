"""The one list of the files that a suite depends on.

The list comes from the config and from the syntax trees of check files, schemas, prompts and Python files. The suite
is not loaded and none of its code runs, so this also works for a broken suite, a git index or an old commit.

The list may hold too much, and never too little: any string value that could be a path counts as one, whether or not
the file exists.
"""

from __future__ import annotations

import json
import os
import posixpath
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

from markscheme.diagnostics import Source
from markscheme.files.references import DATABASE_ENDINGS, is_database_name
from markscheme.suite.layout import CHECKS, CONFIG, Layout, is_check_file
from markscheme.suite.plain import strings_in
from markscheme.syntax import nodes as n
from markscheme.syntax.lexer import tokenize
from markscheme.syntax.parser import parse_leniently

LINK_MODE = "120000"
"""Git's mode for a symbolic link."""

_DATA_ENDINGS = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".py", ".toml", ".lock", *DATABASE_ENDINGS)
_PACKED_ENDINGS = (".xlsx", ".parquet", ".gz")
_COMPUTED_DATABASE = r"""std/sql|\bsql\s*\((?!\s*(?:"[^"]*"|'[^']*')\s*,)"""
_SCHEMA_REFERENCES = ("$ref", "$dynamicRef")
_INCLUDE_TAGS = ("include", "import", "extends")


class FileTree:
    """Read access to the files below `root`, by paths with forward slashes. With no root, paths are absolute.

    This class reads the disk on demand. Subclasses read a git index or a commit.
    """

    def __init__(self, root: str = "") -> None:
        self.root = root
        self.links: Mapping[str, str] = {}
        """The target of each symbolic link that reading a file does not follow by itself."""

    def names_in(self, folder: str) -> list[str]:
        """Return the names in a folder. A subfolder's name ends in a slash."""
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                return [f"{entry.name}/" if entry.is_dir() else entry.name for entry in entries]
        except (OSError, ValueError):
            return []

    def is_file(self, path: str) -> bool:
        """Whether `path` is a regular file."""
        return os.path.isfile(os.path.join(self.root, path))

    def read_bytes(self, path: str) -> bytes:
        """Return a file's content, or nothing if it cannot be read. Loading the suite reports why."""
        if not FileTree.is_file(self, path):
            return b""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                return file.read()
        except OSError:
            return b""

    def read_text(self, path: str) -> str:
        """Return a file's text, decoded well enough to find paths in it."""
        content = self.read_bytes(path)
        return content.decode(json.detect_encoding(content), "replace")

    def find_by_ending(self, endings: tuple[str, ...]) -> list[str]:
        """Return the Python files whose paths have one of these endings. The disk is too large to search."""
        return []


class ListedTree(FileTree):
    """A tree whose files are all known in advance, as git lists them."""

    def __init__(self, root: str, files: Iterable[str]) -> None:
        super().__init__(root)
        self.files = set(files)
        self._names: dict[str, list[str]] = {}
        for path in self.files:
            folder, _, name = path.rpartition("/")
            self._names.setdefault(folder, []).append(name)
        for folder in list(self._names):
            parent, _, name = folder.rpartition("/")
            if name:
                self._names.setdefault(parent, []).append(f"{name}/")

    def names_in(self, folder: str) -> list[str]:
        """Return the files in a folder, and the subfolders that hold a file. A subfolder's name ends in a slash."""
        folder = self.links.get(folder, folder)
        return self._names.get("" if folder == "." else folder, [])

    def is_file(self, path: str) -> bool:
        """Whether `path` is listed."""
        return path in self.files

    def find_by_ending(self, endings: tuple[str, ...]) -> list[str]:
        """Return the Python files whose paths, with a slash in front, have one of these endings."""
        return [path for path in self._python_files if f"/{path}".endswith(endings)]

    @cached_property
    def _python_files(self) -> list[str]:
        return [path for path in self.files if path.endswith(".py")]


class Dependencies:
    """The files, folders and patterns that a suite's verdict depends on, whether or not they exist.

    `checks` are check files named on the command line. `deleted` are names that have just left the suite's folder.
    The files in `skip` are listed but not parsed, which saves time when the caller knows they do not matter.
    """

    def __init__(
        self,
        tree: FileTree,
        layout: Layout,
        checks: Iterable[str] = (),
        deleted: Iterable[str] = (),
        skip: Collection[str] = (),
    ) -> None:
        self.tree = tree
        self.layout = layout
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.patterns: list[str] = []
        self.runs_python = False
        self._skip = skip

        names = tree.names_in(layout.folder)
        own_files = [self._resolve(name) for name in layout.own_files([*names, *deleted], names)]
        config = read_config_leniently(tree, self._own_path(CONFIG))
        self._add_criteria([*checks, *filter(_has_checks_ending, own_files)], config)
        self.criteria_files = set(self.files)
        """The part of `files` that it takes to compile the checks."""

        for path in (*own_files, self._own_path("ledger.jsonl")):
            self._add_file(path)
        self._add_folder(self._own_path("answers"))
        for value in strings_in(config):
            self._add_config_value(value)
        self._cases_files = [path for path in own_files if "cases" in posixpath.basename(path)]
        self._cases_files += map(self._resolve, strings_in(config.get("cases")))
        self._folder_prefixes = tuple("" if folder == "." else f"{folder}/" for folder in self.folders)

    def includes(self, path: str) -> bool:
        """Whether the suite depends on `path`."""
        return (
            path in self.files
            or path in self.folders
            or path.startswith(self._folder_prefixes)
            or any(fnmatchcase(path, pattern) for pattern in self.patterns)
            or (is_database_name(path) and self._case_may_name(path))
        )

    def _case_may_name(self, database: str) -> bool:
        """Whether `sql` may be given this file by a case, whole or as part of a path that a check builds."""
        if not self.computes_databases:
            return False
        parents = (folder for folder in self.criteria_files if is_under(database, folder))
        if is_under(database, self.layout.folder or ".") or any(parents):
            return True
        stem = posixpath.splitext(posixpath.basename(database))[0]
        if not (self._cases_files and stem.isascii()):
            return True  # the answers are their own cases, or the name may be written with escapes
        return any(path.endswith(_PACKED_ENDINGS) for path in self._cases_files) or stem in self._cases_text

    @cached_property
    def computes_databases(self) -> bool:
        """Whether a check may call `sql` with anything but a path that is written out."""
        texts = map(self.tree.read_text, filter(_has_checks_ending, self.criteria_files))
        return any(re.search(_COMPUTED_DATABASE, text) for text in texts)

    @cached_property
    def _cases_text(self) -> str:
        return "\n".join(map(self.tree.read_text, self._cases_files))

    def _resolve(self, relative: str) -> str:
        return join(self.layout.folder, relative)

    def _own_path(self, name: str) -> str:
        return self._resolve(os.path.basename(self.layout.path(name)))

    def _add_criteria(self, check_files: list[str], config: dict[str, Any]) -> None:
        for path in map(self._resolve, strings_in(config.get("checks"))):
            if _has_checks_ending(path):
                check_files.append(path)
            check_files += [join(path, name) for name in self.tree.names_in(path) if is_check_file(name)]
        for path in check_files:
            self._add_file(path)
        for reference in strings_in(config.get("functions")):
            self._add_function(reference)

    def _add_config_value(self, value: str) -> None:
        """Add whatever a string in the config may be: a path, a pattern, a template, a command or a function."""
        if not value:
            return
        path = self._resolve(value)
        self._add_file(path)
        self._add_folder(path)
        for included in paths_in_template(value):
            self._add_file(self._resolve(included))
        if "\n" in value:
            return
        if any(wildcard in value for wildcard in "*?["):
            self.patterns.append(path.replace("**/", "*"))
        if " " in value:
            self.files.update(map(self._resolve, value.split()))
        self._add_function(value)

    def _add_file(self, first: str) -> None:
        pending = [first]
        while pending:
            path = pending.pop()
            if path in self.files:
                continue
            self.files.add(path)
            pending += self._follow_links(path)
            pending += [join(posixpath.dirname(path), named) for named in self._paths_in(path)]

    def _paths_in(self, path: str) -> Iterable[str]:
        if path in self._skip or path.endswith(_DATA_ENDINGS):
            return ()
        if not (self.tree.is_file(path) or self.tree.links):
            return ()
        text = self.tree.read_text(path)
        if _has_checks_ending(path):
            return paths_in_check_file(text)
        return [*paths_in_schema(text), *paths_in_template(text)]

    def _add_folder(self, path: str) -> None:
        if path in self.folders:
            return
        self.folders.add(path)
        linked_from_inside = [target for link, target in self.tree.links.items() if is_under(link, path)]
        for target in (*linked_from_inside, *self._follow_links(path)):
            self._add_folder(target)

    def _follow_links(self, path: str) -> Iterator[str]:
        """Yield where `path` leads if it goes through a symbolic link, and add that link."""
        for link, target in self.tree.links.items():
            if is_under(path, link) and not is_under(target, link):
                self.files.add(link)
                yield posixpath.normpath(target + path[len(link) :])

    def _add_function(self, reference: str) -> None:
        """Add the source of a `module:function` or `file.py:function`, if that is what `reference` is."""
        target, _, name = (part.strip() for part in reference.rpartition(":"))
        if not target or not name.replace(".", "_").isidentifier():
            return
        if target.endswith(".py"):
            file = self._resolve(target)
            self._add_python([file], posixpath.dirname(file))
            return
        stem = target.replace(".", "/")
        endings = (f"/{stem}.py", f"/{stem}/__init__.py")
        beside = [self._resolve(ending.lstrip("/")) for ending in endings]
        # The module may also be installed from another folder of the repository.
        self._add_python([*beside, *self.tree.find_by_ending(endings)], self.layout.folder)

    def _add_python(self, files: list[str], root: str) -> None:
        """Add Python files, and each module below `root` that they may import."""
        for file in files:  # grows as imports are found
            self._add_file(file)
            if not self.tree.is_file(file):
                continue
            from markscheme.suite.user_code import imported_modules

            self.runs_python = True
            for module in imported_modules(self.tree.read_bytes(file), file, root or "."):
                candidates = (join("", f"{module}.py"), join("", f"{module}/__init__.py"))
                files += [candidate for candidate in candidates if candidate not in files]


def find_on_disk(layout: Layout, checks: Iterable[str] = ()) -> Dependencies:
    """Return the dependencies of a suite as it is on disk, by their absolute paths."""
    layout = layout._replace(folder=join("", os.path.abspath(layout.folder)))
    return Dependencies(FileTree(), layout, [join("", os.path.abspath(path)) for path in checks])


@lru_cache(maxsize=256)  # suites often share a file
def paths_in_check_file(text: str) -> frozenset[str]:
    """Return the strings in a check file that may be paths: each `use`, and each string in an expression."""
    tree, errors = parse_leniently(Source("", text))
    strings = set()
    for statement in tree.statements:
        for node in statement.walk():
            if isinstance(node, n.Use):
                strings.add(node.target)
            elif isinstance(node, n.Literal) and isinstance(node.value, str):
                strings.add(node.value)
    if errors:
        # A statement that does not parse has no tree, so take the quoted tokens.
        tokens = (text[token.start : token.end] for token in tokenize(text))
        strings.update(token.strip("\"'") for token in tokens if token.startswith(("'", '"')))
    strings |= {string.partition("#")[0] for string in strings}  # a `$ref` may have a fragment
    return frozenset(string for string in strings if string and "\0" not in string)


def paths_in_schema(text: str) -> list[str]:
    """Return the files that a JSON Schema refers to."""
    if not has_schema_references(text):
        return []
    references: list[str] = []
    ids: list[str] = []

    def collect(members: list[tuple[str, Any]]) -> None:
        for key, value in members:
            if key in _SCHEMA_REFERENCES and isinstance(value, str):
                references.append(value)
            elif key == "$id" and isinstance(value, str):
                ids.append(value)

    paths = []
    with suppress(ValueError, RecursionError):  # the references before a mistake are kept
        json.loads(text, object_pairs_hook=collect)
    for reference in references:
        with suppress(ValueError):
            path = urlsplit(reference).path
            if not path.startswith("/"):
                paths.append(path)
                continue
            # A full address names a file by its place beside the schema's own address.
            for address in ids or [reference]:
                paths.append(posixpath.relpath(path, join("/", posixpath.dirname(urlsplit(address).path))))
    return [path for path in map(unquote, paths) if path and "\0" not in path]


def has_schema_references(text: str) -> bool:
    """Whether the text may be a JSON Schema that refers to another."""
    return any(key in text for key in _SCHEMA_REFERENCES)


def paths_in_template(text: str) -> Iterable[str]:
    """Return the files that a prompt includes. Jinja is slow to import, so most prompts are ruled out first."""
    if "{%" not in text or not any(tag in text for tag in _INCLUDE_TAGS):
        return ()
    from markscheme.suite.templates import strings_in_tags

    return strings_in_tags(text)


def read_config_leniently(tree: FileTree, path: str) -> dict[str, Any]:
    """Return a config's values without validating them. A missing or broken config has none."""
    if not tree.is_file(path):
        return {}
    try:
        return tomllib.loads(tree.read_text(path))
    except (ValueError, RecursionError):
        return {}


def join(folder: str, relative: str) -> str:
    """Join and normalise a path, with forward slashes."""
    return posixpath.normpath(posixpath.join(folder, relative.replace("\\", "/")))


def is_under(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both have forward slashes."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def _has_checks_ending(path: str) -> bool:
    return path.lower().endswith(CHECKS)
