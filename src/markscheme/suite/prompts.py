"""A prompt's text, filled in from a case's input. Jinja is loaded only for what needs it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markscheme.suite.templates import Template

Include = Callable[[str], str]
"""Gives the text of the file at a path, or raises MarkschemeError if a prompt may not read it."""

_FIELD = re.compile(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}")
_MARKUP = re.compile(r"\{[{%#]|\{\Z")
_JINJA_WORDS = frozenset(("true", "false", "none", "True", "False", "None", "not", "self"))


class Prompt:
    def __init__(self, text: str, path: str, include: Include) -> None:
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        self._include = include
        self._pieces = _FIELD.split(self.text)
        self._fields = frozenset(self._pieces[1::2])
        self.is_plain = not (self._fields & _JINJA_WORDS or any(map(_MARKUP.search, self._pieces[::2])))

    def render(self, given: Any) -> str:
        names = {"input": given, **given} if type(given) is dict else {"input": given}
        if not (self.is_plain and self._fields <= names.keys()):
            return self.template.render(names)
        pieces = self._pieces.copy()
        pieces[1::2] = [str(names[field]) for field in pieces[1::2]]
        return "".join(pieces)

    def included(self) -> list[str]:
        """The paths of the files that it includes, at any depth."""
        return self.template.included() if "{%" in self.text else []

    @cached_property
    def template(self) -> Template:
        from markscheme.suite.templates import Template

        return Template(self.text, self.path, self._include)
