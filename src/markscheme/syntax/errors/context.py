"""What is known at the point where the parser is stuck."""

from __future__ import annotations

from collections.abc import Sequence

from markscheme.diagnostics import Diagnostic, Span
from markscheme.model.finding import GRADES
from markscheme.syntax.lalr import LalrParser
from markscheme.syntax.lexer import CLOSERS, END, NAME, STRING, Token
from markscheme.syntax.nodes import Expr

STATEMENT_WORDS = ("check", "rule", "let", "replace", "retire", "use", "ship", "on", "grade", "exempt")
CLAUSE_WORDS = ("because", "when", "require", "say", "pass", "otherwise", "catches", "allows", *GRADES)
_NOTHING = Token("", "", 0, 0)


def indentation(text: str, tokens: Sequence[Token], at: int) -> int | None:
    """How far a token is indented, if it is the first on its line."""
    gap = text[tokens[at - 1].end if at else 0 : tokens[at].start].replace("\r", "\n")
    return len(gap.rpartition("\n")[2].lstrip("\ufeff")) if "\n" in gap or not at else None


def shorten(text: str) -> str:
    line = " ".join(text[:200].split())
    return line if len(line) <= 40 else line[:39] + "…"


class ErrorContext:
    def __init__(self, automaton: LalrParser, statement_start: int) -> None:
        self._automaton = automaton
        self._start = statement_start
        self.text = automaton.source.text
        self.token = self.near(0)
        self.previous = self.near(-1)
        self.expected = automaton.acceptable()
        self.unfinished = list(automaton.unfinished())

    def near(self, offset: int) -> Token:
        at = self._automaton.position + offset
        return self._automaton.tokens[at] if 0 <= at < len(self._automaton.tokens) else _NOTHING

    def begins_line(self, offset: int = 0) -> bool:
        return indentation(self.text, self._automaton.tokens, self._automaton.position + offset) is not None

    def fault(self, message: str, hint: str = "", at: Token | None = None, length: int = 0) -> Diagnostic:
        token = at or self.token
        end = token.start + length if length else token.end
        return Diagnostic.at(Span(self._automaton.source, token.start, end), message, hint)

    @property
    def opening(self) -> Token:
        """The statement's first word, after any `replace`."""
        first = self._automaton.tokens[self._start]
        return self._automaton.tokens[self._start + (first.text == "replace")]

    @property
    def in_message(self) -> bool:
        return self._automaton.tokens[-1].text == "}"

    @property
    def wants_value(self) -> bool:
        return "(" in self.expected and NAME in self.expected

    @property
    def follows_value(self) -> bool:
        return "==" in self.expected or (bool(self.unfinished) and isinstance(self.unfinished[-1], Expr))

    @property
    def follows_name(self) -> bool:
        """Whether the previous word was read as a name, and not as a keyword or a field."""
        return self.previous.kind == NAME and self.follows_value and self.near(-2).text not in (".", "is")

    @property
    def at_boundary(self) -> bool:
        """Whether the token looks like the start of another clause or statement."""
        is_keyword = self.token.text in STATEMENT_WORDS + CLAUSE_WORDS and not self.in_message
        return self.token.kind == END or is_keyword

    @property
    def open_bracket(self) -> Token | None:
        depth = 0
        for token in reversed([item for item in self.unfinished if isinstance(item, Token)]):
            depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
            if depth > 0:
                return token
        return None

    @property
    def found(self) -> str:
        if self.token.kind == END and not self.in_message:
            return "the end of the text"
        return f"the text {shorten(self.token.text)}" if self.token.kind == STRING else f"`{shorten(self.token.text)}`"
