"""What the tree says about each token's place on the page. Tokens are known by where they start."""

from __future__ import annotations

from bisect import bisect_left

from markscheme.diagnostics import width
from markscheme.syntax import nodes
from markscheme.syntax.lexer import Token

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
            self._align(statement.arms)
        for clause in clauses:
            self._read_breaks(clause)
        for node in statement.walk():
            self._read_marks(node)

    def _read_breaks(self, clause: nodes.Node) -> None:
        tokens = self._tokens_of(clause)
        if isinstance(clause, nodes.Let):
            equals = next(at for at, token in enumerate(tokens) if token.kind == "=")
            kept = tokens[equals + 1 :]
        elif isinstance(clause, nodes.Arm):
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

    def _align(self, arms: tuple[nodes.Arm, ...]) -> None:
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
