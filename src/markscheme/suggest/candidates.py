"""Conditions that might guard a field, the strongest first. They are guesses until they have been run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from markscheme.engine.runtime.values import identity, is_empty
from markscheme.model.answer import Row
from markscheme.model.paths import ANY_INDEX, JsonPath, pattern_of, spell_path, spell_pattern
from markscheme.probe.equivalence import alike, stands_in
from markscheme.probe.fields import ID, LABEL, Field, Place
from markscheme.probe.paths import CALLS, OUTPUT, TEXT, is_container, last_name
from markscheme.probe.seeds import write_json

FROM_INPUT, FROM_KEY = "comes from the input", "agrees with the key"
_KNOWN, _WELL_FORMED = "is a known value", "is well formed"

_KINDS = {str: "string", int: "number", float: "number", bool: "boolean", list: "list", dict: "object"}
_MAX_SOURCES = 3
_MAX_WITNESSES = 40
_MAX_CHILDREN = 6
_FEWEST_AGREEING = 3

Claim = tuple[str, str]
"""What a condition says in words, and the condition."""


class Candidate(NamedTuple):
    heads: tuple[str, ...]
    claim: str
    condition: str


class Proposer:
    def __init__(self, fields: Mapping[JsonPath, Field], tables: Mapping[str, list[Row]]) -> None:
        """`fields` hold only what a report may show. `tables` are by the expression that reads each."""
        self.fields = fields
        self.tables = tables

    def candidates(self, pattern: JsonPath) -> list[Candidate]:
        found = list(self._of(pattern))
        # An invented item is caught by what is known about the items.
        below = [other for other in self.fields if other[: len(pattern) + 1] == (*pattern, ANY_INDEX)]
        for other in [other for other in below if len(other) <= len(pattern) + 3][:_MAX_CHILDREN]:
            found += [candidate for candidate in self._of(other) if candidate.claim != _WELL_FORMED]
        return list(dict.fromkeys(found))

    def _of(self, pattern: JsonPath) -> Iterator[Candidate]:
        if not (field := self.fields.get(pattern)):
            return
        loops, subject = _loops(pattern)
        claims = list(self._about_text(field) if pattern[0] == TEXT else self._about_value(field, subject))
        scopes = [loops, *self._narrowed(field, loops)]
        for claim, condition in claims:
            yield from (Candidate(heads, claim, condition) for heads in scopes)
        # Where some clean answers do without the field, it can still be checked when it is there.
        present = f"when ({subject} ?? null) != null" if pattern[0] != TEXT else "when text is not empty"
        lenient = _loops(pattern, lenient=True)[0] + (() if pattern[-1] == ANY_INDEX else (present,))
        yield from (Candidate(lenient, *claim) for claim in claims)
        if pattern[0] == OUTPUT and pattern[1:] and len(self.fields[OUTPUT,].types) > 1:
            shaped = f"when output is {'list' if pattern[1] == ANY_INDEX else 'object'}"
            yield from (Candidate((shaped, *lenient), *claim) for claim in claims)

    def _narrowed(self, field: Field, loops: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        """Heads that choose the items that have this field, by a label such as a status or a tool's name."""
        if ANY_INDEX not in field.pattern[:-1]:
            return
        depth = len(field.pattern) - field.pattern[::-1].index(ANY_INDEX)
        owners = {(place.specimen, place.path[:depth]) for place in field.places}
        for pattern, sibling in self.fields.items():
            if pattern[:-1] == field.pattern[:depth] and sibling is not field and sibling.role == LABEL:
                labels = {write_json(p.value) for p in sibling.places if (p.specimen, p.path[:-1]) in owners}
                if len(labels) == 1:
                    yield (*loops, f"when {_loops(pattern)[1]} == {labels.pop()}")

    def _about_value(self, field: Field, subject: str) -> Iterator[Claim]:
        if list in field.types:
            yield from self._about_list(field, subject)
        else:
            copied = [(FROM_INPUT, f"{subject} appears in {spell_pattern(path)}") for path in _inputs_holding(field)]
            keyed = list(self._against_case(field, subject))
            yield from copied + keyed if field.role == ID else keyed + copied
            yield from self._known_values(field, subject)
        if len(kinds := {_KINDS[kind] for kind in field.types if kind in _KINDS}) == 1:
            yield _WELL_FORMED, f"{subject} is {kinds.pop()}"
        yield _WELL_FORMED, f"{subject} is not empty"

    def _against_case(self, field: Field, subject: str) -> Iterator[Claim]:
        for path in _sources(field, lambda place, other: alike(place.value, other)):
            claim, source = FROM_INPUT if path[0] == "input" else FROM_KEY, spell_pattern(path)
            if ANY_INDEX in path:
                yield from ((claim, condition) for condition in self._paired(field.pattern, path))
                yield claim, f"{subject} in {_column(path)}"
                continue
            yield claim, f"{subject} == {source}"
            yield claim, f"({subject} ?? null) == ({source} ?? null)"
            yield claim, f"{source} is missing or {subject} == {source}"
            if not any(map(is_container, field.values)):
                yield claim, f"number({subject}) == number({source})"
                yield claim, f"fold({subject}) == fold({source})"

    def _paired(self, pattern: JsonPath, source: JsonPath) -> Iterator[str]:
        """The key has an item that agrees on this field and on a sibling, such as a quantity and its product."""
        if source.count(ANY_INDEX) != 1 or source[-2] != ANY_INDEX or source[-1] == ANY_INDEX:
            return
        for other, sibling in self.fields.items():
            if other[:-1] == pattern[:-1] and other != pattern and sibling.role in (ID, LABEL):
                for path in _sources(sibling, lambda place, value: alike(place.value, value)):
                    if path[:-1] == source[:-1] and path != source:
                        pairs = ((path, other), (source, pattern))
                        same = " and ".join(f"{spell_path(a[-1:], 'want')} == {_loops(b)[1]}" for a, b in pairs)
                        yield f"any({same} for want in {spell_pattern(source[:-2])})"

    def _known_values(self, field: Field, subject: str) -> Iterator[Claim]:
        values = {identity(value) for value in field.values}
        for table, rows in self.tables.items():
            for column in rows[0] if rows and values else ():
                if values <= {identity(row.get(column)) for row in rows}:
                    yield _KNOWN, f"{subject} in [{spell_path((column,), 'row')} for row in {table}]"
        if field.types == {bool} and len(values) == 1 and len(field.values) >= _FEWEST_AGREEING:
            yield "never varies", f"{subject} == {write_json(field.values[0])}"
        if field.is_closed and field.role == LABEL:
            yield _KNOWN, f"{subject} in {write_json(sorted(set(field.values)))}"

    def _about_list(self, field: Field, subject: str) -> Iterator[Claim]:
        lists = _sources(field, lambda place, other: type(other) is type(place.value) is list, key_only=True)
        for source in (spell_pattern(path) for path in lists if ANY_INDEX not in path):
            yield FROM_KEY, f"without({subject}, {source}) + without({source}, {subject}) == []"
            if field.pattern == (CALLS,):
                yield FROM_KEY, f"[call.name for call in {subject}] == {source}"
            yield FROM_KEY, f"len({subject}) == len({source})"
            yield FROM_KEY, f"len({subject}) >= len({source})"
        if field.pattern == (CALLS,):
            yield "is never a repeat", f"len(unique([[c.name, c.arguments] for c in {subject}])) == len({subject})"
            yield "is a single call", f"len({subject}) == 1"
        else:
            yield "has no repeats", f"len(unique({subject})) == len({subject})"

    def _about_text(self, field: Field) -> Iterator[Claim]:
        for path in _sources(field, lambda place, other: stands_in(other, place.value)):
            claim, source = "repeats the input" if path[0] == "input" else FROM_KEY, spell_pattern(path)
            if ANY_INDEX in path:
                yield claim, f"all(want appears in text for want in {_column(path)})"
                yield claim, f"any(want appears in text for want in {_column(path)})"
                continue
            yield claim, f"fold(trim(text)) == fold({source})"
            yield claim, f"last(numbers(text)) == number({source})"
            yield claim, f"{source} appears in text"
            yield claim, f"number({source}) appears in text"
        for path in _sources(field, lambda _, other: type(other) is str):
            if path[0] == "input" and ANY_INDEX not in path:
                yield FROM_INPUT, f"trim(text) appears in {spell_pattern(path)}"
                yield FROM_INPUT, f"all(n appears in {spell_pattern(path)} for n in numbers(text))"
                yield FROM_INPUT, rf'all(id appears in {spell_pattern(path)} for id in findall(text, r"\d{{4,}}"))'
        yield from self._known_values(field, "trim(text)")
        yield "is not blank", "text is not empty"


