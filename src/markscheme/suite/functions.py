"""The Python functions that `grade.toml` names, as functions of the check language."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from time import monotonic
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, user_error
from markscheme.engine.check.analysis import ROOTS
from markscheme.engine.functions.registry import Builtin, GraderError
from markscheme.engine.values import ANY
from markscheme.suite.plain import to_json_data
from markscheme.suite.time_limit import TimeLimitPassed, call_with_time_limit
from markscheme.suite.user_code import describe_exception, import_function, locate_exception

_NOT_GIVEN = object()
# A function that hangs on every answer is left uncalled for a while, or else a large suite would take days to fail.
_TIMEOUTS_BEFORE_PAUSE = 3
_LOST_SECONDS_BEFORE_PAUSE = 60.0
_PAUSE_SECONDS = 300.0


class _TimeLimit:
    """The time limit of one function, with its latest calls that passed it."""

    def __init__(self, name: str, seconds: float) -> None:
        self._name = name
        self._seconds = seconds
        self._timeouts_in_a_row = 0
        self._paused_until = 0.0
        self._late_arguments: tuple[Any, ...] | None = None

    def call(self, call: Callable[[], Any], arguments: tuple[Any, ...]) -> Any:
        """Return the result of `call`, which calls the function with `arguments`. Raises GraderError if it is late."""
        if not self._seconds:
            return call()
        if arguments == self._late_arguments:  # explaining an error runs its check again, which need not wait again
            self._late_arguments = None
            raise self._error("")
        if monotonic() < self._paused_until:
            raise self._error(" on several answers in a row, and was not called for this one")
        try:
            result = call_with_time_limit(call, self._seconds)
        except TimeLimitPassed:
            self._note_timeout(arguments)
            raise self._error("") from None
        self._timeouts_in_a_row = 0
        return result

    def _note_timeout(self, arguments: tuple[Any, ...]) -> None:
        self._late_arguments = arguments
        self._timeouts_in_a_row += 1
        lost_seconds = self._timeouts_in_a_row * self._seconds
        if self._timeouts_in_a_row >= _TIMEOUTS_BEFORE_PAUSE and lost_seconds >= _LOST_SECONDS_BEFORE_PAUSE:
            self._paused_until = monotonic() + _PAUSE_SECONDS

    def _error(self, when: str) -> GraderError:
        return GraderError(
            f"the Python function `{self._name}` passed its time limit of {self._seconds:g} seconds{when}; "
            "fix it, or raise `function_timeout` in grade.toml"
        )


def load_functions(references: Mapping[str, str], folder: str, config_path: str, timeout: float) -> dict[str, Builtin]:
    """Import each function in `[functions]`, and return them by name. Raises MarkschemeError with every failure."""
    functions = {}
    errors: list[Diagnostic] = []
    for name, reference in references.items():
        try:
            if not name.isidentifier() or name in ROOTS:
                hint = f"use letters, digits and `_`, and none of {', '.join(ROOTS)}"
                raise user_error(f"a check cannot call a function named {name!r}", hint, config_path)
            function = import_function(reference, folder, config_path)
            functions[name] = _wrap_function(name, function, folder, config_path, _TimeLimit(name, timeout))
        except MarkschemeError as error:
            errors += error.diagnostics
    if errors:
        raise MarkschemeError(*dict.fromkeys(errors))
    return functions


def _wrap_function(
    name: str, function: Callable[..., Any], folder: str, config_path: str, limit: _TimeLimit
) -> Builtin:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise user_error(
            f"the parameters of `{name}` cannot be read", "wrap it in a plain `def`", config_path
        ) from None
    if inspect.iscoroutinefunction(function):
        raise user_error(f"`{name}` is async", "a check calls a plain `def`", config_path)
    # A check can pass neither `**keywords` nor anything that follows `*arguments`.
    parameters = []
    optional_count = 0
    is_variadic = False
    for parameter in signature.parameters.values():
        if is_variadic or parameter.kind is parameter.VAR_KEYWORD:
            break
        parameters.append(parameter)
        is_variadic = parameter.kind is parameter.VAR_POSITIONAL
        if optional_count or is_variadic or parameter.default is not parameter.empty:
            optional_count += 1

    def run(*values: Any) -> Any:
        positional, keywords = [], {}
        for index, value in enumerate(values):
            parameter = parameters[min(index, len(parameters) - 1)]
            if value is _NOT_GIVEN and parameter.default is parameter.empty:
                continue
            argument = parameter.default if value is _NOT_GIVEN else to_json_data(value)
            if parameter.kind is parameter.KEYWORD_ONLY:
                keywords[parameter.name] = argument
            else:
                positional.append(argument)
        return limit.call(partial(_call, name, partial(function, *positional, **keywords), folder), values)

    names = tuple(parameter.name for parameter in parameters)
    defaults = (_NOT_GIVEN,) * optional_count
    return Builtin(name, run, names, (ANY,) * len(names), defaults, is_variadic, ANY, None)


def _call(name: str, call: Callable[[], Any], folder: str) -> Any:
    """Return a function's result as JSON data. A failure is the grader's error, and never a finding."""
    try:
        result = call()
    except (KeyboardInterrupt, TimeLimitPassed):
        raise
    except BaseException as error:
        path, line = locate_exception(error, folder)
        place = f" at {display_path(path)}:{line}" if path else ""
        raise GraderError(f"the Python function `{name}` raised {describe_exception(error)[:300]}{place}") from None
    try:
        return to_json_data(result)
    except MarkschemeError as error:
        problem = error.diagnostics[0].message
        raise GraderError(f"the Python function `{name}` must return JSON data, and {problem}") from None
