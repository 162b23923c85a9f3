"""A prompt's text, filled in from a case's input. Jinja is loaded only for what needs it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.suite.field_names import names_in_prompt

if TYPE_CHECKING:
    from markscheme.suite.templates import Template

ReadInclude = Callable[[str], str]
"""Returns the text of the file at a path, or raises MarkschemeError if a prompt may not read it."""

_FIELD = re.compile(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}")
_MARKUP = re.compile(r"\{[{%#]|\{\Z")
_JINJA_WORDS = frozenset(("true", "false", "none", "True", "False", "None", "not", "self"))


def names_for(case_input: Any) -> dict[str, Any]:
    """Return the names that a prompt can read: `input`, and each of its fields."""
    names = {"input": case_input}
    if type(case_input) is dict:
        names.update(case_input)
    return names


class Prompt:
    """A prompt's text. One that has only `{{ name }}` fields is filled in without Jinja."""

    def __init__(self, text: str, path: str, read_include: ReadInclude) -> None:
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        self._read_include = read_include
        # Text and field names alternate, so the names are at the odd indexes.
        pieces = _FIELD.split(self.text)
        self.is_plain = _JINJA_WORDS.isdisjoint(pieces[1::2]) and not any(map(_MARKUP.search, pieces[::2]))
        self._percent_format = _FIELD.sub(r"%(\1)s", self.text.replace("%", "%%"))

    def render(self, case_input: Any) -> str:
        """Return the text, filled in from a case's input."""
        names = names_for(case_input)
        if self.is_plain:
            try:
                return self._percent_format % names
            except KeyError:
                pass  # Jinja says which name is missing, and where
        return self.template.render(names)

    @cached_property
    def reads_whole_input(self) -> bool:
        """Whether the prompt, or a file that it includes, reads `input` itself."""
        texts = (self.text, *map(self._read_include, self.included()))
        return any("input" in names_in_prompt(text) for text in texts)

    def relocate(self, error: MarkschemeError) -> MarkschemeError:
        """Return an error in a template that is a part of this text, with its place in the whole."""
        first = error.diagnostics[0]
        if first.path != self.path:
            return error
        for number, line in enumerate(self.text.split("\n"), 1):
            if first.excerpt and first.excerpt in line:
                column = first.column + line.index(first.excerpt)
                return MarkschemeError(first._replace(line=number, column=column, excerpt=line))
        return user_error(first.message, first.hint, self.path)

    def included(self) -> list[str]:
        """Return the paths of the files that the prompt includes, at any depth."""
        if "{%" not in self.text:
            return []
        return self.template.included()

    @cached_property
    def template(self) -> Template:
        """The prompt as a Jinja template."""
        from markscheme.suite.templates import Template

        return Template(self.text, self.path, self._read_include)
