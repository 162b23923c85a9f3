"""Exact decimal arithmetic. A float stands for its shortest decimal spelling, and each result is rounded once."""

from __future__ import annotations

from functools import cache, lru_cache, reduce
from typing import TYPE_CHECKING, Any

from markscheme import limits
from markscheme.engine.functions.registry import (
    BadArgument,
    GraderError,
    builtin,
    format_value,
    ordering_type,
    require_integer,
    require_items,
)
from markscheme.engine.values import (
    ABSENT,
    BOOLEAN,
    LIST,
    MISSING,
    NUMBER,
    STRING,
    comparable,
    format_types,
    type_of,
)

if TYPE_CHECKING:
    from decimal import Context

Number = int | float

_MAX_BITS = limits.MAX_INTEGER_DIGITS * 10 // 3
_MAX_EXACT_FLOAT = 2**53  # from here up, a float holds less than the nearest integer does
_MAX_PLACES = 400  # more decimal places than any float has


@cache
def _exact_context() -> Context:
    import decimal

    return decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def as_ratio(number: Number) -> tuple[int, int]:
    """The numerator and denominator of a number as it is written, so that 0.1 is exactly 1/10."""
    if isinstance(number, int):
        return number, 1
    return _float_as_ratio(number)


@lru_cache(maxsize=4096)  # the same prices and rates keep coming
def _float_as_ratio(number: float) -> tuple[int, int]:
    return _exact_context().create_decimal(repr(number)).as_integer_ratio()


def quotient(top: int, bottom: int) -> Number:
    """The JSON number nearest to a ratio of integers."""
    floor, rest = divmod(top, bottom)
    if not rest:
        return floor
    if abs(floor) < _MAX_EXACT_FLOAT:
        return top / bottom
    if 2 * abs(rest) >= abs(bottom):
        return floor + 1
    return floor


def _quotient_without_underflow(top: int, bottom: int, blame_left: bool) -> Number:
    """The quotient. Raises, blaming one operand, if it is not zero but would round to zero."""
    result = quotient(top, bottom)
    if top and not result:
        raise BadArgument(0 if blame_left else 1, "makes the result too small to tell from zero")
    return result


def add(a: Number, b: Number) -> Number:
    """The exact `a + b`."""
    if type(a) is int and type(b) is int:
        return a + b
    (a_top, a_bottom), (b_top, b_bottom) = as_ratio(a), as_ratio(b)
    return quotient(a_top * b_bottom + b_top * a_bottom, a_bottom * b_bottom)


def subtract(a: Number, b: Number) -> Number:
    """The exact `a - b`."""
    return add(a, -b)


def multiply(a: Number, b: Number) -> Number:
    """The exact `a * b`."""
    if type(a) is int and type(b) is int and a.bit_length() + b.bit_length() <= _MAX_BITS:
        return a * b
    (a_top, a_bottom), (b_top, b_bottom) = as_ratio(a), as_ratio(b)
    if a_top.bit_length() + b_top.bit_length() > _MAX_BITS:
        raise GraderError(f"a product would have more than {limits.MAX_INTEGER_DIGITS:,} digits")
    if a_bottom == b_bottom == 1:
        return a_top * b_top
    return _quotient_without_underflow(a_top * b_top, a_bottom * b_bottom, blame_left=a_bottom > b_bottom)


def divide(a: Number, b: Number) -> Number:
    """The number nearest to `a / b`."""
    _require_divisor(b)
    (a_top, a_bottom), (b_top, b_bottom) = as_ratio(a), as_ratio(b)
    return _quotient_without_underflow(a_top * b_bottom, a_bottom * b_top, blame_left=a_bottom > abs(b_top))


def modulo(a: Number, b: Number) -> Number:
    """The remainder of `a / b`, which has the divisor's sign, as in Python."""
    _require_divisor(b)
    if type(a) is int and type(b) is int:
        return a % b
    (a_top, a_bottom), (b_top, b_bottom) = as_ratio(a), as_ratio(b)
    return quotient((a_top * b_bottom) % (b_top * a_bottom), a_bottom * b_bottom)


def _require_divisor(number: Number) -> None:
    if not number:
        raise BadArgument(1, "is zero, and nothing can be divided by zero")


@builtin(LIST, returns=NUMBER)
def sum_(list: list[Any]) -> Number:
    """The exact sum of a list of numbers."""
    total = 0
    for item in list:
        if type(item) is not int:
            return _sum_with_floats(list)
        total += item
    return total


def _sum_with_floats(items: list[Any]) -> Number:
    require_items(items, NUMBER)
    integers: int = sum(item for item in items if type(item) is int)
    floats = [repr(item) for item in items if type(item) is float]
    exact = _exact_context()
    top, bottom = reduce(exact.add, map(exact.create_decimal, floats)).as_integer_ratio()
    return quotient(top + integers * bottom, bottom)


@builtin(NUMBER, returns=NUMBER)
def abs_(x: Number) -> Number:
    """The number without its sign."""
    return abs(x)


@builtin(NUMBER, NUMBER, returns=NUMBER)
def round_(x: Number, digits: Number = 0) -> Number:
    """The number rounded to `digits` decimal places. Halves go away from zero."""
    top, bottom = as_ratio(x)
    places = max(-top.bit_length() - 1, min(require_integer(digits, 1), _MAX_PLACES))
    up, down = 10 ** max(places, 0), 10 ** max(-places, 0)
    units = (2 * abs(top) * up + bottom * down) // (2 * bottom * down)
    if top < 0:
        units = -units
    return quotient(units * down, up)


@builtin(NUMBER, NUMBER, NUMBER, NUMBER, returns=BOOLEAN)
def near(a: Number, b: Number, abs: Number = 0, rel: Number = 0) -> bool:
    """Whether `a` differs from `b` by at most `abs`, or by at most the fraction `rel` of `b`."""
    for position, tolerance in ((2, abs), (3, rel)):
        if tolerance < 0:
            raise BadArgument(position, f"is {format_value(tolerance)}, and a tolerance cannot be negative")
    (a_top, a_bottom), (b_top, b_bottom) = as_ratio(a), as_ratio(b)
    gap = max(a_top * b_bottom - b_top * a_bottom, b_top * a_bottom - a_top * b_bottom)  # over a_bottom * b_bottom
    (abs_top, abs_bottom), (rel_top, rel_bottom) = as_ratio(abs), as_ratio(rel)
    return (
        gap * abs_bottom <= abs_top * a_bottom * b_bottom or gap * rel_bottom <= rel_top * max(b_top, -b_top) * a_bottom
    )


@builtin(LIST | NUMBER | STRING, returns=NUMBER | STRING | ABSENT)
def min_(*values: Any) -> Any:
    """The least of a list or of several values. Missing for an empty list."""
    return min(_values_to_compare(values), key=comparable, default=MISSING)


@builtin(LIST | NUMBER | STRING, returns=NUMBER | STRING | ABSENT)
def max_(*values: Any) -> Any:
    """The greatest of a list or of several values. Missing for an empty list."""
    return max(_values_to_compare(values), key=comparable, default=MISSING)


def _values_to_compare(values: tuple[Any, ...]) -> Any:
    """The items of one list, or several values: all numbers or all strings."""
    if len(values) == 1:
        [items] = values
        if type(items) is not list:
            raise BadArgument(0, f"is {format_value(items)}, which is not a list")
        require_items(items, ordering_type(items))
        return items
    wanted_type = ordering_type(values)
    for position, value in enumerate(values):
        if type_of(value) != wanted_type:
            raise BadArgument(position, f"is {format_value(value)}, which is not {format_types(wanted_type)}")
    return values
