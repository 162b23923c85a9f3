"""Proposes the conditions that might guard one field, strongest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from markscheme.engine.values import identity, is_empty
from markscheme.model.answer import Row
from markscheme.model.paths import ANY_INDEX, JsonPath, pattern_of, spell_path, spell_pattern
from markscheme.suggest.candidate import TYPE_NAMES, Candidate, format_literal
from markscheme.suggest.fields import ID, LABEL, Field, are_alike, occurs_in
from markscheme.suggest.samples import CALLS, OUTPUT, TEXT, is_container, last_name

FROM_INPUT = "comes from the input"
FROM_KEY = "agrees with the key"
_KNOWN = "is a known value"
_WELL_FORMED = "is well formed"

_MAX_SOURCES = 3
_MAX_PLACES_COMPARED = 40
_MAX_ITEM_FIELDS = 6
_MIN_AGREEING = 3
_RESERVED_NAMES = (OUTPUT, TEXT, "answer", "step", "input", "case", "want", "row", "key", "value")


class _Claim(NamedTuple):
    """A condition, and what it says in words."""

    words: str
    condition: str

    def under(self, heads: tuple[str, ...]) -> Candidate:
        return Candidate(self.words, heads, (self.condition,))


class _Access(NamedTuple):
    """How a check reaches every place of a field: its `for` lines, and the expression inside them."""

    loops: tuple[str, ...]
    expression: str


class Proposer:
    """Proposes candidates from the fields of good answers. Each is named for its claim, such as FROM_INPUT."""

    def __init__(self, fields: Mapping[JsonPath, Field], tables: Mapping[str, list[Row]]) -> None:
        """`fields` must hold only what a report may show. `tables` are keyed by the expression that reads each."""
        self.fields = fields
        self.tables = tables

    def propose(self, pattern: JsonPath) -> list[Candidate]:
        """The candidates for the field at a pattern, strongest first."""
        found = list(self._candidates_for(pattern))
        # An invented item is caught by what is known about the items.
        item_patterns = [
            other
            for other in self.fields
            if other[: len(pattern) + 1] == (*pattern, ANY_INDEX) and len(other) <= len(pattern) + 3
        ]
        for other in item_patterns[:_MAX_ITEM_FIELDS]:
            found += [candidate for candidate in self._candidates_for(other) if candidate.name != _WELL_FORMED]
        return list(dict.fromkeys(found))

    def _candidates_for(self, pattern: JsonPath) -> Iterator[Candidate]:
        field = self.fields.get(pattern)
        if not field:
            return
        root = pattern[0]
        loops, subject = _access(pattern)
        if root == TEXT:
            claims = list(self._text_claims(field))
            when_present = "when text is not empty"
        else:
            claims = list(self._value_claims(field, subject))
            when_present = f"when ({subject} ?? null) != null"
        scopes = [loops, *self._heads_by_label(field, loops)]
        for claim in claims:
            yield from (claim.under(heads) for heads in scopes)
        # Where some good answers do without the field, it can still be checked when it is there.
        lenient = _access(pattern, lenient=True).loops
        if pattern[-1] != ANY_INDEX:
            lenient += (when_present,)
        yield from (claim.under(lenient) for claim in claims)
        if root == OUTPUT and len(pattern) > 1 and len(self.fields[OUTPUT,].types) > 1:
            shape = "list" if pattern[1] == ANY_INDEX else "object"
            yield from (claim.under((f"when output is {shape}", *lenient)) for claim in claims)

    def _heads_by_label(self, field: Field, loops: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        """Heads that select the items that have this field, by a label such as a status or a tool's name."""
        if ANY_INDEX not in field.pattern[:-1]:
            return
        depth = len(field.pattern) - field.pattern[::-1].index(ANY_INDEX)
        items = {(place.sample, place.path[:depth]) for place in field.places}
        for pattern, sibling in self.fields.items():
            if pattern[:-1] == field.pattern[:depth] and sibling is not field and sibling.role == LABEL:
                in_items = (place for place in sibling.places if (place.sample, place.path[:-1]) in items)
                labels = {format_literal(place.value) for place in in_items}
                if len(labels) == 1:
                    yield (*loops, f"when {_access(pattern).expression} == {labels.pop()}")

    def _value_claims(self, field: Field, subject: str) -> Iterator[_Claim]:
        if list in field.types:
            yield from self._list_claims(field, subject)
        else:
            copied = list(self._copy_claims(field, subject))
            matching = list(self._match_claims(field, subject))
            if field.role == ID:
                yield from copied + matching
            else:
                yield from matching + copied
            yield from self._known_value_claims(field, subject)
        type_names = {name for json_type, name in TYPE_NAMES.items() if json_type in field.types}
        if len(type_names) == 1:
            yield _Claim(_WELL_FORMED, f"{subject} is {type_names.pop()}")
        yield _Claim(_WELL_FORMED, f"{subject} is not empty")

    def _copy_claims(self, field: Field, subject: str) -> Iterator[_Claim]:
        """Claims that the value is copied out of a text in the input."""
        for path in _find_sources(field, lambda value, other: type(other) is str and occurs_in(value, other)):
            if _is_in_input(path) and ANY_INDEX not in path:
                yield _Claim(FROM_INPUT, f"{subject} appears in {spell_pattern(path)}")

    def _match_claims(self, field: Field, subject: str) -> Iterator[_Claim]:
        """Claims that the value equals one in the case."""
        for path in _find_sources(field, are_alike):
            words = FROM_INPUT if _is_in_input(path) else FROM_KEY
            source = spell_pattern(path)
            if ANY_INDEX in path:
                yield from (_Claim(words, condition) for condition in self._pair_conditions(field.pattern, path))
                yield _Claim(words, f"{subject} in {_all_values_at(path)}")
                continue
            yield _Claim(words, f"{subject} == {source}")
            yield _Claim(words, f"({subject} ?? null) == ({source} ?? null)")
            yield _Claim(words, f"{source} is missing or {subject} == {source}")
            if not any(map(is_container, field.values)):
                yield _Claim(words, f"number({subject}) == number({source})")
                yield _Claim(words, f"fold({subject}) == fold({source})")

    def _pair_conditions(self, pattern: JsonPath, source: JsonPath) -> Iterator[str]:
        """Conditions that one item of the case agrees on this field and a sibling, such as a quantity and a product."""
        if source.count(ANY_INDEX) != 1 or source[-2] != ANY_INDEX:
            return
        for other, sibling in self.fields.items():
            if other[:-1] != pattern[:-1] or other == pattern or sibling.role not in (ID, LABEL):
                continue
            for path in _find_sources(sibling, are_alike):
                if path[:-1] == source[:-1] and path != source:
                    same_sibling = f"{spell_path(path[-1:], 'want')} == {_access(other).expression}"
                    same_value = f"{spell_path(source[-1:], 'want')} == {_access(pattern).expression}"
                    yield f"any({same_sibling} and {same_value} for want in {spell_pattern(source[:-2])})"

    def _known_value_claims(self, field: Field, subject: str) -> Iterator[_Claim]:
        """Claims that the value is in a table's column, or among the few that were seen."""
        values = {identity(value) for value in field.values}
        if not values:
            return
        for table, rows in self.tables.items():
            if not rows:
                continue
            for column in rows[0]:
                if values <= {identity(row.get(column)) for row in rows}:
                    yield _Claim(_KNOWN, f"{subject} in [{spell_path((column,), 'row')} for row in {table}]")
        if field.types == {bool} and len(values) == 1 and len(field.values) >= _MIN_AGREEING:
            yield _Claim("never varies", f"{subject} == {format_literal(field.values[0])}")
        if field.is_closed and field.role == LABEL:
            yield _Claim(_KNOWN, f"{subject} in {format_literal(sorted(set(field.values)))}")

    def _list_claims(self, field: Field, subject: str) -> Iterator[_Claim]:
        is_calls = field.pattern == (CALLS,)
        lists = _find_sources(field, lambda value, other: type(value) is list and type(other) is list, key_only=True)
        for source in (spell_pattern(path) for path in lists if ANY_INDEX not in path):
            yield _Claim(FROM_KEY, f"without({subject}, {source}) + without({source}, {subject}) == []")
            if is_calls:
                yield _Claim(FROM_KEY, f"[call.name for call in {subject}] == {source}")
            yield _Claim(FROM_KEY, f"len({subject}) == len({source})")
            yield _Claim(FROM_KEY, f"len({subject}) >= len({source})")
        if is_calls:
            distinct = f"unique([[c.name, c.arguments] for c in {subject}])"
            yield _Claim("is never a repeat", f"len({distinct}) == len({subject})")
            yield _Claim("is a single call", f"len({subject}) == 1")
        else:
            yield _Claim("has no repeats", f"len(unique({subject})) == len({subject})")

    def _text_claims(self, field: Field) -> Iterator[_Claim]:
        for path in _find_sources(field, lambda text, other: occurs_in(other, text)):
            words = "repeats the input" if _is_in_input(path) else FROM_KEY
            source = spell_pattern(path)
            if ANY_INDEX in path:
                yield _Claim(words, f"all(want appears in text for want in {_all_values_at(path)})")
                yield _Claim(words, f"any(want appears in text for want in {_all_values_at(path)})")
                continue
            yield _Claim(words, f"fold(trim(text)) == fold({source})")
            yield _Claim(words, f"last(numbers(text)) == number({source})")
            yield _Claim(words, f"{source} appears in text")
            yield _Claim(words, f"number({source}) appears in text")
        for path in _find_sources(field, lambda _, other: type(other) is str):
            if _is_in_input(path) and ANY_INDEX not in path:
                source = spell_pattern(path)
                yield _Claim(FROM_INPUT, f"trim(text) appears in {source}")
                yield _Claim(FROM_INPUT, f"all(n appears in {source} for n in numbers(text))")
                yield _Claim(FROM_INPUT, rf'all(id appears in {source} for id in findall(text, r"\d{{4,}}"))')
        yield from self._known_value_claims(field, "trim(text)")
        yield _Claim("is not blank", "text is not empty")


