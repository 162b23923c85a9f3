"""Checks that some answers suggest. Nothing here is trusted until it has been run."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from markscheme.engine.functions.appears import appears_in
from markscheme.model.answer import Row
from markscheme.model.paths import spell_path

Path = tuple[str | int, ...]
"""0 stands for every item of a list."""

_KINDS = {str: "string", int: "number", float: "number", bool: "boolean", list: "list", dict: "object"}
_ID_NAME = re.compile(r"(?i:(?:^|[_ -])(?:id|sku|code|ref|reference|email)s?)$|[a-z]I[dD]s?$")
_ID_TEXT = re.compile(r"\S*\d{3}\S*")
_DEEPEST, _MAX_FIELDS, _MAX_LABELS, _CONTEXT = 4, 25, 6, 30


class Sample(NamedTuple):
    input: Any
    expected: Any
    output: Any


class Candidate(NamedTuple):
    name: str
    grade: str
    heads: Sequence[str]
    condition: str
    catches: Row
    allows: Row

    @property
    def source(self) -> str:
        examples = (f"catches {_literal(self.catches)}", f"allows {_literal(self.allows)}")
        lines = (f"check {_literal(self.name)} {self.grade}", *self.heads, f"require {self.condition}", *examples)
        return "\n  ".join(lines) + "\n"


class _Field(NamedTuple):
    path: Path
    values: list[tuple[Any, Sample]]
    heads: list[str]
    spelling: str

    def candidate(self, claim: str, grade: str, condition: str, bad: Any, good: Any, **case: Any) -> Candidate:
        name = f"{spell_path(self.path).removeprefix('output.').replace('[0]', '[]')} {claim}"
        catches, allows = ({**case, "output": _holding(self.path, value)} for value in (bad, good))
        return Candidate(name, grade, self.heads, f"{self.spelling} {condition}", catches, allows)


NOT_EMPTY = Candidate(
    "the answer is not empty", "missed", (), "text is not empty", {"output": ""}, {"output": "Any words at all."}
)
WHOLE_JSON = "answer.readable and answer.cut is empty"


def for_text(samples: Sequence[Sample]) -> Iterator[Candidate]:
    yield NOT_EMPTY
    key = samples[0].expected
    if type(key) in (str, int, float):
        catches, allows = ({"expected": key, "output": text} for text in ("?", f"It is {key}."))
        yield Candidate("the answer holds the expected one", "risky", (), "expected appears in text", catches, allows)


def for_json(samples: Sequence[Sample], guard: Sequence[str]) -> Iterator[Candidate]:
    """`guard` keeps a field's checks off the answers that are not whole JSON."""
    kind = type(samples[0].output)
    condition, allows = f"{WHOLE_JSON} and output is {_KINDS[kind]}", {"output": kind()}
    yield Candidate(f"the answer is a whole JSON {_KINDS[kind]}", "missed", (), condition, {"output": "No."}, allows)
    seen: dict[Path, list[tuple[Any, Sample]]] = {}
    for sample in samples:
        for path, value in _walk(sample.output, ()):
            seen.setdefault(path, []).append((value, sample))
    for path in list(seen)[1 : _MAX_FIELDS + 1]:
        if field := _field(path, seen, guard):
            for suggest in (_kind, _labels, _grounding, _keyed):
                yield from suggest(field)


