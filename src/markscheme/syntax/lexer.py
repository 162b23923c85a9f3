"""Text to tokens, by the grammar's terminals. It never fails: what fits nothing is a token that no rule takes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markscheme.syntax.tables import load_tables

NAME, STRING, NUMBER, COMMENT, END = "<name>", "<string>", "<number>", "<comment>", "<end>"
UNCLOSED, STRAY = "<unclosed>", "<stray>"
CLOSERS = {"(": ")", "[": "]", "{": "}"}

_KINDS: dict[str | None, str] = {kind[1:-1]: kind for kind in (NAME, STRING, NUMBER, COMMENT, UNCLOSED, STRAY)}
_UNCLOSED = r"""[rR]?(?:(?:"{3}|'{3})[\s\S]*|["'](?:\\\r\n|\\[\s\S]|[^\r\n])*)"""


class Token(NamedTuple):
    """A mark's kind is its text. Every word is a NAME here, since only the parser can tell a keyword."""

    kind: str
    text: str
    start: int
    end: int


def scan(text: str, start: int = 0) -> Iterator[Token]:
    """Every token from `start` on, comments too."""
    for match in _pattern().finditer(text, start):
        if (group := match.lastgroup) != "space":
            spelling = match[0]
            kind = STRAY if group == "name" and not is_name(spelling) else _KINDS.get(group, spelling)
            # tuple.__new__ skips the NamedTuple's constructor, which is slow.
            yield tuple.__new__(Token, (kind, spelling, *match.span()))


def tokenize(text: str) -> list[Token]:
    """What the parser reads: no comments, and END last."""
    tokens = [token for token in scan(text) if token.kind != COMMENT]
    end = tokens[-1].end if tokens else 0
    return [*tokens, Token(END, "", end, end)]


def is_name(word: str) -> bool:
    # Persian and Indic spelling needs the two joiners inside words.
    return word.isidentifier() or (word[:1] + word[1:].replace("\u200c", "").replace("\u200d", "")).isidentifier()


@cache
def _pattern() -> re.Pattern[str]:
    tables = load_tables()
    marks = sorted((mark for mark in tables.literals if not mark.isalpha()), key=len, reverse=True)
    patterns = {**tables.patterns, "unclosed": _UNCLOSED, "mark": "|".join(map(re.escape, marks)), "stray": "."}
    order = ("space", "comment", "string", "unclosed", "name", "number", "mark", "stray")
    return re.compile("|".join(f"(?P<{group}>{patterns[group]})" for group in order))
