"""How a built-in function is declared, and how it refuses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_VARIADIC = 0x04  # inspect.CO_VARARGS, without the cost of importing inspect


class BadArgument(Exception):
    """An argument that cannot be used. The condition is undecided, and that argument takes the blame.

    `problem` follows the argument's source text: "holds "5", which is not a number".
    """

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position = position
        self.problem = problem


class GraderFault(Exception):
    """The grader itself failed, whatever the answer was: a timeout, a broken schema. Always a suite error."""


class Builtin(NamedTuple):
    name: str
    run: Callable[..., Any]
    parameters: tuple[str, ...]
    kinds: tuple[int, ...]
    defaults: tuple[Any, ...]  # of the last parameters
    variadic: bool  # the last parameter takes one or more arguments
    returns: int
    regex: int | None  # the position of a parameter that is a regex


BUILTINS: dict[str, Builtin] = {}


def builtin(*kinds: int, returns: int, regex: int | None = None) -> Callable[[F], F]:
    """Declare a function under its Python name, less a trailing underscore.

    The engine checks each argument against `kinds` and passes all by position, so the function
    never sees a missing value or a wrong kind. `returns` includes ABSENT if it can give MISSING.
    """

    def declare(run: F) -> F:
        code = run.__code__
        variadic = bool(code.co_flags & _VARIADIC)
        parameters = code.co_varnames[: code.co_argcount + variadic]
        name = run.__name__.removesuffix("_")
        BUILTINS[name] = Builtin(name, run, parameters, kinds, run.__defaults__ or (), variadic, returns, regex)
        return run

    return declare
