"""Conditions that are neither true nor false: the exceptions that say why, and who is to blame.

A condition is undecided when an operand is unusable, when the answer holds no JSON, or when it needs a part of the
answer that was cut off. The lists and objects that a cut left open are here too, as reading past their end raises.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from markscheme.engine.functions.registry import BadArgument
from markscheme.engine.values import equal
from markscheme.model.paths import JsonPath, spell_path
from markscheme.syntax.nodes import Expr

OPEN_LIST, OPEN_OBJECT = 128, 256  # type bits, which follow those in `values`

Frame = dict[Any, Any]
"""In the traced build, the latest value of each expression in one check or one call."""


class Operand(NamedTuple):
    """An expression in the place where it is used, as the compiler saw it."""

    node: Expr
    from_answer: bool
    """Whether its value depends on the answer. If so the model is blamed for a bad value, and if not the suite."""
    wanted: int
    """The types that its place takes."""


class Undecided(Exception):
    """Raised when a condition is neither true nor false."""


class Truncated(Undecided):
    """The condition needs a part of the answer that was cut off."""

    def __init__(self, path: str) -> None:
        self.path = path


class Unreadable(Undecided):
    """The condition reads `output`, and the answer holds no JSON."""


class BadOperand(Undecided):
    """An operand was missing, of the wrong type or unusable."""

    def __init__(self, operand: Operand, value: Any, frame: Frame | None, problem: str = "") -> None:
        self.operand = operand
        self.value = value
        self.frame = frame
        self.problem = problem


def is_suite_error(cause: Exception) -> bool:
    """Whether the suite, and not the model, is to blame for what stopped a check."""
    if type(cause) is BadOperand:
        return not cause.operand.from_answer
    return not isinstance(cause, Undecided)


def wrong_type(operand: Operand, value: Any, frame: Frame | None) -> Undecided:
    """Return the exception for a value whose type the operand's place does not take."""
    if type(value) in OPEN_TYPES:
        return Truncated(value.path)
    return BadOperand(operand, value, frame)


def blame_argument(
    error: BadArgument, operands: tuple[Operand, ...], values: tuple[Any, ...], frame: Frame | None
) -> Undecided:
    """Return the exception for the argument that a function refused."""
    position = min(error.position, len(operands) - 1)
    return BadOperand(operands[position], values[position], frame, error.problem)


class OpenObject:
    """An object that was still open when the answer was cut. Asking for a key that did not arrive raises Truncated.

    It is no subclass of dict, so no operation can take it for a whole value by accident.
    """

    __slots__ = ("arrived", "path")

    def __init__(self, arrived: dict[str, Any], path: str) -> None:
        self.arrived = arrived
        self.path = path

    def field(self, key: str) -> Any:
        """Return the value of a key. There is no `[key]`, which compiled checks count on to work only for a dict."""
        if key not in self.arrived:
            raise Truncated(spell_path((key,), self.path))
        return self.arrived[key]

    def __contains__(self, key: str) -> bool:
        if key not in self.arrived:
            raise Truncated(spell_path((key,), self.path))
        return True


class OpenList:
    """A list that was still open when the answer was cut. Reading past the items that arrived raises Truncated.

    It is no subclass of list, so no operation can take it for a whole value by accident.
    """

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
    """Return `value` with each container along `open_path` wrapped as an open one."""
    if open_path is None:
        return value
    arrived = value.copy()
    if open_path:
        key = open_path[0]
        arrived[key] = mark_open(value[key], open_path[1:], spell_path((key,), root))
    if type(value) is dict:
        return OpenObject(arrived, root)
    return OpenList(arrived, root)


def arrived_part(value: Any) -> Any:
    """Return what arrived of an open list or object, and any other value as it is."""
    if type(value) in OPEN_TYPES:
        return value.arrived
    return value
