"""The LALR driver, which runs the grammar's tables over tokens and builds each node as its rule completes.

It gives the same trees as Lark's own parser, which is slower to start. tests/syntax/test_against_lark.py compares
them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span
from markscheme.limits import MAX_EXPRESSION_DEPTH
from markscheme.syntax.lexer import END, NAME, Token
from markscheme.syntax.nodes import Expr
from markscheme.syntax.tables import ABSENT, PASS, SPLICE, Production, load_tables

Builders = Mapping[str, Callable[..., Any]]
# A value on the stack, its start, its end and the depth of its expressions. It is a plain tuple, always unpacked by
# name, because the parser makes one for every token and every node.
_Item = tuple[Any, int, int, int]
_MAX_STACK = 20 * MAX_EXPRESSION_DEPTH  # stops endless opening brackets long before any of them closes


class UnexpectedToken(Exception):
    """Raised when no rule of the grammar accepts the current token."""


def syntax_error(span: Span, message: str, hint: str = "") -> MarkschemeError:
    """Return an error that points at `span`, for the caller to raise."""
    return MarkschemeError(Diagnostic.at(span, message, hint))


class LalrParser:
    """One parse of a list of tokens as the grammar's `symbol`. After an error, `position` is the token it reached."""

    def __init__(self, source: Source, tokens: Sequence[Token], builders: Builders, symbol: str) -> None:
        self.source = source
        self.tokens = tokens
        self.position = 0
        self._builders = builders
        self._tables = load_tables()
        first, self._final_state = self._tables.starts[symbol]
        self._states = [first]
        self._items: list[_Item] = []

    def run(self, start: int = 0) -> Any:
        """Parse from token `start` to the end and return the built value. Raises `UnexpectedToken`."""
        actions, gotos, productions = self._tables.actions, self._tables.gotos, self._tables.productions
        reserved = self._tables.reserved
        states = self._states
        for position in range(start, len(self.tokens)):
            self.position = position
            token = self.tokens[position]
            kind = token.kind
            if kind == NAME and (token.text in actions[states[-1]] or token.text in reserved):
                kind = token.text
            while (action := actions[states[-1]].get(kind)) is not None and action < 0:
                production = productions[~action]
                if production.builder == PASS and production.size == 1:  # most steps only rename the top item
                    states[-1] = gotos[states[-2]][production.symbol]
                    continue
                self._reduce(production, token)
                if kind == END and states[-1] == self._final_state:
                    value, _, _, _ = self._items[-1]
                    return value
            if action is None:
                break
            states.append(action)
            self._items.append((token, token.start, token.end, 0))
            if len(states) > _MAX_STACK:
                raise _too_deep(Span(self.source, token.start, token.end))
        raise UnexpectedToken

    def expected_tokens(self) -> set[str]:
        """Return the kinds of token that could come next.

        Each is tried on a copy of the stack: LALR merges look-aheads, so a state's own row lists too many.
        """
        return {kind for kind in self._tables.actions[self._states[-1]] if self._would_accept(kind)}

    def unfinished(self) -> Iterator[Any]:
        """Yield the tokens and nodes that no rule has reduced yet, oldest first."""
        return (value for value, _, _, _ in self._items)

    def _would_accept(self, kind: str) -> bool:
        states = self._states.copy()
        while (action := self._tables.actions[states[-1]].get(kind)) is not None and action < 0:
            production = self._tables.productions[~action]
            del states[len(states) - production.size :]
            states.append(self._tables.gotos[states[-1]][production.symbol])
            if states[-1] == self._final_state:
                return True
        return action is not None

    def _reduce(self, production: Production, lookahead: Token) -> None:
        """Replace a production's symbols on top of the stack with the value built from them."""
        symbol, builder, size, kept, splices = production
        states, items = self._states, self._items
        taken = items[len(items) - size :]
        start = end = lookahead.start
        if taken:
            _, start, _, _ = taken[0]
            _, _, end, _ = taken[-1]
        values: list[Any] = []
        depth = 0
        for index in kept:
            if index == ABSENT:
                values.append(None)
                continue
            value, _, _, child_depth = taken[index]
            values.append(value)
            if child_depth > depth:
                depth = child_depth
        if splices:
            values = _flatten(values)
        items[len(items) - size :] = [self._build(builder, values, start, end, depth)]
        del states[len(states) - size :]
        states.append(self._tables.gotos[states[-1]][symbol])

    def _build(self, builder: str, values: list[Any], start: int, end: int, depth: int) -> _Item:
        if builder == PASS:
            return values[0], start, end, depth
        if builder == SPLICE:
            return values, start, end, depth
        span = Span(self.source, start, end)
        value = self._builders[builder](span, *values)
        if isinstance(value, Expr) and value.span is span:
            depth += 1
            if depth > MAX_EXPRESSION_DEPTH:
                raise _too_deep(span)
        return value, start, end, depth


def _flatten(values: list[Any]) -> list[Any]:
    """Return `values` with the children of each `_rule` in its place."""
    # A repetition grows its first list in place, which keeps long ones linear.
    flat, rest = [], values
    if type(values[0]) is list:
        flat, rest = values[0], values[1:]
    for value in rest:
        if type(value) is list:
            flat += value
        else:
            flat.append(value)
    return flat


def _too_deep(span: Span) -> MarkschemeError:
    message = f"this expression is more than {MAX_EXPRESSION_DEPTH} levels deep"
    return syntax_error(span, message, "name its parts with `let`; add many numbers with `sum([…])`")
