"""The language's values: JSON's, held as plain Python data, and the missing value."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Final

# Kinds are bits, so that "a string or a list" is STRING | LIST.
NULL, BOOLEAN, NUMBER, STRING, LIST, OBJECT = 1, 2, 4, 8, 16, 32
ANY = NULL | BOOLEAN | NUMBER | STRING | LIST | OBJECT
ABSENT = 64

_KIND_NAMES = {
    STRING: "a string",
    NUMBER: "a number",
    BOOLEAN: "true or false",
    LIST: "a list",
    OBJECT: "an object",
    NULL: "null",
    ABSENT: "missing",
}
_EXACT_FLOATS = 2.0**53


class Missing:
    """The type of MISSING: an absent key or index. It is not null."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "missing"


MISSING: Final = Missing()

KIND_OF_TYPE: dict[type, int] = {
    type(None): NULL,
    bool: BOOLEAN,
    int: NUMBER,
    float: NUMBER,
    str: STRING,
    list: LIST,
    dict: OBJECT,
    Missing: ABSENT,
}


def kind_of(value: Any) -> int:
    return KIND_OF_TYPE[type(value)]


def name_kinds(kinds: int) -> str:
    return " or ".join(name for kind, name in _KIND_NAMES.items() if kinds & kind)


def comparable(number: int | float) -> int | float:
    """A huge float as the integer that it was written as, so that `1e23` equals its 24 digits."""
    if type(number) is float and abs(number) >= _EXACT_FLOATS:
        from decimal import Decimal

        return int(Decimal(repr(number)))
    return number


def equal(a: Any, b: Any) -> bool:
    """JSON equality. Python's own would have `True == 1`, at any depth."""
    kind = type(a)
    if kind is not type(b):
        return kind_of(a) == kind_of(b) == NUMBER and comparable(a) == comparable(b)
    if kind is list:
        return len(a) == len(b) and all(map(equal, a, b))
    if kind is dict:
        return a.keys() == b.keys() and all(equal(value, b[key]) for key, value in a.items())
    return bool(a == b)


def identity(value: Any) -> Hashable:
    """A hashable stand-in: two values have the same one exactly when they are `equal`."""
    kind = type(value)
    if kind is list:
        return LIST, tuple(map(identity, value))
    if kind is dict:
        return OBJECT, frozenset((key, identity(item)) for key, item in value.items())
    if kind is bool:
        return BOOLEAN, value
    return comparable(value) if kind is float else value


def is_empty(value: Any) -> bool:
    kind = type(value)
    if kind is str:
        return not value.strip()
    return not value if kind is list or kind is dict else value is None or value is MISSING
