"""Functions that line up two values: `pairs` for the items of two lists, and `fields` for nested data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from markscheme.engine.functions.assignment import best_pairing
from markscheme.engine.functions.containers import Items, PathItem, collect_path_items, extend_path, require_few_pairs
from markscheme.engine.functions.registry import builtin
from markscheme.engine.values import ABSENT, ANY, LIST, MISSING, equal, identity, is_empty
from markscheme.model.measures import DROPPED, INVENTED, RIGHT, WRONG
from markscheme.model.paths import JsonPath

Steps = tuple[tuple[str | int | None, str | int | None], ...]
"""The way to a field: at each level, its key or index in `got` and in `want`. An unpaired item has one index."""


@builtin(LIST, LIST, ANY, returns=LIST)
def pairs(a: Items, b: Items, by: Callable[[Any, Any], float]) -> Items:
    """The one-to-one pairing with the greatest total score, as `{left, right}`. An unpaired item has one side."""
    require_few_pairs(a, b, "pairs")
    partners = best_pairing([[max(by(left, right), 0) for right in b] for left in a])
    return [_present(left=_item(a, left), right=_item(b, right)) for left, right in _line_up(a, b, partners)]


@builtin(ANY | ABSENT, ANY, returns=LIST)
def fields(got: Any, want: Any) -> list[PathItem]:
    """The `path`, `outcome`, `got` and `want` of each scalar on either side. List items pair in any order."""
    return collect_path_items((field for field, _ in _compare(got, want, "", ())), "fields")


def locate_fields(got: Any, want: Any) -> list[Steps]:
    """The steps that lead to each item of `fields(got, want)`."""
    return [steps for _, steps in _compare(got, want, "", ())]


def _present(**sides: Any) -> dict[str, Any]:
    """An object of the sides that are not missing."""
    return {name: value for name, value in sides.items() if value is not MISSING}


def _line_up(a: Items, b: Items, partners: dict[int, int]) -> Iterator[tuple[int | None, int | None]]:
    """Each index of `a` with its partner's or None, and then those that are left of `b`."""
    yield from ((index, partners.get(index)) for index in range(len(a)))
    paired = set(partners.values())
    yield from ((None, index) for index in range(len(b)) if index not in paired)


def _item(items: Items, index: int | None) -> Any:
    if index is None:
        return MISSING
    return items[index]


def _compare(got: Any, want: Any, path: str, steps: Steps) -> Iterator[tuple[PathItem, Steps]]:
    has_got, has_want = not is_empty(got), not is_empty(want)
    if not has_got:
        got = MISSING
    if not has_want:
        want = MISSING
    if type(got) is dict and not has_want:
        want = {}
    elif type(got) is list and not has_want:
        want = []
    elif type(want) in (dict, list) and not has_got:
        got = type(want)()

    if type(got) is type(want) is dict:
        for key in got | want:
            values = got.get(key, MISSING), want.get(key, MISSING)
            yield from _compare(*values, extend_path(path, key), (*steps, (key, key)))
    elif type(got) is type(want) is list:
        for left, right in _line_up(got, want, _pair_items(got, want)):
            yield from _compare(_item(got, left), _item(want, right), f"{path}[*]", (*steps, (left, right)))
    elif has_got and has_want:
        outcome = RIGHT if equal(got, want) else WRONG
        yield {"path": path, "outcome": outcome, "got": got, "want": want}, steps
    elif has_got:
        yield {"path": path, "outcome": INVENTED, "got": got}, steps
    elif has_want:
        yield {"path": path, "outcome": DROPPED, "want": want}, steps


def _pair_items(got: Items, want: Items) -> dict[int, int]:
    """The index in `want` of each paired item of `got`, so as to make the most scalars right."""
    # No pairing does better by parting two equal items, and most items are equal.
    waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index in reversed(range(len(want))):
        waiting[identity(want[index])].append(index)
    partners = {}
    for index, item in enumerate(got):
        if equals := waiting.get(identity(item)):
            partners[index] = equals.pop()
    rows = [index for index, item in enumerate(got) if index not in partners and type(item) in (dict, list)]
    columns = sorted(index for indexes in waiting.values() for index in indexes if type(want[index]) in (dict, list))
    if rows and columns:
        require_few_pairs(rows, columns, "fields")
        scores = _score_items([_Contents(got[row]) for row in rows], [_Contents(want[column]) for column in columns])
        partners |= {rows[row]: columns[column] for row, column in best_pairing(scores).items()}
    return partners


def _score_items(got: list[_Contents], want: list[_Contents]) -> list[list[int]]:
    """The score of each pair: the scalars that it makes right, and to settle ties, the paths that it shares."""
    weight = 1 + sum(len(item.paths) for item in want)  # one more right outweighs all shared paths

    def score(left: _Contents, right: _Contents) -> int:
        if count := left.count_right(right):
            return count * weight + len(left.paths & right.paths)
        return 0

    return [[score(left, right) for right in want] for left in got]


class _Contents:
    """What a list item holds, in a form that is quick to compare with many others."""

    def __init__(self, item: Any) -> None:
        self.paths: set[JsonPath] = set()
        """The path of each scalar that no list holds."""
        self.scalars: set[Hashable] = set()
        """Each scalar with its path. One that a list holds is numbered, as it may be there twice."""
        self.nested: defaultdict[JsonPath, list[_Contents]] = defaultdict(list)
        """The lists and objects inside each list, which need a pairing of their own."""
        self._add(item, ())

    def count_right(self, other: _Contents) -> int:
        """How many scalars are right if the two items are paired."""
        count = len(self.scalars & other.scalars)
        for path, items in self.nested.items():
            if others := other.nested.get(path):
                scores = [[left.count_right(right) for right in others] for left in items]
                count += sum(scores[row][column] for row, column in best_pairing(scores).items())
        return count

    def _add(self, value: Any, path: JsonPath) -> None:
        if type(value) is dict:
            for key, child in value.items():
                self._add(child, (*path, key))
        elif type(value) is list:
            seen: Counter[Hashable] = Counter()
            for item in value:
                if type(item) in (dict, list):
                    self.nested[path].append(_Contents(item))
                elif not is_empty(item):
                    seen[identity(item)] += 1
                    self.scalars.add((path, identity(item), seen[identity(item)]))
        elif not is_empty(value):
            self.paths.add(path)
            self.scalars.add((path, identity(value)))
