"""Prompts that are a string constant in a Python file, named as `app.py:NAME`. The file is parsed and never run."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from string import Formatter
from typing import Any

from markscheme.diagnostics import MarkschemeError, did_you_mean, user_error
from markscheme.files.text import read_bytes
from markscheme.suite.field_names import names_in_prompt
from markscheme.suite.prompts import Prompt, names_for

_CLEANERS: dict[str, Callable[[str], str]] = {"dedent": textwrap.dedent, "cleandoc": inspect.cleandoc}
_STRIP_METHODS = ("strip", "lstrip", "rstrip")
_JINJA_MARKUP = re.compile(r"\{[{%#]")
_CONSTANT_HINT = "assign it once, at the top level, from string literals or other such constants"


class CodePrompt(Prompt):
    """A constant's text. It is filled in as `str.format` would if it has a `{field}` of the input, or else as Jinja."""

    def __init__(self, path: str, name: str) -> None:
        module = _Module(path)
        super().__init__(module.constant(name), path, self._refuse_include)
        self.name = name
        self.format_fields = _format_fields(self.text)
        """The fields in single braces, such as `order[id]`."""
        self._format_names = {_first_name(field) for field in self.format_fields}
        self._line = module.assignments[name][0].lineno

    def render(self, case_input: Any) -> str:
        """Return the text, filled in from a case's input."""
        names = names_for(case_input)
        # With no Jinja in it either, a field that the input lacks would be sent unfilled.
        has_only_format_fields = self._format_names and not _JINJA_MARKUP.search(self.text)
        if has_only_format_fields or not self._format_names.isdisjoint(names):
            return self._format(names)
        try:
            return super().render(case_input)
        except MarkschemeError as error:
            first = error.diagnostics[0]
            raise user_error(first.message, first.hint, self.path, self._line) from None

    def names(self) -> list[str]:
        """Return the names and keys that the prompt reads."""
        return [*re.findall(r"\w+", " ".join(self.format_fields)), *names_in_prompt(self.text)]

    @cached_property
    def reads_whole_input(self) -> bool:
        """Whether the prompt reads `input` itself."""
        return "input" in self._format_names or super().reads_whole_input

    def _format(self, names: dict[str, Any]) -> str:
        try:
            return _InputFormatter().vformat(self.text, (), names)
        except KeyError as error:
            problem = f"{error.args[0]!r} is undefined"
            known = f"the case's input gives: {', '.join(list(names)[:20])}; write {{{{ and }}}} for plain braces"
            hint = did_you_mean(str(error.args[0]), names, known)
        except (ValueError, IndexError, TypeError) as error:
            problem, hint = str(error), "write {{ and }} for plain braces, as str.format needs"
        raise user_error(f"cannot fill in the prompt {self.name}: {problem}", hint, self.path, self._line)

    def _refuse_include(self, path: str) -> str:
        raise user_error("a prompt in code cannot include a file", "join the constants with + instead", self.path)


class _InputFormatter(Formatter):
    """`str.format` over JSON data. `{order.id}` reads a key, and never a Python attribute."""

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, str]:
        first, *steps = re.split(r"[.\[]", field_name.replace("]", ""))
        value = kwargs[first]
        for step in steps:
            if type(value) is list and step.isdecimal():
                value = value[int(step)]
            elif type(value) is dict:
                value = value[step]
            else:
                raise KeyError(field_name)
        return value, first


def _format_fields(text: str) -> list[str]:
    fields = []
    with suppress(ValueError):  # a stray brace, which matters only if the text is then used as a format
        for _, field, _, _ in Formatter().parse(text):
            if field and _first_name(field).isidentifier():
                fields.append(field)
    return fields


def _first_name(field: str) -> str:
    return re.split(r"[.\[]", field)[0]


class _Module:
    """The top-level assignments of a Python file."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            tree = ast.parse(read_bytes(path), path)
        except (SyntaxError, ValueError, RecursionError) as error:
            message = f"this is not valid Python: {getattr(error, 'msg', error)}"
            raise user_error(message, "the prompt is read from it", path, getattr(error, "lineno", 0) or 0) from None
        self.assignments: dict[str, list[ast.stmt]] = {}
        """The top-level statements that bind each name."""
        for statement in tree.body:
            for name in _bound_names(statement):
                self.assignments.setdefault(name, []).append(statement)

    def constant(self, name: str, before: int | None = None) -> str:
        """Return the string that is assigned to `name`. `before` is the line of the statement that uses it."""
        if name not in self.assignments:
            hint = did_you_mean(name, self.assignments, _CONSTANT_HINT)
            raise user_error(f"there is no constant `{name}` in this file", hint, self.path, before or 0)
        *earlier, statement = self.assignments[name]
        if earlier:
            raise user_error(f"`{name}` is assigned more than once", _CONSTANT_HINT, self.path, statement.lineno)
        match statement:
            case ast.Assign(targets=[ast.Name(), *_], value=value) | ast.AnnAssign(value=ast.expr() as value):
                if before is None or statement.lineno < before:
                    return self._string(value, statement.lineno)
        raise self._not_constant(statement.lineno)

    def _string(self, node: ast.expr, line: int) -> str:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id=name):
                return self.constant(name, before=line)
            case ast.BinOp(op=ast.Add()):
                return self._string(node.left, line) + self._string(node.right, line)
            case ast.JoinedStr(values=pieces):
                return "".join(self._string(piece, line) for piece in pieces)
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self._string(node.value, line)
            case ast.Call(func=ast.Attribute(attr=method, value=inner), args=[], keywords=[]) if (
                method in _STRIP_METHODS
            ):
                return str(getattr(self._string(inner, line), method)())
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[inner]) if name in _CLEANERS:
                return _CLEANERS[name](self._string(inner, line))
        raise self._not_constant(node.lineno)

    def _not_constant(self, line: int) -> MarkschemeError:
        return user_error(
            "this prompt is not a string constant, and the file is never run", _CONSTANT_HINT, self.path, line
        )


def _bound_names(node: ast.AST) -> set[str]:
    """The names that a statement assigns to in the module's own scope."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension):
        return set()
    if isinstance(node, ast.AnnAssign) and node.value is None:
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in _bound_names(child)}
