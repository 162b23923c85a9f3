"""The values that good answers hold at each pattern, and the role that they play there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from markscheme.engine.functions.appears import appears_in
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import BadArgument, GraderError
from markscheme.engine.values import equal, identity, is_empty
from markscheme.model.paths import JsonPath, pattern_of
from markscheme.suggest.samples import Sample, is_container, last_name

ID = "id"
AMOUNT = "amount"
LABEL = "label"
STRUCTURE = "structure"
PROSE = "prose"
ROLES = (ID, AMOUNT, LABEL, STRUCTURE, PROSE)
"""The roles of fields, starting with the one where a wrong value matters most."""

_ID_NAME = re.compile(r"(?i:(?:^|[_\W])(?:id|code|sku|ref|number|no|zip|phone)s?$)|[a-z]Ids?$")
_AMOUNT = re.compile(r"[-+$€£¥₩]?(?:0|[1-9][\d,]*)(?:\.\d+)? ?%?")
_CODE = re.compile(r"\S*\d\S*")
_MAX_LABELS = 12
_MAX_LABEL_LENGTH = 40
_MIN_ID_LENGTH = 4


class Place(NamedTuple):
    """One value in one answer."""

    sample: Sample
    path: JsonPath
    value: Any


class Field:
    """All the places that share a pattern, such as `output.lines[*].sku`."""

    def __init__(self, pattern: JsonPath) -> None:
        self.pattern = pattern
        self.places: list[Place] = []

    @cached_property
    def values(self) -> list[Any]:
        """The values that are not empty."""
        return [place.value for place in self.places if not is_empty(place.value)]

    @cached_property
    def types(self) -> set[type]:
        """The Python types of all the values."""
        return {type(place.value) for place in self.places}

    @cached_property
    def is_closed(self) -> bool:
        """Whether the same few short strings come again and again."""
        if not all(type(value) is str and len(value) <= _MAX_LABEL_LENGTH for value in self.values):
            return False
        # Arms and repeats that agree on one case are no sign of that.
        seen = {(place.sample.id, identity(place.value)) for place in self.places if not is_empty(place.value)}
        return 0 < len(set(self.values)) <= min(_MAX_LABELS, len(seen) // 2)

    @cached_property
    def role(self) -> str:
        """One of ROLES, guessed from the field's name and values."""
        values = self.values
        if not values or any(map(is_container, values)):
            return STRUCTURE
        if all(type(value) is bool for value in values):
            return LABEL
        # A JSON number counts as an amount however many digits it has, so "1" stands for each.
        texts = [value.strip() if type(value) is str else "1" for value in values]
        if any(len(text) > 2 * _MAX_LABEL_LENGTH or len(text.split()) > 3 for text in texts) and not self.is_closed:
            return PROSE
        if _ID_NAME.search(last_name(self.pattern)):
            return ID
        if all(_AMOUNT.fullmatch(text) for text in texts):
            have_one_length = len(set(map(len, texts))) == 1
            if have_one_length and len(texts[0]) >= _MIN_ID_LENGTH and texts[0].isdecimal():
                return ID
            return AMOUNT
        if any(_CODE.fullmatch(text) for text in texts):
            return ID
        return LABEL


def find_fields(samples: Iterable[Sample]) -> dict[JsonPath, Field]:
    """The fields of some answers, by pattern."""
    fields: dict[JsonPath, Field] = {}
    for sample in samples:
        for path, value in sample.values:
            pattern = pattern_of(path)
            if pattern not in fields:
                fields[pattern] = Field(pattern)
            fields[pattern].places.append(Place(sample, path, value))
    return fields


def occurs_in(value: Any, text: str) -> bool:
    """Whether `value appears in text` holds. It is false where that would be an error."""
    try:
        return type(value) in (str, int, float) and appears_in(value, text)
    except (BadArgument, GraderError):
        return False


def are_alike(a: Any, b: Any) -> bool:
    """Whether two values are equal but for letter case, spacing, or quotes around a number."""
    if type(a) is str and type(b) is str:
        return fold(a).strip() == fold(b).strip()
    for text, number in ((a, b), (b, a)):
        if type(text) is str and type(number) in (int, float):
            return len(text) < 30 and not any(map(str.isalpha, text)) and occurs_in(number, text)
    return equal(a, b)
