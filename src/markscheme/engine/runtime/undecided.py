"""Why a condition could not be decided, and whose fault that is."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.engine.functions.registry import BadArgument
from markscheme.engine.runtime.truncated import OPEN_TYPES, Truncated, Undecided
from markscheme.syntax.nodes import Expr

Frame = dict[Any, Any]
"""In the traced build, the latest value of each expression in one check or one call."""


class Operand(NamedTuple):
    node: Expr
    from_answer: bool
    wanted: int
    """The kinds that its place takes."""


class BadOperand(Undecided):
    """An operand was missing, of the wrong kind or unusable."""

    def __init__(self, operand: Operand, value: Any, frame: Frame | None, problem: str = "") -> None:
        self.operand = operand
        self.value = value
        self.frame = frame
        self.problem = problem


class Unreadable(Undecided):
    """The condition reached `output`, and the answer holds no JSON."""


def refuse(operand: Operand, value: Any, frame: Frame | None) -> Undecided:
    return Truncated(value.path) if type(value) in OPEN_TYPES else BadOperand(operand, value, frame)


def refuse_as(operand: Operand, wanted: int, value: Any, frame: Frame | None) -> Undecided:
    return refuse(operand._replace(wanted=wanted), value, frame)


def blame(error: BadArgument, operands: tuple[Operand, ...], values: tuple[Any, ...], frame: Frame | None) -> Undecided:
    position = min(error.position, len(operands) - 1)
    return BadOperand(operands[position], values[position], frame, error.problem)


def is_suites_fault(cause: Exception) -> bool:
    return not cause.operand.from_answer if type(cause) is BadOperand else not isinstance(cause, Undecided)
