"""Functions on lists, objects and nested values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from markscheme import limits
from markscheme.engine.functions.registry import (
    GraderError,
    builtin,
    ordering_type,
    require_integer,
    require_items,
    require_size,
)
from markscheme.engine.values import ABSENT, ANY, BOOLEAN, LIST, MISSING, NUMBER, OBJECT, comparable, equal, identity
from markscheme.model.paths import spell_path

Items = list[Any]

_MAX_RANGE = limits.MAX_VALUE_SIZE // 8  # an integer takes far more memory than a character
_MAX_PAIRS = 4_000_000

PathItem = dict[str, Any]
"""An item of the result of `leaves`, `diff` or `fields`: a `path`, and the values there."""

_PATH_ITEM_SIZE = 16  # what an item counts for against the size limit, besides its path


@builtin(LIST, returns=ANY | ABSENT)
def first(list: Items) -> Any:
    """The first item. Missing for an empty list."""
    if not list:
        return MISSING
    return list[0]


@builtin(LIST, returns=ANY | ABSENT)
def last(list: Items) -> Any:
    """The last item. Missing for an empty list."""
    if not list:
        return MISSING
    return list[-1]


@builtin(LIST, returns=LIST)
def unique(list: Items) -> Items:
    """The list without repeats, keeping the first of each."""
    seen: dict[Hashable, Any] = {}
    for item in list:
        seen.setdefault(identity(item), item)
    return [*seen.values()]


@builtin(LIST, returns=LIST)
def sorted_(list: Items) -> Items:
    """A list of numbers, or of strings, in ascending order."""
    require_items(list, ordering_type(list))
    return sorted(list, key=comparable)


@builtin(NUMBER, returns=LIST)
def range_(n: int | float) -> list[int]:
    """The integers from 0 up to, but not including, `n`."""
    length = require_integer(n, 0)
    if length > _MAX_RANGE:
        raise GraderError(f"range would build a list of more than {_MAX_RANGE:,} numbers")
    return list(range(max(length, 0)))


@builtin(LIST, LIST, ANY, returns=LIST)
def without(a: Items, b: Items, by: Callable[[Any, Any], bool] | None = None) -> Items:
    """The items of `a` that are left when each item of `b` cancels one that it equals, or that `by` pairs it with."""
    if by is None:
        return _without_equals(a, b)
    return _without_partners(a, b, by)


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


@builtin(LIST, LIST, LIST, returns=BOOLEAN)
def follows_order(list: Items, a: Items, b: Items) -> bool:
    """Whether a list is in the order of `a` and `b`, two sortings that break ties in opposite ways.

    Wherever `a` and `b` have had the same items so far, a run of ties ends, and the list must have had those too.
    """
    if not len(list) == len(a) == len(b):
        return False
    start = 0
    surplus: Counter[Hashable] = Counter()  # of `a` over `b`, with no zero counts
    for end, (in_a, in_b) in enumerate(zip(a, b, strict=True), start=1):
        for key, change in ((identity(in_a), 1), (identity(in_b), -1)):
            surplus[key] += change
            if not surplus[key]:
                del surplus[key]
        if not surplus:
            if _without_equals(list[start:end], a[start:end]):
                return False
            start = end
    return True


def require_few_pairs(a: Items, b: Items, function: str) -> None:
    """Raise if trying each item of one list with each of another would take too long."""
    if len(a) * len(b) > _MAX_PAIRS:
        raise GraderError(f"{function} would try {len(a):,} by {len(b):,} pairs, and the limit is {_MAX_PAIRS:,}")


def _without_partners(a: Items, b: Items, fits: Callable[[Any, Any], bool]) -> Items:
    require_few_pairs(a, b, "without")
    # Every pair is tried, so that an item which cannot be compared is met wherever it stands.
    # Each item gets one bit for each item of `b` that it fits, parsed from binary digits for speed.
    options = [int("0" + "".join("01"[fits(item, other)] for other in b), 2) for item in a]
    matching = _Matching(options, len(b))
    return [item for index, item in enumerate(a) if not matching.add(index)]


class _Matching:
    """A maximum matching, grown by augmenting paths. An item once paired stays paired.

    Sets of partners are the bits of an integer, which keeps a dense table quick.
    """

    def __init__(self, options: list[int], partners: int) -> None:
        self.options = options
        self.free = (1 << partners) - 1
        self.searchable = self.free  # the partners that an augmenting path may still pass through
        self.owner: dict[int, int] = {}
        self.partner: dict[int, int] = {}

    def add(self, item: int) -> bool:
        """Pair the item, moving others to new partners if need be. Returns whether that was possible."""
        unseen = self.searchable
        wanted_by: dict[int, int] = {}
        queue = [item]
        for current in queue:
            reachable = self.options[current] & unseen
            if free := reachable & self.free:
                self._augment(current, free.bit_length() - 1, wanted_by)
                return True
            unseen ^= reachable
            while reachable:
                taken = reachable.bit_length() - 1
                reachable ^= 1 << taken
                wanted_by[taken] = current
                queue.append(self.owner[taken])
        self.searchable = unseen  # a partner that led to no free one never will
        return False

    def _augment(self, item: int, partner: int, wanted_by: dict[int, int]) -> None:
        """Give `item` the free partner, and pass each released one back along the path."""
        self.free ^= 1 << partner
        while True:
            released = self.partner.get(item)
            self.owner[partner], self.partner[item] = item, partner
            if released is None:
                return
            item, partner = wanted_by[released], released


@builtin(OBJECT, returns=LIST)
def keys(x: dict[str, Any]) -> list[str]:
    """The keys of an object, in order."""
    return list(x)


@builtin(OBJECT, returns=LIST)
def values(x: dict[str, Any]) -> list[Any]:
    """The values of an object, in order."""
    return list(x.values())


@builtin(ANY, returns=LIST)
def leaves(x: Any) -> list[PathItem]:
    """The `path` and `value` of everything in `x` that is not a list or an object."""
    return collect_path_items(_leaves(x, ""), "leaves")


@builtin(ANY, ANY, returns=LIST)
def diff(a: Any, b: Any) -> list[PathItem]:
    """Each place where two values differ: its `path`, and `left` and `right` where that side has a value."""
    return collect_path_items(_differences(a, b, ""), "diff")


def _leaves(value: Any, path: str) -> Iterator[PathItem]:
    if type(value) in (dict, list):
        for step, child in _children(value).items():
            yield from _leaves(child, extend_path(path, step))
    else:
        yield {"path": path, "value": value}


def _differences(a: Any, b: Any, path: str) -> Iterator[PathItem]:
    if type(a) is type(b) and type(a) in (dict, list):
        left, right = _children(a), _children(b)
        for step in left | right:
            yield from _differences(left.get(step, MISSING), right.get(step, MISSING), extend_path(path, step))
    elif not equal(a, b):
        difference: PathItem = {"path": path}
        if a is not MISSING:
            difference["left"] = a
        if b is not MISSING:
            difference["right"] = b
        yield difference


def _children(value: Any) -> dict[Any, Any]:
    if type(value) is dict:
        return value
    return dict(enumerate(value))


def extend_path(path: str, step: str | int) -> str:
    """The path of a key or an index below `path`."""
    return spell_path((step,), path).removeprefix(".")


def collect_path_items(items: Iterable[PathItem], function: str) -> list[PathItem]:
    """The items as a list. Raises as soon as they pass the size limit."""
    collected, size = [], 0
    for item in items:
        size += len(item["path"]) + _PATH_ITEM_SIZE
        require_size(size, function)
        collected.append(item)
    return collected
