"""The ways in which models get a value wrong."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from markscheme.engine.runtime.values import MISSING, is_empty
from markscheme.extraction.strict import dumps
from markscheme.model.paths import ANY_INDEX, JsonPath
from markscheme.probe.equivalence import alike, input_allows, key_allows_both, key_prefers, same_question, stands_in
from markscheme.probe.fields import AMOUNT, ID, LABEL, PROSE, Field, Place
from markscheme.probe.paths import CALLS, TEXT, is_container, replaced, walk
from markscheme.probe.text_edits import (
    NUMERAL,
    key_words,
    numerals_that_matter,
    reworded,
    slips_in_code,
    slips_in_number,
    slips_in_sentence,
)

BORROWED, MADE_UP, FLIPPED = "from another answer", "made up", "flipped"
BLANKED, NULLED, RETYPED, DROPPED = OF_SHAPE = "blanked", "set to null", "retyped", "field dropped"
ITEM_DROPPED, ITEM_REPEATED, ITEM_INVENTED = "item dropped", "item repeated", "item invented"

_DONORS = 12
_MADE_UP = "something else"
_NEAR = 0.1


class Damage(NamedTuple):
    kind: str
    value: Any
    """What stands in the place afterwards; MISSING if nothing does."""
    item: Any = MISSING
    """The item that a list gained or lost."""


class Mutator:
    """Damages the places of one field."""

    def __init__(self, field: Field, fields: Mapping[JsonPath, Field], random: Random) -> None:
        self.field = field
        self.items = fields.get((*field.pattern, ANY_INDEX))
        self.random = random

    def damage(self, place: Place) -> Iterator[Damage]:
        if place.path[0] == TEXT:
            yield from self._to_text(place)
            return
        if type(place.value) is list:
            yield from self._to_list(place)
        elif not is_container(place.value):
            yield from (damage for damage in self._to_scalar(place) if self._is_wrong(place, damage.value))
        # The provider, not the model, gives a tool call its shape.
        if place.path[1:] and not (place.path[0] == CALLS and len(place.path) <= 3):
            yield from self._to_shape(place)

    def _to_scalar(self, place: Place) -> Iterator[Damage]:
        value, role = place.value, self.field.role
        if type(value) is bool:
            yield Damage(FLIPPED, not value)
            return
        if type(value) in (int, float):
            yield from (Damage(*slip) for slip in slips_in_number(value, role == ID, self.random))
        elif type(value) is str and role == ID:
            yield from (Damage(*slip) for slip in slips_in_code(value, self.random))
        elif type(value) is str:
            yield from islice(self._slips(place, NUMERAL.findall(value)[-1:]), 1 if role == PROSE else None)
        donated = (donor.value for donor in self._donors(place, self.field) if not is_container(donor.value))
        yield from _first(BORROWED, (other for other in donated if self._is_wrong(place, other)))
        if type(value) is str and value.strip() and role in (ID, LABEL) and not NUMERAL.search(value):
            yield Damage(MADE_UP, _MADE_UP)

    def _to_shape(self, place: Place) -> Iterator[Damage]:
        value = place.value
        if is_empty(value):
            return
        if type(value) is str or is_container(value):
            yield Damage(BLANKED, type(value)())
        yield Damage(NULLED, None)
        # Where clean answers differ in type, the suite has chosen to take both.
        if type(other := _retyped(value)) not in self.field.types:
            yield Damage(RETYPED, other)
        if type(place.path[-1]) is str:
            yield Damage(DROPPED, MISSING)

    def _to_list(self, place: Place) -> Iterator[Damage]:
        items = place.value
        if items:
            at = self.random.randrange(len(items))
            yield Damage(ITEM_DROPPED, items[:at] + items[at + 1 :], items[at])
            yield Damage(ITEM_REPEATED, items[: at + 1] + items[at:], items[at])
        offered = [donor.value for donor in self._donors(place, self.items)] if self.items else []
        for item in [*offered, *map(self._variant, items[:1])]:
            if not any(alike(item, own) for own in items) and not (items and self._may_belong(place, item)):
                yield Damage(ITEM_INVENTED, [*items, item], item)
                return

    def _to_text(self, place: Place) -> Iterator[Damage]:
        specimen, text = place.specimen, place.value
        yield from self._slips(place, numerals_that_matter(specimen, text))
        words = key_words(specimen, text)
        donors = [donor for donor in self._donors(place, self.field) if not same_question(specimen, donor.specimen)]
        for path, word in self.random.sample(words, min(1, len(words))):
            rivals = [other for donor in donors for at, other in donor.specimen.key if at == path]
            wrong = [other for other in rivals if type(other) is str and self._is_wrong(place, other, word)]
            yield Damage(BORROWED if wrong else MADE_UP, reworded(text, word, wrong[0] if wrong else _MADE_UP))
        if not words:
            wanted = [value for _, value in specimen.key if stands_in(value, text)]
            others = (donor.value for donor in donors if not any(stands_in(value, donor.value) for value in wanted))
            yield from _first(BORROWED, (other for other in others if self._is_wrong(place, other)))
            if self.field.role == LABEL:
                yield Damage(MADE_UP, _MADE_UP)
        yield Damage(BLANKED, "")

    def _slips(self, place: Place, numerals: list[str]) -> Iterator[Damage]:
        for numeral in self.random.sample(numerals, min(1, len(numerals))):
            is_id = self.field.role != AMOUNT and len(numeral) > 4 and numeral.isdecimal()
            for kind, slipped, text in slips_in_sentence(place.value, numeral, is_id, self.random):
                if self._is_wrong(place, slipped, numeral):
                    yield Damage(kind, text)

    def _donors(self, place: Place, field: Field) -> list[Place]:
        """Places in other answers. What is held out never goes into an answer that a report may show."""
        own = place.specimen
        return [
            donor
            for donor in self.random.sample(field.places, min(len(field.places), 4 * _DONORS))
            if donor.specimen.case is not own.case
            and not is_empty(donor.value)
            and (own.held_out or not donor.specimen.held_out)
        ][:_DONORS]

    def _is_wrong(self, place: Place, new: Any, old: Any = MISSING) -> bool:
        old = place.value if old is MISSING else old
        if alike(old, new) or (key_allows_both(place.specimen, old, new) and not self._has_already(place, new)):
            return False
        if self.field.role in (ID, LABEL) and not is_empty(old) and key_prefers(place.specimen, old, new):
            return False
        if type(old) is float and type(new) in (int, float) and old - abs(old) * _NEAR < new < old + abs(old) * _NEAR:
            return False
        return not self._may_be_copied(place, old) or not input_allows(place.specimen, old, new)

    def _has_already(self, place: Place, value: Any) -> bool:
        """Turning one item into a copy of another loses it, whatever the key allows."""
        return any(other.specimen is place.specimen and alike(other.value, value) for other in self.field.places)

    def _may_be_copied(self, place: Place, value: Any) -> bool:
        """A label that the input happens to hold was still chosen. An id that it lacks may be the model's own slip."""
        if self.field.role == LABEL and self.field.is_closed:
            return False
        return self.field.role == ID or stands_in(value, place.specimen.input_text)

    def _may_belong(self, place: Place, item: Any) -> bool:
        return self._may_be_copied(place, place.value[0]) and input_allows(place.specimen, place.value[0], item)

    def _variant(self, item: Any) -> Any:
        """An item like this one, for a list that no other answer can lend one to."""
        for path, value in walk("", item):
            if type(value) is str:
                slipped = (code for _, code in slips_in_code(value, self.random))
                return replaced(item, path[1:], next(slipped, _MADE_UP))
            if type(value) in (int, float):
                return replaced(item, path[1:], value * 10 + 1)
        return item


def _first(kind: str, values: Iterator[Any]) -> Iterator[Damage]:
    for value in values:
        yield Damage(kind, value)
        return


def _retyped(value: Any) -> Any:
    if type(value) is not str:
        return dumps(value)
    return int(value) if value.isdecimal() and len(value) < 19 else [value]
