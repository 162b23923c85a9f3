"""Read a promptfoo config and the files that it names, as data."""

from __future__ import annotations

import glob
import os
import re
from typing import Any

from markscheme import limits
from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.documents import flatten_documents, parse_json_values
from markscheme.files.references import References, boundary_of
from markscheme.files.text import read_text
from markscheme.files.yaml_rows import parse_yaml
from markscheme.model.answer import Row

FILE = "file://"
DATA_ENDINGS = (".yaml", ".yml", ".json", ".jsonl")
_CODE = re.compile(r"\.([cm]?[jt]s|py|rb|go|sh|bash|exe|bat|cmd|ps1|pl)(:[\w.:]+)?\Z")
_TOP_KEYS = {"prompts", "providers", "targets", "tests", "defaultTest", "scenarios"}


class NotCarried(Exception):
    """A part of the config has no faithful form in a suite. The message says why."""


def is_config(path: str) -> bool:
    """Whether a file is a promptfoo config, and not answers."""
    if not os.path.isfile(path):
        return False
    if os.path.basename(path).lower().startswith("promptfooconfig"):
        return True
    if not path.lower().endswith((".yaml", ".yml", ".json")):
        return False
    try:
        documents = _read_documents(path)
    except MarkschemeError:
        return False
    return len(documents) == 1 and type(documents[0]) is dict and len(_TOP_KEYS & documents[0].keys()) > 1


def is_code(reference: str) -> bool:
    """Whether a reference names a program, or a function in one."""
    return reference.startswith(("exec:", "package:")) or bool(_CODE.search(reference))


def is_file_reference(value: Any) -> bool:
    """Whether a value is a `file://` path."""
    return type(value) is str and value.startswith(FILE)


def _read_documents(path: str) -> list[Any]:
    if path.lower().endswith((".json", ".jsonl")):
        return parse_json_values(read_text(path), path)
    return parse_yaml(read_text(path), path)


class Config:
    """A promptfoo config, with each `$ref` replaced by what it names."""

    def __init__(self, path: str) -> None:
        if is_code(path):
            raise user_error("this config is a program, which is never run", "save what it exports as YAML", path)
        self.path = path
        self.folder = os.path.dirname(os.path.abspath(path))
        self.notes: list[str] = []
        """What the suite does differently, apart from assertions that it lacks."""
        self._references = References([boundary_of(self.folder)])
        self._referred_values = 0
        self.top = self.mapping(self.data(path), "the config")

    def note(self, text: str) -> None:
        """Record a difference, once."""
        if text not in self.notes:
            self.notes.append(text)

    def locate(self, reference: str, folder: str = "") -> str:
        """The path that a reference names, from `folder` or else the config's. It must be inside the repository."""
        relative = reference.removeprefix(FILE).replace("\\", "/")
        path = os.path.normpath(os.path.join(folder or self.folder, relative))
        if "\0" in path or not self._references.admits(path):
            raise user_error(f"{reference!r} leads outside the repository", "copy the file in", self.path)
        return path

    def matches(self, reference: str, folder: str = "") -> list[str]:
        """The paths that a reference names. It may be a pattern, which must then match a file."""
        path = self.locate(reference, folder)
        if "*" not in reference:
            return [path]
        folder = folder or self.folder
        found = sorted(glob.glob(os.path.relpath(path, folder), root_dir=folder, recursive=True))
        if not found:
            raise user_error(f"no file matches {reference!r}", "paths start at the config's folder", self.path)
        return [self.locate(name, folder) for name in found]

    def data(self, path: str) -> Any:
        """The value in a YAML or JSON file. Several documents make a list."""
        document: Any = _read_documents(path)
        if len(document) == 1:
            document = document[0]
        return self._resolve(document, document, path, ())

    def loaded(self, value: Any) -> Any:
        """The content of the YAML or JSON files that a `file://` value names. Any other value is returned as it is."""
        if not (is_file_reference(value) and value.lower().endswith(DATA_ENDINGS)):
            return value
        contents = [self.data(path) for path in self.matches(value)]
        if len(contents) == 1:
            return contents[0]
        return flatten_documents(contents)

    def items(self, value: Any) -> list[Any]:
        """The items of a list that may be absent, a single item, or wholly or partly in other files."""
        if value is None:
            return []
        return flatten_documents([self.loaded(item) for item in flatten_documents([value])])

    def mapping(self, value: Any, what: str) -> Row:
        """A value that must be a mapping, or absent."""
        if value is None:
            return {}
        if type(value) is not dict:
            raise user_error(f"{what} is not a mapping: {value!r:.60}", "write it as `key: value` lines", self.path)
        return value

    def _resolve(self, value: Any, root: Any, path: str, open_refs: tuple[tuple[str, str], ...]) -> Any:
        """The value with each `$ref` replaced. One that names nothing stays, as it may belong to a JSON Schema."""
        self._referred_values += bool(open_refs)
        if self._referred_values > limits.MAX_ALIASED_VALUES or len(open_refs) > 20:
            raise user_error("the `$ref`s expand too far", "use fewer references inside references", path)
        if type(value) is list:
            return [self._resolve(item, root, path, open_refs) for item in value]
        if type(value) is not dict:
            return value
        own = {key: self._resolve(item, root, path, open_refs) for key, item in value.items()}
        reference = value.get("$ref")
        if type(reference) is not str or "://" in reference.removeprefix(FILE):
            return own
        file, _, pointer = reference.partition("#")
        if file:
            path = self.locate(file, os.path.dirname(os.path.abspath(path)))
            root = next(iter(_read_documents(path)), None)
        target = _follow(pointer, root)
        if target is None or (path, pointer) in open_refs or not (file or pointer):
            return own
        target = self._resolve(target, root, path, (*open_refs, (path, pointer)))
        del own["$ref"]
        if type(target) is dict:
            return target | own
        return target


def _follow(pointer: str, value: Any) -> Any:
    """What a JSON pointer names, or None."""
    for step in pointer.split("/")[1:]:
        if type(value) is list:
            value = {str(index): item for index, item in enumerate(value)}
        if type(value) is not dict:
            return None
        value = value.get(step.replace("~1", "/").replace("~0", "~"))
    return value
