"""What is known about the text around a token that the parser did not expect."""

from __future__ import annotations

from collections.abc import Sequence

from markscheme.diagnostics import Diagnostic, Span
from markscheme.model.finding import GRADES
from markscheme.syntax.lalr import LalrParser
from markscheme.syntax.lexer import CLOSERS, END, NAME, STRING, Token
from markscheme.syntax.nodes import Expr

# Each statement's first word, and its form as hints show it.
STATEMENT_FORMS = {
    "check": 'check "name" GRADE require CONDITION',
    "rule": 'rule "name" GRADE "message" when CONDITION',
    "measure": 'measure "name" mean VALUE by SPLIT',
    "let": "let name = VALUE",
    "replace": 'replace check "name" GRADE require CONDITION',
    "retire": 'retire "name" because "reason"',
    "use": 'use "std/NAME"',
    "ship": "ship when CONDITION",
    "on": "on cut GRADE",
    "grade": 'grade GRADE "meaning"',
    "exempt": 'exempt output.lines[*].note because "reason"',
}
STATEMENT_WORDS = tuple(STATEMENT_FORMS)
CLAUSE_WORDS = ("because", "when", "require", "say", "pass", "otherwise", "catches", "allows", "mean", "count", *GRADES)
_NO_TOKEN = Token("", "", 0, 0)


def indentation(text: str, tokens: Sequence[Token], index: int) -> int | None:
    """Return how far a token is indented, or None if it is not the first on its line."""
    gap_start = tokens[index - 1].end if index else 0
    gap = text[gap_start : tokens[index].start].replace("\r", "\n")
    _, newline, indent = gap.rpartition("\n")
    if index > 0 and not newline:
        return None
    return len(indent.lstrip("\ufeff"))


def shorten(text: str) -> str:
    """Return `text` as one line of at most 40 characters, for quoting in a message."""
    line = " ".join(text[:200].split())
    if len(line) > 40:
        return line[:39] + "…"
    return line


class ErrorContext:
    """The parser's state at an unexpected token, with the questions that error messages ask about it.

    `token` is the unexpected token, and `expected` holds the kinds of token that could have stood there.
    """

    def __init__(self, parser: LalrParser, statement_start: int) -> None:
        self._parser = parser
        self._start = statement_start
        self.text = parser.source.text
        self.token = self.token_at(0)
        self.previous = self.token_at(-1)
        self.expected = parser.expected_tokens()
        self.unfinished = list(parser.unfinished())

    def token_at(self, offset: int) -> Token:
        """Return the token `offset` places from the unexpected one, or an empty token past either end."""
        index = self._parser.position + offset
        if 0 <= index < len(self._parser.tokens):
            return self._parser.tokens[index]
        return _NO_TOKEN

    def begins_line(self, offset: int = 0) -> bool:
        """Return whether the token `offset` places from the unexpected one is the first on its line."""
        return indentation(self.text, self._parser.tokens, self._parser.position + offset) is not None

    def diagnostic(self, message: str, hint: str = "", token: Token | None = None, length: int = 0) -> Diagnostic:
        """Return a diagnostic that underlines `token`, by default the unexpected one, or `length` characters from
        it.
        """
        token = token or self.token
        end = token.start + length if length else token.end
        return Diagnostic.at(Span(self._parser.source, token.start, end), message, hint)

    @property
    def statement_keyword(self) -> Token:
        """The statement's first word, after any `replace`."""
        first = self._parser.tokens[self._start]
        if first.text == "replace":
            return self._parser.tokens[self._start + 1]
        return first

    @property
    def in_message(self) -> bool:
        """Whether the parser is inside the braces of a message."""
        return self._parser.tokens[-1].text == "}"

    @property
    def expects_value(self) -> bool:
        """Whether an expression could start here."""
        return "(" in self.expected and NAME in self.expected

    @property
    def follows_value(self) -> bool:
        """Whether an expression ends just before the token."""
        return "==" in self.expected or (bool(self.unfinished) and isinstance(self.unfinished[-1], Expr))

    @property
    def follows_name(self) -> bool:
        """Whether the previous word was read as a name, and not as a keyword or a field."""
        return self.previous.kind == NAME and self.follows_value and self.token_at(-2).text not in (".", "is")

    @property
    def at_boundary(self) -> bool:
        """Whether the token looks like the start of another clause or statement."""
        is_keyword = self.token.text in STATEMENT_WORDS + CLAUSE_WORDS and not self.in_message
        return self.token.kind == END or is_keyword

    @property
    def open_bracket(self) -> Token | None:
        """The innermost bracket that is still open, if any."""
        depth = 0
        for token in reversed([item for item in self.unfinished if isinstance(item, Token)]):
            if token.kind in CLOSERS:
                depth += 1
            elif token.kind in CLOSERS.values():
                depth -= 1
            if depth > 0:
                return token
        return None

    @property
    def found(self) -> str:
        """The unexpected token as a message names it."""
        if self.token.kind == END and not self.in_message:
            return "the end of the text"
        if self.token.kind == STRING:
            return f"the text {shorten(self.token.text)}"
        return f"`{shorten(self.token.text)}`"
