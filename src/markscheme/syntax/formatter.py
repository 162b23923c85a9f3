"""The one layout of a check file. It moves only the space between tokens, and proves that nothing else changed."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from markscheme.diagnostics import Source, fault, width
from markscheme.syntax import nodes
from markscheme.syntax.canonical import canonical
from markscheme.syntax.lexer import CLOSERS, COMMENT, END, NUMBER, Token, scan, tokenize
from markscheme.syntax.nodes import Check, File, Rule
from markscheme.syntax.parser import parse, parse_leniently

INDENT = 2
_WIDEST_ALIGNED_ARM = 60


class Layout:
    def __init__(self, file: nodes.File, tokens: list[Token]) -> None:
        self._text = file.source.text
        self._tokens = tokens
        self.statements = {statement.span.start: statement for statement in file.statements}
        self.clauses: set[int] = set()
        self.columns: dict[int, int] = {}  # the messages and guards of a rule's arms line up
        self.signs: set[int] = set()  # each unary minus
        self.lists: set[int] = set()  # each `[` that is not an index
        self.calls: set[int] = set()  # each `(` that follows a function's name
        self.breakable: set[int] = set()  # where the author's line break is kept
        for statement in file.statements:
            self._read_statement(statement)

    def _read_statement(self, statement: nodes.Statement) -> None:
        is_block = isinstance(statement, nodes.Check | nodes.Rule)
        clauses = list(statement.children()) if is_block else [statement]
        if is_block:
            self.clauses.update(clause.span.start for clause in clauses)
        if isinstance(statement, nodes.Rule):
            self._align(statement.branches)
        for clause in clauses:
            self._read_breaks(clause)
        for node in statement.walk():
            self._read_marks(node)

    def _read_breaks(self, clause: nodes.Node) -> None:
        tokens = self._tokens_of(clause)
        if isinstance(clause, nodes.Let):
            equals = next(at for at, token in enumerate(tokens) if token.kind == "=")
            kept = tokens[equals + 1 :]
        elif isinstance(clause, nodes.Branch):
            guard = 1 if clause.message is None else 2
            kept = [tokens[guard], *tokens[guard + 2 :]]
        elif isinstance(clause, nodes.Retire | nodes.Exempt):
            kept = [tokens[-2]]
        else:
            keywords = {nodes.For: 3, nodes.ShipWhen: 2, nodes.When: 1, nodes.Require: 1, nodes.Example: 1}
            kept = tokens[keywords.get(type(clause), len(tokens)) + 1 :]
        self.breakable.update(token.start for token in kept)
        if isinstance(clause, nodes.Require) and clause.message:
            self.breakable.discard(clause.message.span.start)

    def _read_marks(self, node: nodes.Node) -> None:
        if isinstance(node, nodes.Negate):
            self.signs.add(node.span.start)
        elif isinstance(node, nodes.ListOf | nodes.Comprehension):
            self.lists.add(node.span.start)
        elif isinstance(node, nodes.Call):
            following = self._tokens[self._index(node.function.span.end)]
            if following.kind == "(":  # a call inside a message has no tokens of its own
                self.calls.add(following.start)
        elif isinstance(node, nodes.Let) and node.parameters is not None:
            self.calls.add(self._tokens_of(node)[2 + node.replaces].start)

    def _align(self, arms: tuple[nodes.Branch, ...]) -> None:
        message_column = INDENT + max(len(arm.grade or "") for arm in arms) + 1
        guards: dict[int, int] = {}
        for arm in arms:
            tokens = self._tokens_of(arm)
            last, guard = tokens[1:3] if arm.message else tokens[:2]
            if arm.message:
                self.columns[last.start] = message_column
            column = (message_column if arm.message else INDENT) + width(last.text) + 1
            if column <= _WIDEST_ALIGNED_ARM and "\n" not in self._text[last.start : guard.start]:
                guards[guard.start] = column
        self.columns.update(dict.fromkeys(guards, max(guards.values(), default=0)))

    def _index(self, position: int) -> int:
        return bisect_left(self._tokens, position, key=lambda token: token.start)

    def _tokens_of(self, node: nodes.Node) -> list[Token]:
        return self._tokens[self._index(node.span.start) : self._index(node.span.end)]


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
