"""What compiled checks call when an operand is not of the one kind that they handle in line."""

from __future__ import annotations

from typing import Any

from markscheme.engine.functions import arithmetic
from markscheme.engine.functions.registry import BadArgument, GraderFault
from markscheme.engine.runtime.truncated import OPEN_TYPES, OpenList, OpenObject, Truncated
from markscheme.engine.runtime.undecided import BadOperand, Frame, Operand, refuse, refuse_as
from markscheme.engine.runtime.values import (
    LIST,
    MISSING,
    NUMBER,
    OBJECT,
    STRING,
    Missing,
    comparable,
    equal,
    is_empty,
    kind_of,
)
from markscheme.limits import MAX_VALUE_SIZE

Pair = tuple[Operand, Operand]

NO_JSON = Missing()
"""The `output` of a step, or the `arguments` of a call, that holds no JSON. Its fields cannot be known."""

_ITEM_WEIGHT = 8


def field(operand: Operand, base: Any, name: str, frame: Frame | None) -> Any:
    if base is None or base is MISSING:
        return MISSING
    if type(base) is OpenObject:
        return base[name]
    raise BadOperand(operand, base, frame, "holds no JSON" if base is NO_JSON else "")


def index(operands: Pair, base: Any, key: Any, frame: Frame | None) -> Any:
    kind = type(base)
    keyed = kind is dict or kind is OpenObject
    if not (keyed or kind is list or kind is str or kind is OpenList):
        return field(operands[0], base, key, frame)
    if keyed != (type(key) is str):
        # Either could be the wrong one. The suite chose its own on purpose.
        if operands[0].from_answer and not operands[1].from_answer:
            raise BadOperand(operands[0]._replace(wanted=LIST if keyed else OBJECT), base, frame)
        raise refuse_as(operands[1], STRING if keyed else NUMBER, key, frame)
    try:
        return base[key if keyed else whole(operands[1], key, frame)]
    except LookupError:
        return MISSING


def whole(operand: Operand, number: int | float, frame: Frame | None) -> int:
    if number != int(number):
        raise BadOperand(operand, number, frame, "is not a whole number")
    return int(number)


def sliced(base: Any, start: int | None, stop: int | None, step: int | None) -> Any:
    if step == 0:
        raise BadArgument(-1, "is 0, which is no step")
    if type(base) is not OpenList:
        return base[start:stop:step]
    if stop is None or not 0 <= stop <= len(base.arrived) or (start or 0) < 0 or (step or 1) < 0:
        raise Truncated(base.path)
    items = base.arrived[start:stop:step]
    if items and type(items[-1]) in OPEN_TYPES:
        raise Truncated(items[-1].path)
    return items


def order(operands: Pair, a: Any, b: Any, frame: Frame | None) -> int:
    """The sign of `a - b`, for two operands of different types."""
    for operand, value in zip(operands, (a, b), strict=True):
        if type(value) is str:
            raise refuse_as(operand, NUMBER, value, frame)
    a, b = comparable(a), comparable(b)
    return int(a > b) - int(a < b)


def plus(operands: Pair, a: Any, b: Any, frame: Frame | None) -> Any:
    kinds = kind_of(a), kind_of(b)
    if kinds[0] != kinds[1]:
        at_fault = 1 - kinds.index(NUMBER) if NUMBER in kinds else int(not operands[0].from_answer)
        raise refuse_as(operands[at_fault], kinds[1 - at_fault], (a, b)[at_fault], frame)
    return arithmetic.add(a, b) if kinds[0] == NUMBER else weigh(a + b)


def member(operands: Pair, item: Any, container: Any, always_text: bool, frame: Frame | None) -> bool:
    """`item in container`, for an item that is not a string."""
    if type(container) is list:
        return any(equal(item, other) for other in container)
    if type(container) is OpenList:
        return item in container
    if kind_of(item) == NUMBER and not operands[0].from_answer and operands[1].from_answer and not always_text:
        raise BadOperand(operands[1]._replace(wanted=LIST), container, frame)
    raise refuse(operands[0]._replace(wanted=STRING), item, frame)


def empty(value: Any) -> bool:
    if type(value) not in OPEN_TYPES:
        return type(value) is Missing or is_empty(value)
    if not value.arrived:
        raise Truncated(value.path)
    return False


def integral(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def weigh(value: Any) -> Any:
    """Refuse a built value past the size limit. Shared parts count each time, since every later walk pays for them."""
    size = 0
    pending = [value]
    while pending and size <= MAX_VALUE_SIZE:
        part = pending.pop()
        kind = type(part)
        if kind is str:
            size += len(part)
        elif kind is list or kind is dict:
            size += len(part) * _ITEM_WEIGHT
            pending += part if kind is list else part.values()
    if size > MAX_VALUE_SIZE:
        raise GraderFault(f"the check built a value past the size limit of {MAX_VALUE_SIZE:,}; make it build less")
    return value
