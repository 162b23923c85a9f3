"""Damages a value in the ways that models get one wrong. A change that may leave the answer right is not made."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from markscheme.engine.functions.tool_data import reports_error
from markscheme.engine.values import MISSING, equal, is_empty
from markscheme.model.answer import raw_of
from markscheme.model.json_text import dumps
from markscheme.model.paths import ANY_INDEX, JsonPath
from markscheme.probe.marked_values import MarkedValue, find_marked_values, has_query
from markscheme.probe.text_edits import (
    NUMERAL,
    find_key_numerals,
    find_key_words,
    looks_like_id,
    replace_number,
    replace_words,
    typos_in_code,
    typos_in_number,
    typos_in_numeral,
)
from markscheme.suggest.fields import AMOUNT, ID, LABEL, PROSE, Field, Place, are_alike, occurs_in
from markscheme.suggest.samples import CALLS, TEXT, Sample, is_container, replace_at, walk

# The kinds of damage, as reports name them. Those of typos are in text_edits.
BORROWED = "from another answer"
MADE_UP = "made up"
FLIPPED = "flipped"
BLANKED = "blanked"
NULLED = "set to null"
RETYPED = "retyped"
DROPPED = "field dropped"
ITEM_DROPPED = "item dropped"
ITEM_REPEATED = "item repeated"
ITEM_INVENTED = "item invented"
SHAPE_DAMAGE = (BLANKED, NULLED, RETYPED, DROPPED)

_MADE_UP_TEXT = "something else"
_MAX_DONORS = 12
_FLOAT_TOLERANCE = 0.1


class Damage(NamedTuple):
    """One wrong value for a place."""

    kind: str
    value: Any
    """What stands in the place afterwards; MISSING if nothing does."""
    item: Any = MISSING
    """The item that a list gained or lost."""


class Mutator:
    """Damages the places of one field."""

    def __init__(self, field: Field, fields: Mapping[JsonPath, Field], random: Random) -> None:
        self.field = field
        self.item_field = fields.get((*field.pattern, ANY_INDEX))
        self.random = random

    def damage(self, place: Place) -> Iterator[Damage]:
        """The damage that can be done to one place, at most one of each kind."""
        root = place.path[0]
        if root == TEXT:
            yield from self._damage_text(place)
            return
        if type(place.value) is list:
            yield from self._damage_list(place)
        elif not is_container(place.value):
            yield from (damage for damage in self._damage_scalar(place) if self._is_wrong(place, damage.value))
        # The provider, not the model, gives a tool call its shape.
        is_shaped_by_provider = root == CALLS and len(place.path) <= 3
        if len(place.path) > 1 and not is_shaped_by_provider:
            yield from self._damage_shape(place)

    def _damage_scalar(self, place: Place) -> Iterator[Damage]:
        value, role = place.value, self.field.role
        if type(value) is bool:
            yield Damage(FLIPPED, not value)
            return
        if type(value) in (int, float):
            yield from (Damage(typo.kind, typo.value) for typo in typos_in_number(value, role == ID, self.random))
        elif type(value) is str and role == ID:
            yield from (Damage(typo.kind, typo.value) for typo in typos_in_code(value, self.random))
        elif type(value) is str:
            typos = self._mistype_one_of(place, NUMERAL.findall(value)[-1:])
            if role == PROSE:
                typos = islice(typos, 1)
            yield from typos
        donors = self._find_donors(place, self.field)
        yield from self._borrow(place, (donor.value for donor in donors if not is_container(donor.value)))
        if type(value) is str and value.strip() and role in (ID, LABEL) and not NUMERAL.search(value):
            yield Damage(MADE_UP, _MADE_UP_TEXT)

    def _damage_shape(self, place: Place) -> Iterator[Damage]:
        value = place.value
        if is_empty(value):
            return
        if type(value) is str or is_container(value):
            yield Damage(BLANKED, type(value)())
        yield Damage(NULLED, None)
        # Where clean answers differ in type, the suite has chosen to take both.
        retyped = _retype(value)
        if type(retyped) not in self.field.types:
            yield Damage(RETYPED, retyped)
        if type(place.path[-1]) is str:
            yield Damage(DROPPED, MISSING)

    def _damage_list(self, place: Place) -> Iterator[Damage]:
        items = place.value
        indexes = list(range(len(items)))
        if place.path == (CALLS,):  # a call that failed had no effect, so one more or one fewer does no harm
            indexes = [index for index in indexes if not reports_error(raw_of(items[index].get("result")))]
        if indexes:
            index = self.random.choice(indexes)
            yield Damage(ITEM_DROPPED, items[:index] + items[index + 1 :], items[index])
            yield Damage(ITEM_REPEATED, items[: index + 1] + items[index:], items[index])
        new_items = []
        if self.item_field:
            new_items += [donor.value for donor in self._find_donors(place, self.item_field)]
        if items:
            new_items.append(self._vary(items[0]))
        for item in new_items:
            if not self._may_belong(place, item):
                yield Damage(ITEM_INVENTED, [*items, item], item)
                return

    def _damage_text(self, place: Place) -> Iterator[Damage]:
        sample, text = place.sample, place.value
        if not has_query(text):
            yield from self._mistype_one_of(place, find_key_numerals(sample, text))
        key_words = find_key_words(sample, text)
        donors = [donor for donor in self._find_donors(place, self.field) if not _same_question(sample, donor.sample)]
        if key_words:
            [(path, words)] = self.random.sample(key_words, 1)
            yield self._replace_key_words(place, path, words, donors)
        else:
            wanted = [value for _, value in sample.key_values if occurs_in(value, text)]
            others = (donor.value for donor in donors if not any(occurs_in(value, donor.value) for value in wanted))
            yield from self._borrow(place, others)
            if self.field.role == LABEL:
                yield Damage(MADE_UP, _MADE_UP_TEXT)
        yield Damage(BLANKED, "")
        for marked in find_marked_values(sample, text):
            for damage in self._damage_marked(place._replace(value=marked.value), marked, donors):
                yield Damage(f"{damage.kind} in {marked.mark}", marked.replaced_by(damage.value))

    def _damage_marked(self, place: Place, marked: MarkedValue, donors: list[Place]) -> Iterator[Damage]:
        """Wrong contents for a tag, a block or a box. The rest of the text may still hold the right value."""
        sample, value = place.sample, place.value
        if not has_query(value):
            yield from self._mistype_one_of(place, find_key_numerals(sample, value))
        if (key_words := find_key_words(sample, value)) and not has_query(value):
            [(path, words)] = self.random.sample(key_words, 1)
            yield self._replace_key_words(place, path, words, donors)
        else:
            others = (other for donor in donors for other in find_marked_values(donor.sample, donor.value))
            yield from self._borrow(place, (other.value for other in others if other.mark == marked.mark))
        yield Damage(BLANKED, "")

    def _replace_key_words(self, place: Place, key_path: JsonPath, words: str, donors: list[Place]) -> Damage:
        """The text with the words of its answer key replaced, if possible by those of another case."""
        for donor in donors:
            for path, other in donor.sample.key_values:
                if path == key_path and type(other) is str and self._is_wrong(place, other, words):
                    return Damage(BORROWED, replace_words(place.value, words, other))
        return Damage(MADE_UP, replace_words(place.value, words, _MADE_UP_TEXT))

    def _mistype_one_of(self, place: Place, numerals: list[str]) -> Iterator[Damage]:
        """The place's text with typos in one of these numerals, wherever that numeral stands."""
        if not numerals:
            return
        [numeral] = self.random.sample(numerals, 1)
        is_id = self.field.role != AMOUNT and looks_like_id(numeral)
        for typo in typos_in_numeral(numeral, is_id, self.random):
            if self._is_wrong(place, typo.value, numeral):
                yield Damage(typo.kind, replace_number(place.value, numeral, typo.value))

    def _borrow(self, place: Place, values: Iterable[Any]) -> Iterator[Damage]:
        """The first of some other answers' values that would be wrong in this place, if there is one."""
        for value in values:
            if self._is_wrong(place, value):
                yield Damage(BORROWED, value)
                return

    def _find_donors(self, place: Place, field: Field) -> list[Place]:
        """Places in other answers to borrow from. A held-out value never goes into an answer that may be shown."""
        own = place.sample
        donors = [
            donor
            for donor in self.random.sample(field.places, min(len(field.places), 4 * _MAX_DONORS))
            if donor.sample.case is not own.case
            and not is_empty(donor.value)
            and (own.held_out or not donor.sample.held_out)
        ]
        return donors[:_MAX_DONORS]

    def _vary(self, item: Any) -> Any:
        """An item like this one, for a list that no other answer can lend an item to."""
        for path, value in walk("", item):
            if type(value) is str:
                mistyped = (typo.value for typo in typos_in_code(value, self.random))
                return replace_at(item, path[1:], next(mistyped, _MADE_UP_TEXT))
            if type(value) in (int, float):
                return replace_at(item, path[1:], value * 10 + 1)
        return item

    def _is_wrong(self, place: Place, new: Any, old: Any = MISSING) -> bool:
        """Whether `new` in place of `old` surely makes the answer wrong. `old` is the whole value unless given."""
        sample = place.sample
        if old is MISSING:
            old = place.value
        if are_alike(old, new):
            return False
        # Turning one item into a copy of another loses it, whatever the key allows.
        if _key_allows_both(sample, old, new) and not self._answer_has(sample, new):
            return False
        # The change may correct a mistake that the checks let through.
        if self.field.role in (ID, LABEL) and not is_empty(old) and _in_key(sample, new) and not _in_key(sample, old):
            return False
        if type(old) is float and type(new) in (int, float):
            margin = abs(old) * _FLOAT_TOLERANCE
            if old - margin < new < old + margin:
                return False
        return not self._input_allows(sample, old, new)

    def _answer_has(self, sample: Sample, value: Any) -> bool:
        return any(place.sample is sample and are_alike(place.value, value) for place in self.field.places)

    def _may_belong(self, place: Place, item: Any) -> bool:
        """Whether a list already has this item, or might rightly have it."""
        items = place.value
        if not items:
            return False
        return any(are_alike(item, own) for own in items) or self._input_allows(place.sample, items[0], item)

    def _input_allows(self, sample: Sample, old: Any, new: Any) -> bool:
        """Whether the field is copied from the input, `new` is there too, and the key does not ask for `old`."""
        # A label that the input happens to hold was still chosen. An id that it lacks may be the model's own typo.
        if self.field.role == LABEL and self.field.is_closed:
            return False
        is_copied = self.field.role == ID or occurs_in(old, sample.input_text)
        return is_copied and occurs_in(new, sample.input_text) and not _in_key(sample, old)


def _retype(value: Any) -> Any:
    """The value as another JSON type."""
    if type(value) is not str:
        return dumps(value)
    if value.isdecimal() and len(value) < 19:
        return int(value)
    return [value]


def _in_key(sample: Sample, value: Any) -> bool:
    return any(are_alike(value, wanted) for _, wanted in sample.key_values if not is_container(wanted))


def _key_allows_both(sample: Sample, old: Any, new: Any) -> bool:
    """Whether one list in the answer key holds both values, as it does for a choice of right answers."""
    return any(
        type(options) is list and all(any(are_alike(value, option) for option in options) for value in (old, new))
        for _, options in sample.key_values
    )


def _same_question(a: Sample, b: Sample) -> bool:
    """Whether two answers share a case, an input or a key, so that one may well be right for the other."""
    shared = [root for root in ("input", "expected") if root in a.case_parts and root in b.case_parts]
    return a.case is b.case or any(equal(a.case_parts[root], b.case_parts[root]) for root in shared)
