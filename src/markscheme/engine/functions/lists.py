"""Functions on lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from markscheme import limits
from markscheme.engine.functions.arguments import ordered_kind, require_items, whole
from markscheme.engine.functions.registry import GraderFault, builtin
from markscheme.engine.runtime.values import ABSENT, ANY, LIST, MISSING, NUMBER, comparable, identity

Items = list[Any]

_MAX_RANGE = limits.MAX_VALUE_SIZE // 8  # an integer takes far more memory than a character
_MAX_PAIRS = 4_000_000


@builtin(LIST, returns=ANY | ABSENT)
def first(list: Items) -> Any:
    return list[0] if list else MISSING


@builtin(LIST, returns=ANY | ABSENT)
def last(list: Items) -> Any:
    return list[-1] if list else MISSING


@builtin(LIST, returns=LIST)
def unique(list: Items) -> Items:
    seen: dict[Hashable, Any] = {}
    for item in list:
        seen.setdefault(identity(item), item)
    return [*seen.values()]


@builtin(LIST, returns=LIST)
def sorted_(list: Items) -> Items:
    require_items(list, ordered_kind(list))
    return sorted(list, key=comparable)


@builtin(NUMBER, returns=LIST)
def range_(n: int | float) -> list[int]:
    length = whole(n, 0)
    if length > _MAX_RANGE:
        raise GraderFault(f"range would build a list of more than {_MAX_RANGE:,} numbers")
    return list(range(max(length, 0)))


@builtin(LIST, LIST, ANY, returns=LIST)
def without(a: Items, b: Items, by: Callable[[Any, Any], bool] | None = None) -> Items:
    return _without_equals(a, b) if by is None else _without_partners(a, b, by)


def _without_equals(a: Items, b: Items) -> Items:
    unpaired = Counter(map(identity, b))
    left = []
    for item in a:
        key = identity(item)
        if unpaired[key]:
            unpaired[key] -= 1
        else:
            left.append(item)
    return left


def _without_partners(a: Items, b: Items, fits: Callable[[Any, Any], bool]) -> Items:
    if len(a) * len(b) > _MAX_PAIRS:
        raise GraderFault(f"without would try {len(a):,} by {len(b):,} pairs, and the limit is {_MAX_PAIRS:,}")
    # Every pair is tried, so that an item which cannot be compared is met wherever it stands.
    options = [int("0" + "".join("01"[fits(item, other)] for other in b), 2) for item in a]
    pairing = _Pairing(options, len(b))
    return [item for index, item in enumerate(a) if not pairing.add(index)]


class _Pairing:
    """A maximum matching, grown by augmenting paths. An item once paired stays paired.

    Sets of partners are the bits of an integer, which keeps a dense table quick.
    """

    def __init__(self, options: list[int], partners: int) -> None:
        self.options = options
        self.free = self.hopeful = (1 << partners) - 1
        self.owner: dict[int, int] = {}
        self.partner: dict[int, int] = {}

    def add(self, item: int) -> bool:
        unseen = self.hopeful
        wanted_by: dict[int, int] = {}
        queue = [item]
        for asker in queue:
            reach = self.options[asker] & unseen
            if free := reach & self.free:
                self._shift(asker, free.bit_length() - 1, wanted_by)
                return True
            unseen ^= reach
            while reach:
                taken = reach.bit_length() - 1
                reach ^= 1 << taken
                wanted_by[taken] = asker
                queue.append(self.owner[taken])
        self.hopeful = unseen  # what led nowhere now never will
        return False

    def _shift(self, item: int, partner: int, wanted_by: dict[int, int]) -> None:
        """Give `item` the free partner, and pass each released one back along the path."""
        self.free ^= 1 << partner
        while True:
            released = self.partner.get(item)
            self.owner[partner], self.partner[item] = item, partner
            if released is None:
                return
            item, partner = wanted_by[released], released
