"""The language's values and their types: JSON's, held as plain Python data, and the missing value."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Final

# Each type is a bit, so that "a string or a list" is STRING | LIST.
NULL, BOOLEAN, NUMBER, STRING, LIST, OBJECT = 1, 2, 4, 8, 16, 32
ANY = NULL | BOOLEAN | NUMBER | STRING | LIST | OBJECT
ABSENT = 64  # the type of MISSING

_TYPE_NAMES = {
    STRING: "a string",
    NUMBER: "a number",
    BOOLEAN: "true or false",
    LIST: "a list",
    OBJECT: "an object",
    NULL: "null",
    ABSENT: "missing",
}
_MAX_EXACT_FLOAT = 2.0**53


class Missing:
    """The class of MISSING, which is what an absent key or index gives. It is not null."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "missing"


MISSING: Final = Missing()

TYPE_BITS: dict[type, int] = {
    type(None): NULL,
    bool: BOOLEAN,
    int: NUMBER,
    float: NUMBER,
    str: STRING,
    list: LIST,
    dict: OBJECT,
    Missing: ABSENT,
}
"""The type bit for each Python class that holds a value."""


def type_of(value: Any) -> int:
    """Return the type bit of a value."""
    return TYPE_BITS[type(value)]


def format_types(types: int) -> str:
    """Return a set of types in words, such as "a string or a list"."""
    return " or ".join(name for bit, name in _TYPE_NAMES.items() if types & bit)


def comparable(number: int | float) -> int | float:
    """Return a huge float as the integer that it was written as, so that `1e23` equals its 24 digits."""
    if type(number) is float and abs(number) >= _MAX_EXACT_FLOAT:
        from decimal import Decimal

        return int(Decimal(repr(number)))
    return number


def equal(a: Any, b: Any) -> bool:
    """Whether two values are equal as JSON. Python's own `==` would have `True == 1`, at any depth."""
    cls = type(a)
    if cls is not type(b):
        return type_of(a) == type_of(b) == NUMBER and comparable(a) == comparable(b)
    if cls is list:
        return len(a) == len(b) and all(map(equal, a, b))
    if cls is dict:
        return a.keys() == b.keys() and all(equal(value, b[key]) for key, value in a.items())
    return bool(a == b)


def identity(value: Any) -> Hashable:
    """Return a hashable key for a value. Two values have the same key exactly when they are `equal`."""
    cls = type(value)
    if cls is list:
        return LIST, tuple(map(identity, value))
    if cls is dict:
        return OBJECT, frozenset((key, identity(item)) for key, item in value.items())
    if cls is bool:
        return BOOLEAN, value
    if cls is float:
        return comparable(value)
    hashable: Hashable = value
    return hashable


def from_identity(key: Any) -> Any:
    """Return a value that has this `identity`. Equal values give the very same one: a whole number is an integer."""
    if type(key) is float and key.is_integer():
        return int(key)
    if type(key) is not tuple:
        return key
    kind, content = key
    if kind == LIST:
        return list(map(from_identity, content))
    if kind == OBJECT:
        return {name: from_identity(item) for name, item in sorted(content, key=lambda member: member[0])}
    return content


def is_empty(value: Any) -> bool:
    """Whether a value is missing, null, a blank string, or a list or object with nothing in it."""
    cls = type(value)
    if cls is str:
        return not value.strip()
    if cls is list or cls is dict:
        return not value
    return value is None or value is MISSING
