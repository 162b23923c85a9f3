"""Prompts as sandboxed Jinja: the same input always gives the same text, and a missing value is an error."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property
from traceback import walk_tb
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, fault
from markscheme.suite.prompts import Include

_INCLUDES = (nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)
_LITERAL_HINT = "to keep braces as they are, put {% raw %} and {% endraw %} around them"


class _Missing(jinja2.StrictUndefined):
    __slots__ = ()
    # Inside a list, Jinja would print the word "Undefined".
    __repr__ = jinja2.StrictUndefined._fail_with_undefined_error


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # `order.items` means the field of that name, not the dict's method.
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)

    def join_path(self, template: str, parent: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(parent), template))


def _printed(value: Any) -> Any:
    if callable(value) and not isinstance(value, jinja2.Undefined):
        raise jinja2.UndefinedError(f"{getattr(value, '__name__', 'a name')!r} is undefined")
    return value


class Template:
    def __init__(self, text: str, path: str, include: Include) -> None:
        self._path = path
        self._include = include
        self._texts = {path: text}
        self._sandbox = _Sandbox(
            loader=jinja2.FunctionLoader(lambda name: (self._text_of(name), name, lambda: True)),
            undefined=_Missing,
            keep_trailing_newline=True,
            finalize=_printed,
        )
        # Chance would make every stored answer stale.
        del self._sandbox.filters["random"], self._sandbox.globals["lipsum"]

    def render(self, names: dict[str, Any]) -> str:
        try:
            return self._compiled.render(names)
        except MarkschemeError:
            raise
        except jinja2.TemplateSyntaxError as error:
            problem = f"this prompt is not valid Jinja: {error.message}"
            raise self._fault(problem, _LITERAL_HINT, error.filename or self._path, error.lineno) from None
        except Exception as error:
            raise self._render_fault(error, names) from None

    def included(self) -> list[str]:
        paths = [self._path]
        for path in paths:
            with suppress(MarkschemeError, jinja2.TemplateError):
                paths += [found for found in dict.fromkeys(self._named_in(path)) if found not in paths]
        return paths[1:]

    @cached_property
    def _compiled(self) -> jinja2.Template:
        self._named_in(self._path)
        return self._sandbox.get_template(self._path)

    def _text_of(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._include(path)
            self._named_in(path)
        return self._texts[path]

    def _named_in(self, path: str) -> list[str]:
        named = []
        for node in self._sandbox.parse(self._text_of(path), path, path).find_all(_INCLUDES):
            target = node.template  # type: ignore[attr-defined]
            if not (isinstance(target, nodes.Const) and type(target.value) is str):
                raise fault("a prompt includes a file by its name", 'write {% include "part.md" %}', path, node.lineno)
            named.append(self._sandbox.join_path(target.value, path))
        return named

    def _render_fault(self, error: Exception, names: dict[str, Any]) -> MarkschemeError:
        places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        path, line = next((place for place in reversed(places) if place[0] in self._texts), (self._path, 0))
        found = re.search(r"'(\w+)'(?: is undefined)?$", str(error))
        word = found[1] if found and isinstance(error, jinja2.UndefinedError) else ""
        hint = f"a prompt reads the case's input, which here gives: {', '.join(list(names)[:20])}"
        if word in ("expected", "case"):
            hint = f"the answer key is kept from prompts; {hint}"
        elif word:
            hint = did_you_mean(word, names.keys() - {word}, hint)
        return self._fault(f"cannot fill in the prompt: {error}", hint, path, line, word)

    def _fault(self, message: str, hint: str, path: str, line: int, word: str = "") -> MarkschemeError:
        lines = self._texts.get(path, "").split("\n")
        # A system prompt written inside grade.toml has no lines of its own.
        if not 0 < line <= len(lines) or path.endswith(".toml"):
            return fault(message, hint, path)
        excerpt = lines[line - 1]
        opening = max(0, excerpt.find("{"))
        at = excerpt.find(word, opening) if word and word in excerpt[opening:] else opening
        return MarkschemeError(Diagnostic(message, hint, path, line, at + 1, excerpt, len(word) or 1))
