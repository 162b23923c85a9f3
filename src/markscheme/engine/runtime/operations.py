"""The operators that compiled checks call. The generated code handles the commonest types itself."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import repeat
from typing import Any

from markscheme.engine import values
from markscheme.engine.functions import arithmetic
from markscheme.engine.functions.registry import BadArgument, GraderError
from markscheme.engine.runtime.undecided import (
    OPEN_TYPES,
    BadOperand,
    Frame,
    OpenList,
    OpenObject,
    Operand,
    Truncated,
    wrong_type,
)
from markscheme.engine.values import LIST, MISSING, NUMBER, OBJECT, STRING, Missing, comparable, equal, type_of
from markscheme.limits import MAX_VALUE_SIZE

OperandPair = tuple[Operand, Operand]

NO_JSON = Missing()
"""The `output` of a step, or the `arguments` of a call, that holds no JSON. Its fields cannot be known."""

_ITEM_SIZE = 8  # what one item of a list or an object counts towards MAX_VALUE_SIZE


def get_field(operand: Operand, base: Any, name: str, frame: Frame | None) -> Any:
    """Return `base.name`, for a base that is not a whole object."""
    if base is None or base is MISSING:
        return MISSING
    if type(base) is OpenObject:
        return base.field(name)
    if base is NO_JSON:
        raise BadOperand(operand, base, frame, "holds no JSON")
    raise BadOperand(operand, base, frame)


def get_item(operands: OperandPair, base: Any, key: Any, frame: Frame | None) -> Any:
    """Return `base[key]`, or MISSING if there is no such item."""
    base_operand, key_operand = operands
    cls = type(base)
    is_object = cls is dict or cls is OpenObject
    if not (is_object or cls is list or cls is str or cls is OpenList):
        return get_field(base_operand, base, key, frame)
    if is_object != (type(key) is str):
        if is_object:
            base_for_key, key_for_base = LIST, STRING
        else:
            base_for_key, key_for_base = OBJECT, NUMBER
        # Either could be the wrong one. The suite chose its own on purpose.
        if base_operand.from_answer and not key_operand.from_answer:
            raise BadOperand(base_operand._replace(wanted=base_for_key), base, frame)
        raise wrong_type(key_operand._replace(wanted=key_for_base), key, frame)
    if not is_object:
        key = to_integer(key_operand, key, frame)
    if cls is OpenObject:
        return base.field(key)
    try:
        return base[key]
    except LookupError:
        return MISSING


def to_integer(operand: Operand, number: int | float, frame: Frame | None) -> int:
    """Return a whole number as an int. A fraction leaves the condition undecided."""
    if number != int(number):
        raise BadOperand(operand, number, frame, "is not a whole number")
    return int(number)


def get_slice(base: Any, start: int | None, stop: int | None, step: int | None) -> Any:
    """Return `base[start:stop:step]`. A slice of a cut list must lie among the items that arrived whole."""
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


def compare_mixed(operands: OperandPair, a: Any, b: Any, frame: Frame | None) -> int:
    """Return the sign of `a - b`, for two operands of different Python classes."""
    for operand, value in zip(operands, (a, b), strict=True):
        if type(value) is str:
            raise wrong_type(operand._replace(wanted=NUMBER), value, frame)
    a, b = comparable(a), comparable(b)
    return int(a > b) - int(a < b)


def add(operands: OperandPair, a: Any, b: Any, frame: Frame | None) -> Any:
    """Return `a + b`, for two numbers, two strings or two lists."""
    a_type, b_type = type_of(a), type_of(b)
    if a_type == b_type == NUMBER:
        return arithmetic.add(a, b)
    if a_type == b_type:
        return limit_size(a + b)
    # Beside a number, the other operand is the wrong one. Otherwise it is the answer's.
    left, right = operands
    if b_type == NUMBER or (a_type != NUMBER and left.from_answer):
        raise wrong_type(left._replace(wanted=b_type), a, frame)
    raise wrong_type(right._replace(wanted=a_type), b, frame)


def is_member(operands: OperandPair, item: Any, container: Any, always_text: bool, frame: Frame | None) -> bool:
    """Whether `item in container`, for an item that is not a string.

    `always_text` says that the container is a string whatever the answer is, so the answer is not to blame for that.
    """
    if type(container) is list:
        return any(map(equal, repeat(item), container))
    if type(container) is OpenList:
        return item in container
    item_operand, container_operand = operands
    if type_of(item) == NUMBER and not item_operand.from_answer and container_operand.from_answer and not always_text:
        raise BadOperand(container_operand._replace(wanted=LIST), container, frame)
    raise wrong_type(item_operand._replace(wanted=STRING), item, frame)


def identities(items: list[Any]) -> frozenset[Hashable]:
    """Return the `identity` of each item, as a set."""
    return frozenset(map(values.identity, items))


def select_keys(frame: Frame, keys: list[Any]) -> Frame:
    """Return the part of a frame that has these keys."""
    return {key: frame[key] for key in keys if key in frame}


def is_empty(value: Any) -> bool:
    """Whether `value is empty`. That is undecided for a cut list or object in which nothing arrived."""
    if type(value) not in OPEN_TYPES:
        return type(value) is Missing or values.is_empty(value)
    if not value.arrived:
        raise Truncated(value.path)
    return False


def is_integer(value: Any) -> bool:
    """Whether `value is integer`, which holds for `2.0` too."""
    return type(value) is int or (type(value) is float and value.is_integer())


def any_or_all(operand: Operand, items: Any, stop_at: bool, frame: Frame | None) -> bool:
    """Return `any(items)` if `stop_at` is true, and `all(items)` if it is false."""
    for item in items:
        if type(item) is not bool:
            raise BadOperand(operand, items, frame, "holds an item that is not true or false")
        if item == stop_at:
            return stop_at
    return not stop_at


def make_by(result: Operand, function: Callable[..., Any], *leading: Any) -> Callable[[Any, Any], Any]:
    """Return a compiled `let` as a function of two values, for the `by` of `without` or `pairs`."""

    def by(a: Any, b: Any) -> Any:
        value = function(*leading, a, b)
        if not values.TYPE_BITS.get(type(value), 0) & result.wanted:
            raise wrong_type(result, value, None)
        return value

    return by


def limit_size(value: Any) -> Any:
    """Return a value that a check built, or raise if it is past the size limit.

    A shared part counts each time that it occurs, since every later walk pays for it each time.
    """
    size = 0
    pending = [value]
    while pending and size <= MAX_VALUE_SIZE:
        part = pending.pop()
        cls = type(part)
        if cls is str:
            size += len(part)
        elif cls is list:
            size += len(part) * _ITEM_SIZE
            pending += part
        elif cls is dict:
            size += len(part) * _ITEM_SIZE
            pending += part.values()
    if size > MAX_VALUE_SIZE:
        raise GraderError(f"the check built a value past the size limit of {MAX_VALUE_SIZE:,}; make it build less")
    return value
