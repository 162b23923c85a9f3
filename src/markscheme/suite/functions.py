"""The Python functions that `grade.toml` names, as functions of the check language."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, user_error
from markscheme.engine.check.analysis import ROOTS
from markscheme.engine.functions.registry import Builtin, GraderError
from markscheme.engine.values import ANY
from markscheme.suite.plain import to_json_data
from markscheme.suite.user_code import describe_exception, import_function, locate_exception

_NOT_GIVEN = object()


def load_functions(references: Mapping[str, str], folder: str, config_path: str) -> dict[str, Builtin]:
    """Import each function in `[functions]`, and return them by name. Raises MarkschemeError with every failure."""
    functions = {}
    errors: list[Diagnostic] = []
    for name, reference in references.items():
        try:
            if not name.isidentifier() or name in ROOTS:
                hint = f"use letters, digits and `_`, and none of {', '.join(ROOTS)}"
                raise user_error(f"a check cannot call a function named {name!r}", hint, config_path)
            functions[name] = _wrap_function(name, import_function(reference, folder, config_path), folder, config_path)
        except MarkschemeError as error:
            errors += error.diagnostics
    if errors:
        raise MarkschemeError(*dict.fromkeys(errors))
    return functions


def _wrap_function(name: str, function: Callable[..., Any], folder: str, config_path: str) -> Builtin:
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
        return _call(name, lambda: function(*positional, **keywords), folder)

    names = tuple(parameter.name for parameter in parameters)
    defaults = (_NOT_GIVEN,) * optional_count
    return Builtin(name, run, names, (ANY,) * len(names), defaults, is_variadic, ANY, None)


def _call(name: str, call: Callable[[], Any], folder: str) -> Any:
    """Return a function's result as JSON data. A failure is the grader's error, and never a finding."""
    try:
        result = call()
    except KeyboardInterrupt:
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
