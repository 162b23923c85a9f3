"""Faults in users' files: where they are, what is wrong and what to do."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT_WIDTH = 110


class Source(NamedTuple):
    path: str
    text: str

    def __repr__(self) -> str:
        return f"Source({self.path!r})"


class Span(NamedTuple):
    """Characters `start` up to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def place(self) -> str:
        return f"{display_path(self.source.path)}:{self.line}"


class Diagnostic(NamedTuple):
    """One fault. `line` and `column` count from 1, and are 0 when unknown."""

    message: str
    hint: str = ""
    path: str = ""
    line: int = 0
    column: int = 0
    excerpt: str = ""
    length: int = 1

    @classmethod
    def at(cls, span: Span, message: str, hint: str = "") -> Diagnostic:
        text = span.source.text
        begin = text.rfind("\n", 0, span.start) + 1
        end = text.find("\n", span.start)
        end = len(text) if end < 0 else end
        length = max(1, min(span.end, end) - span.start)
        return cls(message, hint, span.source.path, span.line, span.column, text[begin:end].rstrip("\r"), length)

    @property
    def place(self) -> str:
        numbers = f":{self.line}:{self.column or 1}" if self.line else ""
        return display_path(self.path) + numbers if self.path else ""

    def render(self, level: str = "error") -> str:
        lines = [printable(f"{self.place}: {level}: {self.message}" if self.path else f"{level}: {self.message}")]
        if self.excerpt:
            lines += self._underlined()
        if self.hint:
            lines.append("  hint: " + "\n        ".join(map(printable, self.hint.split("\n"))))
        return "\n".join(lines)

    def _underlined(self) -> list[str]:
        at = max(self.column, 1) - 1
        begin = 0 if at < _EXCERPT_WIDTH - 20 else at - _EXCERPT_WIDTH // 2
        end = begin + _EXCERPT_WIDTH
        line = self.excerpt.replace("\t", " ")
        before = ("…" if begin else "") + printable(line[begin:at])
        marked = printable(line[at : min(at + self.length, end)])
        shown = before + printable(line[at:end]) + ("…" if len(line) > end else "")
        return [f"    {shown}", f"    {' ' * width(before)}{'^' * max(1, width(marked))}"]


class MarkschemeError(Exception):
    """A fault in a file, a flag or a suite. `diagnostics` holds every fault that was found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(diagnostic.render() for diagnostic in self.diagnostics)


def fault(message: str, hint: str = "", path: str | os.PathLike[str] = "", line: int = 0) -> MarkschemeError:
    return MarkschemeError(Diagnostic(message, hint, os.fspath(path), line))


def nearest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in sorted(known)}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.66)
    return by_lower[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    close = nearest(word, known)
    return f"did you mean `{close}`?" if close else otherwise


def display_path(path: str | os.PathLike[str]) -> str:
    """The path as the user would type it: relative when it is below the current folder."""
    path = os.fspath(path)
    here = os.getcwd()
    if path == here:
        return "."
    return path.removeprefix(here + os.sep).replace(os.sep, "/")


def printable(text: str) -> str:
    """Escape whatever could move a terminal's cursor, reorder a line or hide in it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else c.encode("unicode_escape").decode() for c in text)


def width(text: str) -> int:
    """Terminal cells that `text` takes."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"
