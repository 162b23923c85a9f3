"""The lexer, which splits text into tokens. It never fails: invalid text becomes a token that no rule accepts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markscheme.syntax.tables import load_tables

NAME, STRING, NUMBER, COMMENT, END = "<name>", "<string>", "<number>", "<comment>", "<end>"
UNCLOSED = "<unclosed>"  # a string with no closing quote
STRAY = "<stray>"  # text that matches no terminal
CLOSERS = {"(": ")", "[": "]", "{": "}"}

_KIND_BY_GROUP: dict[str | None, str] = {kind[1:-1]: kind for kind in (NAME, STRING, NUMBER, COMMENT, UNCLOSED, STRAY)}
_UNCLOSED = r"""[rR]?(?:(?:"{3}|'{3})[\s\S]*|["'](?:\\\r\n|\\[\s\S]|[^\r\n])*)"""


class Token(NamedTuple):
    """A piece of source text, with its kind and position.

    The kind of a punctuation mark is its text. Every word is a NAME, since only the parser can tell a keyword.
    """

    kind: str
    text: str
    start: int
    end: int


def scan(text: str, start: int = 0) -> Iterator[Token]:
    """Yield every token from `start` on, including comments."""
    for match in _token_pattern().finditer(text, start):
        if (group := match.lastgroup) != "space":
            spelling = match[0]
            kind = _KIND_BY_GROUP.get(group, spelling)
            if kind == NAME and not is_name(spelling):
                kind = STRAY
            # tuple.__new__ skips the NamedTuple's constructor, which is slow.
            yield tuple.__new__(Token, (kind, spelling, *match.span()))


def tokenize(text: str) -> list[Token]:
    """Return the tokens that the parser reads: no comments, and END last."""
    tokens = [token for token in scan(text) if token.kind != COMMENT]
    end = tokens[-1].end if tokens else 0
    return [*tokens, Token(END, "", end, end)]


def is_name(word: str) -> bool:
    """Return whether `word` is a valid identifier."""
    if word.isidentifier():
        return True
    # Persian and Indic spelling needs the two joiners inside words.
    without_joiners = word[:1] + word[1:].replace("\u200c", "").replace("\u200d", "")
    return without_joiners.isidentifier()


@cache
def _token_pattern() -> re.Pattern[str]:
    tables = load_tables()
    marks = sorted((mark for mark in tables.literals if not mark.isalpha()), key=len, reverse=True)
    patterns = {**tables.patterns, "unclosed": _UNCLOSED, "mark": "|".join(map(re.escape, marks)), "stray": "."}
    order = ("space", "comment", "string", "unclosed", "name", "number", "mark", "stray")
    return re.compile("|".join(f"(?P<{group}>{patterns[group]})" for group in order))
