"""Errors and warnings about users' files: where the problem is, what it is and what to do about it."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT_WIDTH = 110


class Source(NamedTuple):
    """The text of a file, with the path to show in messages."""

    path: str
    text: str

    def __repr__(self) -> str:
        return f"Source({self.path!r})"


class Span(NamedTuple):
    """The characters of a source from `start` up to, but not including, `end`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """The text that the span covers."""
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The line on which the span starts, counted from 1."""
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        """The column at which the span starts, counted from 1."""
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def place(self) -> str:
        """The span's location as `path:line`."""
        return f"{display_path(self.source.path)}:{self.line}"


class Diagnostic(NamedTuple):
    """One error or warning, with its location and a hint at the fix.

    `line` and `column` count from 1, and are 0 when unknown. `excerpt` is the line's text, of which `length`
    characters are underlined.
    """

    message: str
    hint: str = ""
    path: str = ""
    line: int = 0
    column: int = 0
    excerpt: str = ""
    length: int = 1

    @classmethod
    def at(cls, span: Span, message: str, hint: str = "") -> Diagnostic:
        """Return a diagnostic that quotes and underlines `span`."""
        text = span.source.text
        begin = text.rfind("\n", 0, span.start) + 1
        end = text.find("\n", span.start)
        if end < 0:
            end = len(text)
        length = max(1, min(span.end, end) - span.start)
        return cls(message, hint, span.source.path, span.line, span.column, text[begin:end].rstrip("\r"), length)

    @property
    def place(self) -> str:
        """The location as `path:line:column`, or as much of that as is known."""
        if not self.path:
            return ""
        if not self.line:
            return display_path(self.path)
        return f"{display_path(self.path)}:{self.line}:{self.column or 1}"

    def render(self, level: str = "error") -> str:
        """Return the diagnostic as a terminal shows it: the message, the underlined excerpt and the hint."""
        heading = f"{level}: {self.message}"
        if self.path:
            heading = f"{self.place}: {heading}"
        lines = [escape_unprintable(heading)]
        if self.excerpt:
            lines += self._underlined()
        if self.hint:
            lines.append("  hint: " + "\n        ".join(map(escape_unprintable, self.hint.split("\n"))))
        return "\n".join(lines)

    def _underlined(self) -> list[str]:
        """Return the excerpt, shortened around the column if it is long, and a line of carets for below it."""
        start = max(self.column, 1) - 1
        begin, before = 0, ""
        if start >= _EXCERPT_WIDTH - 20:
            begin, before = start - _EXCERPT_WIDTH // 2, "…"
        end = begin + _EXCERPT_WIDTH
        line = self.excerpt.replace("\t", " ")
        before += escape_unprintable(line[begin:start])
        marked = escape_unprintable(line[start : min(start + self.length, end)])
        shown = before + escape_unprintable(line[start:end])
        if len(line) > end:
            shown += "…"
        return [f"    {shown}", f"    {' ' * display_width(before)}{'^' * max(1, display_width(marked))}"]


class MarkschemeError(Exception):
    """An error in a file, a flag or a suite. `diagnostics` holds every problem that was found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(diagnostic.render() for diagnostic in self.diagnostics)


def user_error(message: str, hint: str = "", path: str | os.PathLike[str] = "", line: int = 0) -> MarkschemeError:
    """Return a MarkschemeError with one diagnostic, for the caller to raise."""
    return MarkschemeError(Diagnostic(message, hint, os.fspath(path), line))


def closest_match(word: str, known: Iterable[str]) -> str | None:
    """Return the known name that is most like `word`, ignoring case, or None if none is close."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in sorted(known)}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.66)
    if not close:
        return None
    return by_lower[close[0]]


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Return a hint that suggests the known name most like `word`, or `otherwise` if none is close."""
    if close := closest_match(word, known):
        return f"did you mean `{close}`?"
    return otherwise


def display_path(path: str | os.PathLike[str]) -> str:
    """Return the path as the user would type it: relative when it is below the current folder."""
    path = os.fspath(path)
    here = os.getcwd()
    if path == here:
        return "."
    return path.removeprefix(here + os.sep).replace(os.sep, "/")


def escape_unprintable(text: str) -> str:
    """Return `text` with escapes for whatever could move a terminal's cursor, reorder a line or hide in it."""
    if text.isprintable():
        return text
    return "".join(map(_escape_character, text))


def _escape_character(character: str) -> str:
    if character.isprintable() or character == "\u3000":  # the ideographic space is ordinary in CJK text
        return character
    return character.encode("unicode_escape").decode()


def display_width(text: str) -> int:
    """Return how many terminal cells `text` takes."""
    if text.isascii():
        return len(text)
    cells = 0
    for character in text:
        if unicodedata.category(character) in ("Mn", "Me", "Cf"):
            continue  # combining marks and format characters take no space
        if unicodedata.east_asian_width(character) in ("W", "F"):
            cells += 2
        else:
            cells += 1
    return cells


def plural(count: int, noun: str, many: str = "") -> str:
    """Return a count with its noun, such as `1 case` or `2,000 cases`. `many` is an irregular plural."""
    if count != 1:
        noun = many or noun + "s"
    return f"{count:,} {noun}"
