"""The formatter behind `grade fmt`. It changes only the space between tokens, and verifies that nothing else
changed.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple, assert_never

from markscheme.diagnostics import Source, display_width, user_error
from markscheme.syntax import nodes
from markscheme.syntax.canonical import canonical
from markscheme.syntax.lexer import CLOSERS, COMMENT, END, NUMBER, Token, scan, tokenize
from markscheme.syntax.nodes import Check, File, Measure, Rule
from markscheme.syntax.parser import parse, parse_leniently

INDENT = 2
_MAX_GUARD_COLUMN = 60
_MAX_BRACKET_COLUMN = 60

# What the formatter starts on a new line: a statement other than a check, rule or measure, or one clause of those.
_Clause = nodes.Head | nodes.Require | nodes.Branch | nodes.Summary | nodes.Example | nodes.Statement


class _Layout:
    """What the tree says about how to lay out each token. Tokens are identified by their start offsets."""

    def __init__(self, file: nodes.File, tokens: list[Token]) -> None:
        self._text = file.source.text
        self._tokens = tokens
        self.statements = {statement.span.start: statement for statement in file.statements}
        self.clauses: set[int] = set()  # each clause of a check or rule
        self.columns: dict[int, int] = {}  # the messages and guards of a rule's branches line up
        self.minus_signs: set[int] = set()  # each unary minus
        self.list_openers: set[int] = set()  # each `[` that is not an index
        self.call_openers: set[int] = set()  # each `(` that follows a function's name
        self.breakable: set[int] = set()  # where the author's line break is kept
        for statement in file.statements:
            self._read_statement(statement)

    def _read_statement(self, statement: nodes.Statement) -> None:
        self._read_breaks(statement)
        if isinstance(statement, Rule):
            self._align(statement.branches)
        for node in statement.walk():
            self._read_punctuation(node)

    def _read_breaks(self, clause: _Clause) -> None:
        """Record the tokens before which the author's line break is kept."""
        tokens = self._tokens_of(clause)
        kept: list[Token] = []
        # An expression always starts on the line of its keyword, except after the `=` of a `let`.
        match clause:
            case Check():
                self._read_block(*clause.heads, *clause.requires, *clause.examples)
            case Rule():
                self._read_block(*clause.heads, *clause.branches, *clause.examples)
            case Measure():
                self._read_block(*clause.heads, clause.summary)
            case nodes.Let():
                equals = next(index for index, token in enumerate(tokens) if token.kind == "=")
                kept = tokens[equals + 1 :]
            case nodes.Branch():
                guard = 1 if clause.message is None else 2
                kept = [tokens[guard], *tokens[guard + 2 :]]
            case nodes.Retire() | nodes.Exempt():
                kept = [tokens[-2]]  # `because`
            case nodes.RetireGate():
                kept = tokens[4:-1]  # the reason stays beside `because`
            case nodes.For():
                kept = tokens[4:]  # after `for name in` and the expression's first token
            case nodes.ShipWhen():
                kept = tokens[3:]
            case nodes.When() | nodes.Summary() | nodes.Example():
                kept = tokens[2:]
            case nodes.Require():
                kept = tokens[2:]
                if clause.message:
                    kept.pop()  # the message stays beside `say`
            case nodes.Because() | nodes.Use() | nodes.On() | nodes.Meaning():
                pass
            case _:
                assert_never(clause)
        self.breakable.update(token.start for token in kept)

    def _read_block(self, *clauses: _Clause) -> None:
        for clause in clauses:
            self.clauses.add(clause.span.start)
            self._read_breaks(clause)

    def _read_punctuation(self, node: nodes.Node) -> None:
        """Record the signs and brackets whose spacing depends on their role."""
        if isinstance(node, nodes.Negate):
            self.minus_signs.add(node.span.start)
        elif isinstance(node, nodes.ListOf | nodes.Comprehension):
            self.list_openers.add(node.span.start)
        elif isinstance(node, nodes.Call):
            following = self._tokens[self._token_index(node.function.span.end)]
            if following.kind == "(":  # a call inside a message has no tokens of its own
                self.call_openers.add(following.start)
        elif isinstance(node, nodes.Let) and node.parameters is not None:
            opener = next(token for token in self._tokens_of(node) if token.kind == "(")
            self.call_openers.add(opener.start)

    def _align(self, branches: tuple[nodes.Branch, ...]) -> None:
        """Choose the columns in which the branches' messages and guards line up."""
        message_column = INDENT + max(len(branch.grade or "") for branch in branches) + 1
        guards: dict[int, int] = {}
        for branch in branches:
            tokens = self._tokens_of(branch)
            if branch.message:
                last, guard = tokens[1:3]
                self.columns[last.start] = message_column
                column = message_column + display_width(last.text) + 1
            else:
                last, guard = tokens[:2]
                column = INDENT + display_width(last.text) + 1
            if column <= _MAX_GUARD_COLUMN and "\n" not in self._text[last.start : guard.start]:
                guards[guard.start] = column
        self.columns.update(dict.fromkeys(guards, max(guards.values(), default=0)))

    def _token_index(self, position: int) -> int:
        return bisect_left(self._tokens, position, key=lambda token: token.start)

    def _tokens_of(self, node: nodes.Node) -> list[Token]:
        return self._tokens[self._token_index(node.span.start) : self._token_index(node.span.end)]


