"""The one layout of a check file. It moves only the space between tokens, and proves that nothing else changed."""

from __future__ import annotations

from typing import NamedTuple

from markscheme.diagnostics import Source, fault, width
from markscheme.syntax.canonical import canonical
from markscheme.syntax.layout import INDENT, Layout
from markscheme.syntax.lexer import CLOSERS, COMMENT, END, NUMBER, Token, scan, tokenize
from markscheme.syntax.nodes import Check, File, Rule
from markscheme.syntax.parser import parse, parse_leniently

_FARTHEST_ALIGNED_BRACKET = 60


def format_source(source: Source) -> str:
    """Raises MarkschemeError if the source does not parse. A file with Windows line ends keeps them."""
    file = parse(source)
    text = source.text.replace("\r\n", "\n").replace("\r", "\n")
    formatted = _Page(file if text == source.text else parse(source._replace(text=text))).write()
    if source.text.partition("\n")[0].endswith("\r") and "\n" in source.text:
        formatted = formatted.replace("\n", "\r\n")
    _prove_kept(file, formatted)
    return formatted


def comments(text: str) -> list[str]:
    return [token.text.rstrip() for token in scan(text) if token.kind == COMMENT]


def _prove_kept(file: File, formatted: str) -> None:
    path = file.source.path
    again, faults = parse_leniently(Source(path, formatted))
    if faults:
        raise fault(f"once formatted, this file would not load: {faults[0].message}", "it was left as it is", path)
    if canonical(again) != canonical(file) or comments(formatted) != comments(file.source.text):
        hint = "it was left as it is; this is a bug in markscheme, so please report it"
        raise fault("formatting would change this file's meaning or comments", hint, path)


class _Bracket(NamedTuple):
    kind: str
    inside: int  # the indent of lines within it
    outside: int  # the indent of its closer


class _Page:
    def __init__(self, file: File) -> None:
        self._text = file.source.text
        self._tokens = tokenize(self._text)
        self._layout = Layout(file, self._tokens)
        self._pieces: list[str] = []
        self._column = self._line_indent = self._clause_indent = 0
        self._brackets: list[_Bracket] = []
        self._block_margin: int | None = None  # the author's indent of the check or rule being written

    def write(self) -> str:
        previous = Token("", "", 0, 0)
        for token in self._tokens:
            gap = self._text[previous.end : len(self._text) if token.kind == END else token.start]
            trailing, *lines = gap.split("\n")
            if not previous.kind:
                lines.insert(0, trailing)
            elif comment := _comment(trailing):
                self._put("  " + comment)
            if token.kind == END or token.start in self._layout.statements:
                self._begin_statement(token, lines)
            elif token.start in self._layout.clauses:
                self._clause_indent = INDENT
                self._break(lines[:-1], INDENT, INDENT)
            else:
                self._continue(previous, token, lines, "#" in gap)
            self._put_token(token)
            previous = token
        page = "".join(self._pieces).strip("\n")
        return page and page + "\n"

    def _begin_statement(self, token: Token, lines: list[str]) -> None:
        is_block = isinstance(self._layout.statements.get(token.start), Check | Rule)
        above = lines if token.kind == END else lines[:-1]
        inner = self._comments_of_block(above)
        self._own_lines(above[:inner], INDENT)
        stands_apart = is_block or self._block_margin is not None
        self._break([""] * stands_apart + above[inner:], 0, 0)
        self._clause_indent = 0
        self._block_margin = (_indent(lines[-1]) if lines else 0) if is_block else None

    def _comments_of_block(self, lines: list[str]) -> int:
        """How many lines still belong to the check above, as an indented `# require …` does."""
        count = 0
        for at, line in enumerate(lines):
            if _comment(line):
                if self._block_margin is None or _indent(line) <= self._block_margin:
                    break
                count = at + 1
        return count

    def _continue(self, previous: Token, token: Token, lines: list[str], has_comment: bool) -> None:
        if not has_comment and not (lines and self._keeps_break(previous, token)):
            self._put(" " * max(self._spaces(previous, token), self._layout.columns.get(token.start, 0) - self._column))
            return
        if previous.kind in CLOSERS:
            bracket = self._brackets[-1]
            self._brackets[-1] = bracket._replace(inside=bracket.outside + INDENT)
        inside = self._brackets[-1].inside if self._brackets else self._clause_indent + INDENT
        indent = self._brackets[-1].outside if token.kind in CLOSERS.values() else inside
        self._break([line for line in lines if _comment(line)], inside, indent)

    def _keeps_break(self, previous: Token, token: Token) -> bool:
        if token.start not in self._layout.breakable or token.kind in (",", ":"):
            return False
        is_at_bracket = previous.kind in CLOSERS or token.kind in CLOSERS.values()
        return is_at_bracket or token.kind == "." or self._spaces(previous, token) > 0

    def _spaces(self, previous: Token, token: Token) -> int:
        within = self._brackets[-1].kind if self._brackets else ""
        if token.kind == ".":
            return int(previous.kind == NUMBER)  # `1.a` would be one token
        is_tight = (
            previous.kind in (*CLOSERS, ".")
            or token.kind in (*CLOSERS.values(), ",", ":")
            or previous.start in self._layout.signs
            or token.start in self._layout.calls
            or (token.kind == "[" and token.start not in self._layout.lists)
            or (within == "[" and previous.kind == ":")
            or (within == "(" and "=" in (previous.kind, token.kind))
        )
        return int(not is_tight)

    def _put_token(self, token: Token) -> None:
        self._put(token.text)
        if token.kind in CLOSERS:
            is_near = self._column <= _FARTHEST_ALIGNED_BRACKET
            inside = self._column if is_near else self._line_indent + 2 * INDENT
            self._brackets.append(_Bracket(token.kind, inside, self._line_indent))
        elif token.kind in CLOSERS.values():
            self._brackets.pop()

    def _break(self, lines: list[str], comment_indent: int, indent: int) -> None:
        self._own_lines(lines, comment_indent)
        self._put("\n" + " " * indent)
        self._line_indent = indent

    def _own_lines(self, lines: list[str], indent: int) -> None:
        """Comment lines and blank ones, with no two blank ones together."""
        for line in lines:
            if comment := _comment(line):
                self._put("\n" + " " * indent + comment)
            elif self._pieces[-1:] != ["\n"]:
                self._put("\n")

    def _put(self, piece: str) -> None:
        self._pieces.append(piece)
        _, newline, last_line = piece.rpartition("\n")
        self._column = width(last_line) + (0 if newline else self._column)


def _comment(line: str) -> str:
    """The comment on a line that holds no token."""
    _, mark, words = line.partition("#")
    return (mark + words).rstrip()


def _indent(line: str) -> int:
    return len(line.partition("#")[0].lstrip("\ufeff"))
