"""Prompts as sandboxed Jinja: the same input always gives the same text, and a missing value is an error."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from traceback import walk_tb
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, user_error

_INCLUDES = (nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)
_LITERAL_HINT = "to keep braces as they are, put {% raw %} and {% endraw %} around them"


class _Missing(jinja2.StrictUndefined):
    __slots__ = ()
    # Inside a list, Jinja would print the word "Undefined".
    __repr__ = jinja2.StrictUndefined._fail_with_undefined_error


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # `order.items` means the field of that name, not the dict's method.
        if type(obj) is dict and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def join_path(self, template: str, parent: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(parent), template))


def _reject_callables(value: Any) -> Any:
    """Return a value that is about to be printed. A function there is a misspelt field."""
    if callable(value) and not isinstance(value, jinja2.Undefined):
        raise jinja2.UndefinedError(f"{getattr(value, '__name__', 'a name')!r} is undefined")
    return value


@lru_cache(maxsize=256)  # suites often share a file
def strings_in_tags(text: str) -> frozenset[str]:
    """Return the strings in a template's tags, which include the paths that it includes. It need not be valid."""
    strings = set()
    with suppress(jinja2.TemplateSyntaxError):
        for _, token_type, token in jinja2.Environment().lex(text):
            if token_type == "string":
                strings.add(token[1:-1])
    return frozenset(strings)


class Template:
    """A prompt as a Jinja template. `read_include` returns the text of a file that it includes."""

    def __init__(self, text: str, path: str, read_include: Callable[[str], str]) -> None:
        self._path = path
        self._read_include = read_include
        self._texts = {path: text}
        self._sandbox = _Sandbox(
            loader=jinja2.FunctionLoader(lambda name: (self._text_of(name), name, lambda: True)),
            undefined=_Missing,
            keep_trailing_newline=True,
            finalize=_reject_callables,
        )
        # Random text would make every stored answer stale.
        del self._sandbox.filters["random"], self._sandbox.globals["lipsum"]

    def render(self, names: dict[str, Any]) -> str:
        """Return the filled-in text. Raises MarkschemeError with the line at which that fails."""
        try:
            return self._compiled.render(names)
        except MarkschemeError:
            raise
        except jinja2.TemplateSyntaxError as error:
            problem = f"this prompt is not valid Jinja: {error.message}"
            raise self._error_at(problem, _LITERAL_HINT, error.filename or self._path, error.lineno) from None
        except Exception as error:
            raise self._render_error(error, names) from None

    def included(self) -> list[str]:
        """Return the paths of the files that the template includes, at any depth."""
        paths = [self._path]
        for path in paths:
            with suppress(MarkschemeError, jinja2.TemplateError):
                paths += [found for found in dict.fromkeys(self._direct_includes(path)) if found not in paths]
        return paths[1:]

    @cached_property
    def _compiled(self) -> jinja2.Template:
        self._direct_includes(self._path)
        return self._sandbox.get_template(self._path)

    def _text_of(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._read_include(path)
            self._direct_includes(path)
        return self._texts[path]

    def _direct_includes(self, path: str) -> list[str]:
        named = []
        for node in self._sandbox.parse(self._text_of(path), path, path).find_all(_INCLUDES):
            target = node.template  # type: ignore[attr-defined]
            if not (isinstance(target, nodes.Const) and type(target.value) is str):
                raise user_error(
                    "a prompt includes a file by its name", 'write {% include "part.md" %}', path, node.lineno
                )
            named.append(self._sandbox.join_path(target.value, path))
        return named

    def _render_error(self, error: Exception, names: dict[str, Any]) -> MarkschemeError:
        places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        path, line = next((place for place in reversed(places) if place[0] in self._texts), (self._path, 0))
        found = re.search(r"'(\w+)'(?: is undefined)?$", str(error))
        word = ""
        if found and isinstance(error, jinja2.UndefinedError):
            word = found[1]
        hint = f"a prompt reads the case's input, which here gives: {', '.join(list(names)[:20])}"
        if word in ("expected", "case"):
            hint = f"the answer key is kept from prompts; {hint}"
        elif word:
            hint = did_you_mean(word, names.keys() - {word}, hint)
        return self._error_at(f"cannot fill in the prompt: {error}", hint, path, line, word)

    def _error_at(self, message: str, hint: str, path: str, line: int, word: str = "") -> MarkschemeError:
        lines = self._texts.get(path, "").split("\n")
        # A system prompt written inside grade.toml has no lines of its own.
        if not 0 < line <= len(lines) or path.endswith(".toml"):
            return user_error(message, hint, path)
        excerpt = lines[line - 1]
        column = max(0, excerpt.find("{"))
        if word and word in excerpt[column:]:
            column = excerpt.find(word, column)
        return MarkschemeError(Diagnostic(message, hint, path, line, column + 1, excerpt, len(word) or 1))