def format_source(source: Source) -> str:
    """Return a check file's text in the standard layout, keeping Windows line ends if it has them.

    Raises MarkschemeError if the text does not parse.
    """
    file = parse(source)
    text = source.text.replace("\r\n", "\n").replace("\r", "\n")
    normalised = file
    if text != source.text:
        normalised = parse(source._replace(text=text))
    formatted = _Writer(normalised).write()
    first_line, newline, _ = source.text.partition("\n")
    if newline and first_line.endswith("\r"):
        formatted = formatted.replace("\n", "\r\n")
    _verify_unchanged(file, formatted)
    return formatted


def comments(text: str) -> list[str]:
    """Return the comments of a check file, in order."""
    return [token.text.rstrip() for token in scan(text) if token.kind == COMMENT]


def _verify_unchanged(file: File, formatted: str) -> None:
    """Raise MarkschemeError unless the formatted text has the same tree and comments as `file`."""
    path = file.source.path
    reparsed, errors = parse_leniently(Source(path, formatted))
    if errors:
        raise user_error(f"once formatted, this file would not load: {errors[0].message}", "it was left as it is", path)
    if canonical(reparsed) != canonical(file) or comments(formatted) != comments(file.source.text):
        hint = "it was left as it is; this is a bug in markscheme, so please report it"
        raise user_error("formatting would change this file's meaning or comments", hint, path)


class _Bracket(NamedTuple):
    """A bracket that is open at the point being written."""

    kind: str
    inside: int  # the indent of lines within it
    outside: int  # the indent of its closer


