"""Containers that were still open when the answer was cut.

They are no subclasses of dict and list, so no operation can take one for a whole value by accident.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme.engine.runtime.values import equal
from markscheme.model.paths import JsonPath, spell_path

OPEN_LIST, OPEN_OBJECT = 128, 256  # kinds, beside those of engine.values


class Undecided(Exception):
    """A condition that is neither true nor false."""


class Truncated(Undecided):
    """The condition needs something that the cut took."""

    def __init__(self, path: str) -> None:
        self.path = path


class OpenObject:
    __slots__ = ("arrived", "path")

    def __init__(self, arrived: dict[str, Any], path: str) -> None:
        self.arrived = arrived
        self.path = path

    def __getitem__(self, key: str) -> Any:
        if key not in self.arrived:
            raise Truncated(spell_path((key,), self.path))
        return self.arrived[key]

    def __contains__(self, key: str) -> bool:
        self[key]
        return True


class OpenList:
    __slots__ = ("arrived", "path")

    def __init__(self, arrived: list[Any], path: str) -> None:
        self.arrived = arrived
        self.path = path

    def __getitem__(self, index: int) -> Any:
        if not 0 <= index < len(self.arrived):
            raise Truncated(spell_path((index,), self.path))
        return self.arrived[index]

    def __iter__(self) -> Iterator[Any]:
        yield from self.arrived
        raise Truncated(spell_path((len(self.arrived),), self.path))

    def __contains__(self, wanted: Any) -> bool:
        return any(type(item) not in OPEN_TYPES and equal(item, wanted) for item in self)


OPEN_TYPES = (OpenList, OpenObject)


def mark_open(value: Any, open_path: JsonPath | None, root: str) -> Any:
    """`value`, with each container along `open_path` marked as open."""
    if open_path is None:
        return value
    arrived = value.copy()
    if open_path:
        step = open_path[0]
        arrived[step] = mark_open(value[step], open_path[1:], spell_path((step,), root))
    return OpenObject(arrived, root) if type(value) is dict else OpenList(arrived, root)
