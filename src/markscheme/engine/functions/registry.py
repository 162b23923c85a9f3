"""What the built-in functions share: the `@builtin` decorator, their two errors, and tests of their arguments."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from markscheme import limits
from markscheme.engine.values import NUMBER, STRING, comparable, format_types, type_of

F = TypeVar("F", bound=Callable[..., Any])

_VARIADIC = 0x04  # inspect.CO_VARARGS, without the cost of importing inspect

_MAX_VALUE_CHARS = 40


class BadArgument(Exception):
    """An argument that cannot be used. The condition is undecided, and that argument takes the blame.

    `problem` follows the argument's source text: "holds "5", which is not a number".
    """

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position = position
        self.problem = problem


class GraderError(Exception):
    """The grader itself failed, whatever the answer was: a timeout, a broken schema. Always a suite error."""


class Builtin(NamedTuple):
    """A function that checks can call, with its signature."""

    name: str
    run: Callable[..., Any]
    parameters: tuple[str, ...]
    kinds: tuple[int, ...]  # the JSON types that each parameter takes
    defaults: tuple[Any, ...]  # of the last parameters
    variadic: bool  # the last parameter takes one or more arguments
    returns: int
    regex: int | None  # the position of a parameter that is a regex


BUILTINS: dict[str, Builtin] = {}


def builtin(*kinds: int, returns: int, regex: int | None = None) -> Callable[[F], F]:
    """Declare a function under its Python name, less a trailing underscore.

    The engine checks each argument against `kinds` and passes all by position, so the function
    never sees a missing value or a wrong type. `returns` includes ABSENT if it can give MISSING.
    """

    def declare(run: F) -> F:
        code = run.__code__
        variadic = bool(code.co_flags & _VARIADIC)
        count = code.co_argcount
        if variadic:
            count += 1
        parameters = code.co_varnames[:count]
        name = run.__name__.removesuffix("_")
        BUILTINS[name] = Builtin(name, run, parameters, kinds, run.__defaults__ or (), variadic, returns, regex)
        return run

    return declare


def format_value(value: Any) -> str:
    """A value as JSON, short enough for one clause of a message."""
    from markscheme.model import json_text as strict

    text = strict.dumps(value)
    if len(text) <= _MAX_VALUE_CHARS:
        return text
    return text[: _MAX_VALUE_CHARS - 1] + "…"


def require_items(items: list[Any], item_type: int, position: int = 0) -> None:
    """Raise unless every item has this JSON type."""
    for item in items:
        if type_of(item) != item_type:
            raise BadArgument(position, f"holds {format_value(item)}, which is not {format_types(item_type)}")


def ordering_type(items: list[Any] | tuple[Any, ...]) -> int:
    """The type that all items must have to be ordered: string if there are strings and no numbers, else number."""
    kinds = set(map(type_of, items))
    if STRING in kinds and NUMBER not in kinds:
        return STRING
    return NUMBER


def require_nonempty(text: str, position: int) -> None:
    """Raise if a string to search for is empty."""
    if not text:
        raise BadArgument(position, "is an empty string, which is found everywhere")


def require_integer(number: int | float, position: int) -> int:
    """The number as an integer. Raises if it has a fraction."""
    if number != int(number):
        raise BadArgument(position, f"is {format_value(number)}, which is not a whole number")
    return int(comparable(number))


def require_size(size: int, function: str) -> None:
    """Raise if `function` is about to build a value past the size limit."""
    if size > limits.MAX_VALUE_SIZE:
        raise GraderError(f"{function} would build a value past the size limit of {limits.MAX_VALUE_SIZE:,}")


def lazy_regex(pattern: str) -> Callable[[], re.Pattern[str]]:
    """A function that returns the compiled pattern. Compiling on first use keeps start-up quick."""
    return cache(lambda: re.compile(pattern))