class _Writer:
    """Writes a file's tokens and comments with new space between them."""

    def __init__(self, file: File) -> None:
        self._text = file.source.text
        self._tokens = tokenize(self._text)
        self._layout = _Layout(file, self._tokens)
        self._pieces: list[str] = []
        self._column = self._line_indent = self._clause_indent = 0
        self._brackets: list[_Bracket] = []
        self._block_margin: int | None = None  # the author's indent of the check or rule being written

    def write(self) -> str:
        """Return the formatted text."""
        previous = Token("", "", 0, 0)
        for token in self._tokens:
            gap = self._text[previous.end : token.start]
            if token.kind == END:
                gap = self._text[previous.end :]
            trailing, *lines = gap.split("\n")
            if not previous.kind:
                lines.insert(0, trailing)
            elif comment := _comment(trailing):
                self._emit("  " + comment)
            if token.kind == END or token.start in self._layout.statements:
                self._begin_statement(token, lines)
            elif token.start in self._layout.clauses:
                self._clause_indent = INDENT
                self._start_line(lines[:-1], INDENT, INDENT)
            else:
                self._continue_clause(previous, token, lines, "#" in gap)
            self._emit_token(token)
            previous = token
        text = "".join(self._pieces).strip("\n")
        if not text:
            return ""
        return text + "\n"

    def _begin_statement(self, token: Token, lines: list[str]) -> None:
        is_block = isinstance(self._layout.statements.get(token.start), Check | Rule | Measure)
        above = lines
        if token.kind != END:
            above = lines[:-1]  # the last line is the statement's own
        inner = self._count_block_comments(above)
        self._write_lines(above[:inner], INDENT)
        outer = above[inner:]
        if is_block or self._block_margin is not None:
            outer.insert(0, "")  # a blank line before and after each check or rule
        self._start_line(outer, 0, 0)
        self._clause_indent = 0
        if not is_block:
            self._block_margin = None
        elif lines:
            self._block_margin = _indent(lines[-1])
        else:
            self._block_margin = 0

    def _count_block_comments(self, lines: list[str]) -> int:
        """Return how many of the lines belong to the check above, as an indented comment does."""
        count = 0
        for index, line in enumerate(lines):
            if _comment(line):
                if self._block_margin is None or _indent(line) <= self._block_margin:
                    break
                count = index + 1
        return count

    def _continue_clause(self, previous: Token, token: Token, lines: list[str], has_comment: bool) -> None:
        """Write the space or line break before a token in the middle of a clause."""
        if not has_comment and not (lines and self._keeps_break(previous, token)):
            padding = self._layout.columns.get(token.start, 0) - self._column
            self._emit(" " * max(self._count_spaces(previous, token), padding))
            return
        if previous.kind in CLOSERS:
            bracket = self._brackets[-1]
            self._brackets[-1] = bracket._replace(inside=bracket.outside + INDENT)
        inside = self._clause_indent + INDENT
        if self._brackets:
            inside = self._brackets[-1].inside
        indent = inside
        if token.kind in CLOSERS.values():
            indent = self._brackets[-1].outside
        self._start_line([line for line in lines if _comment(line)], inside, indent)

    def _keeps_break(self, previous: Token, token: Token) -> bool:
        if token.start not in self._layout.breakable or token.kind in (",", ":"):
            return False
        is_at_bracket = previous.kind in CLOSERS or token.kind in CLOSERS.values()
        return is_at_bracket or token.kind == "." or self._count_spaces(previous, token) > 0

    def _count_spaces(self, previous: Token, token: Token) -> int:
        within = self._brackets[-1].kind if self._brackets else ""
        if token.kind == ".":
            return int(previous.kind == NUMBER)  # `1.a` would be one token
        is_tight = (
            previous.kind in (*CLOSERS, ".")
            or token.kind in (*CLOSERS.values(), ",", ":")
            or previous.start in self._layout.minus_signs
            or token.start in self._layout.call_openers
            or (token.kind == "[" and token.start not in self._layout.list_openers)
            or (within == "[" and previous.kind == ":")
            or (within == "(" and "=" in (previous.kind, token.kind))
        )
        return int(not is_tight)

    def _emit_token(self, token: Token) -> None:
        self._emit(token.text)
        if token.kind in CLOSERS:
            inside = self._column
            if inside > _MAX_BRACKET_COLUMN:
                inside = self._line_indent + 2 * INDENT
            self._brackets.append(_Bracket(token.kind, inside, self._line_indent))
        elif token.kind in CLOSERS.values():
            self._brackets.pop()

    def _start_line(self, lines: list[str], comment_indent: int, indent: int) -> None:
        self._write_lines(lines, comment_indent)
        self._emit("\n" + " " * indent)
        self._line_indent = indent

    def _write_lines(self, lines: list[str], indent: int) -> None:
        """Write comment lines and blank lines, never two blank ones in a row."""
        for line in lines:
            if comment := _comment(line):
                self._emit("\n" + " " * indent + comment)
            elif self._pieces[-1:] != ["\n"]:
                self._emit("\n")

    def _emit(self, piece: str) -> None:
        self._pieces.append(piece)
        _, newline, last_line = piece.rpartition("\n")
        if newline:
            self._column = 0
        self._column += display_width(last_line)


def _comment(line: str) -> str:
    """Return the comment on a line that holds no token."""
    _, mark, words = line.partition("#")
    return (mark + words).rstrip()


def _indent(line: str) -> int:
    return len(line.partition("#")[0].lstrip("\ufeff"))