def _is_in_input(path: JsonPath) -> bool:
    return path[0] == "input"


def _find_sources(field: Field, fits: Callable[[Any, Any], bool], key_only: bool = False) -> list[JsonPath]:
    """The patterns in the cases where `fits(the field's value, the case's value)` holds most often.

    Those with the field's own name come first.
    """
    places = [place for place in field.places if not is_empty(place.value)]
    votes: Counter[JsonPath] = Counter()
    for place in places[:: len(places) // _MAX_PLACES_COMPARED + 1]:
        case_values = list(place.sample.key_values)
        if not key_only:
            case_values += place.sample.input_values
        fitting = dict.fromkeys(pattern_of(path) for path, value in case_values if fits(place.value, value))
        votes.update(list(fitting))
    name = last_name(field.pattern)
    return sorted(votes, key=lambda path: (last_name(path) != name, -votes[path]))[:_MAX_SOURCES]


def _access(pattern: JsonPath, lenient: bool = False) -> _Access:
    """How a check reaches every place of a pattern. With `lenient`, a missing list counts as an empty one."""
    loops: list[str] = []
    expression = str(pattern[0])
    taken = set(_RESERVED_NAMES)
    for depth, step in enumerate(pattern[1:], 1):
        if step != ANY_INDEX:
            expression = spell_path((step,), expression)
            continue
        name = _item_name(last_name(pattern[:depth]))
        if name in taken:
            name = f"item{len(loops) + 1}"
        taken.add(name)
        if lenient and expression != CALLS:
            expression += " ?? []"
        loops.append(f"for {name} in {expression}")
        expression = name
    return _Access(tuple(loops), expression)


def _item_name(list_name: str) -> str:
    """A loop variable for a list: `line` for `lines`, or `item` where the singular is not that simple."""
    if list_name == CALLS:
        return "call"
    is_plural = list_name.isidentifier() and len(list_name) > 3 and list_name.endswith("s")
    if is_plural and not list_name.endswith(("ss", "ies", "ses", "rules", "checks")):
        return list_name[:-1]
    return "item"


def _all_values_at(pattern: JsonPath) -> str:
    """An expression for the list of all the values at a pattern of the case."""
    if pattern[-1] == ANY_INDEX and pattern.count(ANY_INDEX) == 1:
        return spell_pattern(pattern[:-1])
    clauses: list[str] = []
    expression = str(pattern[0])
    for step in pattern[1:]:
        if step == ANY_INDEX:
            name = f"want{len(clauses) or ''}"
            clauses.append(f"for {name} in {expression}")
            expression = name
        else:
            expression = spell_path((step,), expression)
    return f"[{expression} {' '.join(clauses)}]"
