"""Arithmetic as on paper: a float stands for its shortest decimal spelling, and results are rounded once."""

from __future__ import annotations

from functools import cache, reduce
from typing import TYPE_CHECKING, Any

from markscheme import limits
from markscheme.engine.functions.arguments import ordered_kind, require_items, shown, whole
from markscheme.engine.functions.registry import BadArgument, GraderFault, builtin
from markscheme.engine.runtime.values import (
    ABSENT,
    BOOLEAN,
    LIST,
    MISSING,
    NUMBER,
    STRING,
    comparable,
    kind_of,
    name_kinds,
)

if TYPE_CHECKING:
    from decimal import Context

Number = int | float

_MAX_BITS = limits.MAX_INTEGER_DIGITS * 10 // 3
_LAST_FRACTION = 2**53  # from here up, a float holds less than the nearest integer does
_FLOAT_PLACES = 400  # more decimal places than any float has


@cache
def _exact() -> Context:
    import decimal

    return decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def as_ratio(number: Number) -> tuple[int, int]:
    if isinstance(number, int):
        return number, 1
    return _exact().create_decimal(repr(number)).as_integer_ratio()


def quotient(top: int, bottom: int) -> Number:
    """The JSON number nearest to a ratio of integers."""
    floor, rest = divmod(top, bottom)
    if not rest:
        return floor
    if abs(floor) >= _LAST_FRACTION:
        return floor + (2 * abs(rest) >= abs(bottom))
    return top / bottom


def _not_vanished(top: int, bottom: int, position: int) -> Number:
    result = quotient(top, bottom)
    if top and not result:
        raise BadArgument(position, "makes the result too small to tell from zero")
    return result


def add(a: Number, b: Number) -> Number:
    if type(a) is int and type(b) is int:
        return a + b
    (p, q), (r, s) = as_ratio(a), as_ratio(b)
    return quotient(p * s + r * q, q * s)


def subtract(a: Number, b: Number) -> Number:
    return add(a, -b)


def multiply(a: Number, b: Number) -> Number:
    (p, q), (r, s) = as_ratio(a), as_ratio(b)
    if p.bit_length() + r.bit_length() > _MAX_BITS:
        raise GraderFault(f"a product would have more than {limits.MAX_INTEGER_DIGITS:,} digits")
    return p * r if q == s == 1 else _not_vanished(p * r, q * s, 0 if q > s else 1)


def divide(a: Number, b: Number) -> Number:
    _require_divisor(b)
    (p, q), (r, s) = as_ratio(a), as_ratio(b)
    return _not_vanished(p * s, q * r, 0 if q > abs(r) else 1)


def modulo(a: Number, b: Number) -> Number:
    """The remainder has the divisor's sign, as in Python."""
    _require_divisor(b)
    if type(a) is int and type(b) is int:
        return a % b
    (p, q), (r, s) = as_ratio(a), as_ratio(b)
    return quotient((p * s) % (r * q), q * s)


def _require_divisor(number: Number) -> None:
    if not number:
        raise BadArgument(1, "is zero, and nothing can be divided by zero")


@builtin(LIST, returns=NUMBER)
def sum_(list: list[Any]) -> Number:
    require_items(list, NUMBER)
    integers: int = sum(item for item in list if type(item) is int)
    floats = [repr(item) for item in list if type(item) is float]
    if not floats:
        return integers
    exact = _exact()
    top, bottom = reduce(exact.add, map(exact.create_decimal, floats)).as_integer_ratio()
    return quotient(top + integers * bottom, bottom)


@builtin(NUMBER, returns=NUMBER)
def abs_(x: Number) -> Number:
    return abs(x)


@builtin(NUMBER, NUMBER, returns=NUMBER)
def round_(x: Number, digits: Number = 0) -> Number:
    """Halves go away from zero."""
    top, bottom = as_ratio(x)
    places = max(-top.bit_length() - 1, min(whole(digits, 1), _FLOAT_PLACES))
    up, down = 10 ** max(places, 0), 10 ** max(-places, 0)
    units = (2 * abs(top) * up + bottom * down) // (2 * bottom * down)
    return quotient((-units if top < 0 else units) * down, up)


@builtin(NUMBER, NUMBER, NUMBER, NUMBER, returns=BOOLEAN)
def near(a: Number, b: Number, abs: Number = 0, rel: Number = 0) -> bool:
    for position, tolerance in ((2, abs), (3, rel)):
        if tolerance < 0:
            raise BadArgument(position, f"is {shown(tolerance)}, and a tolerance cannot be negative")
    (p, q), (r, s) = as_ratio(a), as_ratio(b)
    gap = max(p * s - r * q, r * q - p * s)  # over q * s
    (abs_top, abs_bottom), (rel_top, rel_bottom) = as_ratio(abs), as_ratio(rel)
    return gap * abs_bottom <= abs_top * q * s or gap * rel_bottom <= rel_top * max(r, -r) * q


@builtin(LIST | NUMBER | STRING, returns=NUMBER | STRING | ABSENT)
def min_(*values: Any) -> Any:
    return min(_rivals(values), key=comparable, default=MISSING)


@builtin(LIST | NUMBER | STRING, returns=NUMBER | STRING | ABSENT)
def max_(*values: Any) -> Any:
    return max(_rivals(values), key=comparable, default=MISSING)


def _rivals(values: tuple[Any, ...]) -> Any:
    """The items of one list, or several values: all numbers or all strings."""
    if len(values) == 1:
        if type(values[0]) is not list:
            raise BadArgument(0, f"is {shown(values[0])}, which is not a list")
        require_items(values[0], ordered_kind(values[0]))
        return values[0]
    kind = ordered_kind(values)
    for position, value in enumerate(values):
        if kind_of(value) != kind:
            raise BadArgument(position, f"is {shown(value)}, which is not {name_kinds(kind)}")
    return values