def _walk(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if type(value) is dict and len(path) < _DEEPEST:
        for key, item in value.items():
            yield from _walk(item, (*path, key))
    elif type(value) is list and 0 not in path:
        for item in value:
            yield from _walk(item, (*path, 0))


def _field(path: Path, seen: dict[Path, list[tuple[Any, Sample]]], guard: Sequence[str]) -> _Field | None:
    heads, spelling = list(guard), "output"
    for depth, step in enumerate(path, 1):
        values = [entry for entry in seen[path[:depth]] if entry[0] is not None]
        parents = sum(type(parent) is dict for parent, _ in seen[path[: depth - 1]])
        if step == 0:
            heads.append(f"for item in {spelling}")
        spelling = "item" if step == 0 else spell_path((step,), spelling)
        if step != 0 and len(seen[path[:depth]]) < parents:
            heads.append(f"when {spelling} is not missing")
        if len(values) < len(seen[path[:depth]]):
            heads.append(f"when {spelling} is not null")
    return _Field(path, values, heads, spelling) if values else None


def _kind(field: _Field) -> Iterator[Candidate]:
    values = [value for value, _ in field.values]
    kinds = [_KINDS[type(value)] for value in values]
    kind = max(dict.fromkeys(kinds), key=kinds.count)
    good = values[kinds.index(kind)]
    good = type(good)() if isinstance(good, dict | list) else good[: 2 * _CONTEXT] if kind == "string" else good
    if kind == "string" and all(str(value).strip() for value in values):
        yield field.candidate("has some text", "missed", f"is string and {field.spelling} is not empty", "", good)
    else:
        claim = f"is {'an' if kind == 'object' else 'a'} {kind}"
        yield field.candidate(claim, "missed", f"is {kind}", 0 if kind == "string" else "?", good)


def _labels(field: _Field) -> Iterator[Candidate]:
    values = [value for value, _ in field.values]
    if all(type(value) is str and len(value) <= _CONTEXT and not _ID_TEXT.search(value) for value in values):
        labels = sorted(set(values))
        # Answers to one input agree with each other, and show nothing about the range of labels.
        inputs = len({repr(sample.input) for _, sample in field.values})
        if 2 <= len(labels) <= min(_MAX_LABELS, (len(values) if inputs == 1 else inputs) // 2):
            yield field.candidate("is a known label", "missed", f"in {_literal(labels)}", "?", labels[0])


def _grounding(field: _Field) -> Iterator[Candidate]:
    values = [(value, sample) for value, sample in field.values if type(value) in (str, int)]
    name = next((step for step in field.path[::-1] if type(step) is str), "")
    if not (_ID_NAME.search(name) or all(type(value) is str and _ID_TEXT.fullmatch(value) for value, _ in values)):
        return
    places: dict[Path, list[tuple[Any, str]]] = {}
    for value, sample in values:
        for path, text in _walk(sample.input, ()):
            if type(text) is str and 0 not in path and appears_in(value, text):
                places.setdefault(path, []).append((value, text))
    if places:
        path = max(places, key=lambda path: len(places[path]))
        good, text = places[path][0]
        given = _holding(path, _excerpt(text, good))
        condition = f"appears in {spell_path(path, 'input')}"
        found = field.candidate("comes from the input", "fatal", condition, _altered(good), good, input=given)
        yield found._replace(heads=['because "a wrong id has the right shape, and names something else"', *found.heads])


def _keyed(field: _Field) -> Iterator[Candidate]:
    good, sample = field.values[0]
    keys = dict(_walk(sample.expected, ()))
    if type(good) not in (dict, list) and 0 not in field.path and field.path in keys:
        wanted, key = spell_path(field.path, "expected"), _holding(field.path, good)
        if type(keys[field.path]) is str and type(good) is not str:  # a table's cells are text
            wanted = f'(lower({wanted}) == "true")' if type(good) is bool else f"number({wanted})"
            key = _holding(field.path, _literal(good))
        # Leaving out a field that the key has is a wrong answer too, so no `when` may excuse it.
        if (heads := [head for head in field.heads if WHOLE_JSON in head]) != field.heads:
            field, wanted = field._replace(heads=heads, spelling=f"({field.spelling} ?? null)"), f"({wanted} ?? null)"
        condition = f"== {wanted}"
        yield field.candidate("is as expected", "risky", condition, _altered(good), good, expected=key)


def _excerpt(text: str, value: str | int) -> str:
    found = re.search(rf"(?<!\S).{{0,{_CONTEXT}}}{re.escape(str(value))}.{{0,{_CONTEXT}}}(?!\S)", text)
    return found[0] if found and appears_in(value, found[0]) else f"About {value}."


def _altered(value: Any) -> Any:
    if type(value) is str:
        return re.sub(r"\d(?=\D*$)", lambda digit: str(9 - int(digit[0])), value) if re.search(r"\d", value) else "?"
    return not value if type(value) is bool else value + 1


def _holding(path: Path, value: Any) -> Any:
    for step in reversed(path):
        value = [value] if step == 0 else {step: value}
    return value


def _literal(value: Any) -> str:
    if type(value) is dict:
        keys = (key if key.isascii() and key.isidentifier() else _literal(key) for key in value)
        return "{" + ", ".join(f"{key}: {_literal(item)}" for key, item in zip(keys, value.values(), strict=True)) + "}"
    if type(value) is list:
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
