"""What the clean answers hold at each path, and so what kind of thing it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from markscheme.engine.runtime.values import identity, is_empty
from markscheme.model.paths import JsonPath, pattern_of
from markscheme.probe.paths import is_container, last_name
from markscheme.probe.seeds import Seed

ID, AMOUNT, LABEL, STRUCTURE, PROSE = ROLES = ("id", "amount", "label", "structure", "prose")  # as they are ranked

_NAMES_AN_ID = re.compile(r"(?i:(?:^|[_\W])(?:id|code|sku|ref|number|no|zip|phone)s?$)|[a-z]Ids?$")
_AMOUNT = re.compile(r"[-+$€£¥₩]?(?:0|[1-9][\d,]*)(?:\.\d+)? ?%?")
_CODE = re.compile(r"\S*\d\S*")
_MAX_LABELS = 12
_LONGEST_LABEL = 40
_SHORTEST_ID = 4


class Place(NamedTuple):
    specimen: Seed
    path: JsonPath
    value: Any


class Field:
    """All the places that share a pattern."""

    def __init__(self, pattern: JsonPath) -> None:
        self.pattern = pattern
        self.places: list[Place] = []

    @cached_property
    def values(self) -> list[Any]:
        return [place.value for place in self.places if not is_empty(place.value)]

    @cached_property
    def types(self) -> set[type]:
        return {type(place.value) for place in self.places}

    @cached_property
    def is_closed(self) -> bool:
        """Whether the same few short strings come again and again."""
        if not all(type(value) is str and len(value) <= _LONGEST_LABEL for value in self.values):
            return False
        # Arms and repeats that agree on one case are no sign of that.
        seen = {(place.specimen.id, identity(place.value)) for place in self.places if not is_empty(place.value)}
        return 0 < len(set(self.values)) <= min(_MAX_LABELS, len(seen) // 2)

    @cached_property
    def role(self) -> str:
        values = self.values
        if not values or any(map(is_container, values)):
            return STRUCTURE
        if all(type(value) is bool for value in values):
            return LABEL
        texts = [str(value).strip() if type(value) is str else "1" for value in values]
        if any(len(text) > 2 * _LONGEST_LABEL or len(text.split()) > 3 for text in texts) and not self.is_closed:
            return PROSE
        if _NAMES_AN_ID.search(last_name(self.pattern)):
            return ID
        if all(_AMOUNT.fullmatch(text) for text in texts):
            is_serial = len(set(map(len, texts))) == 1 and len(texts[0]) >= _SHORTEST_ID and texts[0].isdecimal()
            return ID if is_serial else AMOUNT
        return ID if any(_CODE.fullmatch(text) for text in texts) else LABEL


def fields_of(specimens: Iterable[Seed]) -> dict[JsonPath, Field]:
    fields: dict[JsonPath, Field] = {}
    for specimen in specimens:
        for path, value in specimen.places:
            pattern = pattern_of(path)
            if pattern not in fields:
                fields[pattern] = Field(pattern)
            fields[pattern].places.append(Place(specimen, path, value))
    return fields
