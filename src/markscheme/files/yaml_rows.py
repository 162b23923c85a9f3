"""Read YAML as JSON data.

Only what JSON would call a number, a boolean or null is one, so `no` and `007` stay text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from markscheme import limits
from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.files.documents import find_conflict, flatten_documents
from markscheme.files.jsonl import Batch, as_row
from markscheme.model.json_text import loads

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,600})(\.[0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_QUOTE_HINT = 'check the indentation, and put text that holds ": " or " #" in quotes'
_HINTS_BY_CAUSE = {"\t": "indent with spaces, not tabs", "```": "remove the code fence"}


def parse_yaml(text: str, path: str) -> list[Any]:
    """The documents in a YAML text, without the empty ones."""
    return _parse(text, path)[0]


def read_yaml(text: str, path: str) -> Batch:
    """The rows of all the documents in a YAML text."""
    documents, lines_by_id = _parse(text, path)
    items = flatten_documents(documents)
    lines = [lines_by_id.get(id(item), 0) for item in items]
    return Batch([as_row(item, path, line) for item, line in zip(items, lines, strict=True)], lines)


def _parse(text: str, path: str) -> tuple[list[Any], dict[int, int]]:
    """The documents, and the line of each container by its `id`."""
    builder = _Builder(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), path)
    try:
        documents = list(builder.documents())
    except yaml.YAMLError as error:
        raise MarkschemeError(find_conflict(text, path) or _syntax_error(error, text, path)) from None
    return [document for document in documents if document is not None], builder.lines


def _syntax_error(error: yaml.YAMLError, text: str, path: str) -> Diagnostic:
    message = f"this is not valid YAML: {getattr(error, 'problem', None) or str(error).splitlines()[0]}"
    if ":\xa0" in text:
        line = text.count("\n", 0, text.index(":\xa0")) + 1
        return Diagnostic(message, "a no-break space follows a colon on this line; type a plain one", path, line)
    if mark := getattr(error, "problem_mark", None):
        excerpt = "".join(text.split("\n")[mark.line : mark.line + 1])
        hint = next((hint for cause, hint in _HINTS_BY_CAUSE.items() if cause in excerpt), _QUOTE_HINT)
        return Diagnostic(message, hint, path, mark.line + 1, mark.column + 1, excerpt)
    return Diagnostic(message, _QUOTE_HINT, path)


class _Anchor(NamedTuple):
    """An anchored value, with the size and depth that each alias of it adds."""

    value: Any
    size: int
    depth: int


class _Builder:
    """Builds values from the parser's events, so that depth and aliases are counted before they cost anything."""

    def __init__(self, events: Iterator[Any], path: str) -> None:
        self.events, self.path = events, path
        self.lines: dict[int, int] = {}
        """The line of each mapping, by the `id()` of its dict."""
        self.anchors: dict[str, _Anchor] = {}
        self.size = self.aliased_size = self.deepest = 0

    def documents(self) -> Iterator[Any]:
        """The value of each document."""
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                yield self._value(event, 0)

    def _value(self, event: Any, depth: int, is_id: bool = False) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in (None, "!", *_TAGS):
            raise self._error(event, f"the tag {event.tag} is not read", "remove it, or put the value in quotes")
        size_before, deepest_before = self.size, self.deepest
        self.deepest = 0
        self._record_depth(event, depth)
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value) // 100
            value = _scalar(event, is_id)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._members()]
        else:
            value = self._mapping(depth + 1)
            self.lines[id(value)] = event.start_mark.line + 1
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(value, self.size - size_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "this key is not plain text", "put text that starts with { or [ in quotes")
            if key.value in own:
                raise self._error(key, f"`{key.value}` is given twice", "start each row with a dash, or remove one")
            value = self._value(next(self.events), depth, is_id=key.value == "id")
            sources = flatten_documents([value])
            if key.value == "<<" and all(type(source) is dict for source in sources):
                for source in sources:
                    merged = source | merged
            else:
                own[key.value] = value
        return merged | own

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self._error(event, f"*{event.anchor} names nothing above it", "put text that starts with * in quotes")
        value, size, own_depth = self.anchors[event.anchor]
        self._record_depth(event, depth + own_depth)
        self.size += size
        self.aliased_size += size
        if self.aliased_size > limits.MAX_ALIASED_VALUES:
            message = f"the aliases expand past the limit of {limits.MAX_ALIASED_VALUES:,} values"
            raise self._error(event, message, "use fewer aliases inside aliases")
        return value

    def _record_depth(self, event: Any, depth: int) -> None:
        if depth > limits.MAX_NESTING:
            raise self._error(event, f"this is nested past the limit of {limits.MAX_NESTING} levels", "flatten it")
        self.deepest = max(self.deepest, depth)

    def _error(self, event: Any, message: str, hint: str) -> MarkschemeError:
        return user_error(message, hint, self.path, event.start_mark.line + 1)


def _scalar(event: Any, is_id: bool) -> Any:
    text = event.value
    if event.style or (event.tag or "").endswith(("str", "!")):
        return text
    if _NUMBER.fullmatch(text) and (text.isdecimal() or not is_id):
        return loads(text)
    if is_id and text:
        return text
    return _WORDS.get(text.lower(), text)