def _inputs_holding(field: Field) -> list[JsonPath]:
    found = _sources(field, lambda place, other: type(other) is str and stands_in(place.value, other))
    return [path for path in found if path[0] == "input" and ANY_INDEX not in path]


def _sources(field: Field, fits: Callable[[Place, Any], bool], key_only: bool = False) -> list[JsonPath]:
    """The patterns in the case whose values most often fit this field's, those of the same name first."""
    votes: Counter[JsonPath] = Counter()
    for place in _spread([place for place in field.places if not is_empty(place.value)]):
        facts = place.specimen.key if key_only else place.specimen.key + place.specimen.inputs
        votes.update(list(dict.fromkeys(pattern_of(path) for path, value in facts if fits(place, value))))
    name = last_name(field.pattern)
    return sorted(votes, key=lambda path: (last_name(path) != name, -votes[path]))[:_MAX_SOURCES]


def _spread(places: list[Place]) -> Iterable[Place]:
    return places[:: len(places) // _MAX_WITNESSES + 1]


def _loops(pattern: JsonPath, lenient: bool = False) -> tuple[tuple[str, ...], str]:
    """The `for` heads that reach every place of a pattern, and the expression for the place inside them."""
    heads: list[str] = []
    subject, taken = str(pattern[0]), {OUTPUT, TEXT, "answer", "step", "input", "case", "want", "row", "key", "value"}
    for at, step in enumerate(pattern[1:], 1):
        if step != ANY_INDEX:
            subject = spell_path((step,), subject)
            continue
        name = _item_name(last_name(pattern[:at]))
        name = name if name not in taken else f"item{len(heads) + 1}"
        taken.add(name)
        heads.append(f"for {name} in {subject}{' ?? []' if lenient and subject != CALLS else ''}")
        subject = name
    return tuple(heads), subject


def _item_name(plural: str) -> str:
    if plural == CALLS:
        return "call"
    is_regular = plural.isidentifier() and len(plural) > 3 and plural.endswith("s")
    return plural[:-1] if is_regular and not plural.endswith(("ss", "ies", "ses", "rules", "checks")) else "item"


def _column(path: JsonPath) -> str:
    """An expression for all the values at a pattern of the case."""
    if path[-1] == ANY_INDEX and path.count(ANY_INDEX) == 1:
        return spell_pattern(path[:-1])
    clauses: list[str] = []
    subject = str(path[0])
    for step in path[1:]:
        if step == ANY_INDEX:
            name = f"want{len(clauses) or ''}"
            clauses.append(f"for {name} in {subject}")
        subject = name if step == ANY_INDEX else spell_path((step,), subject)
    return f"[{subject} {' '.join(clauses)}]"
