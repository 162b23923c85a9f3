"""Runs the LALR tables over tokens, and builds each node as its rule completes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span
from markscheme.limits import MAX_EXPRESSION_DEPTH
from markscheme.syntax.lexer import END, NAME, Token
from markscheme.syntax.nodes import Expr
from markscheme.syntax.tables import PASS, SPLICE, Production, load_tables

Builders = Mapping[str, Callable[..., Any]]
_Item = tuple[Any, int, int, int]  # a value, where it starts and ends, and how deep its expressions go
_ABSENT: _Item = (None, 0, 0, 0)
_MAX_STACK = 20 * MAX_EXPRESSION_DEPTH  # stops endless opening brackets long before any of them closes


class UnexpectedToken(Exception):
    """No rule takes the current token."""


def refusal(span: Span, message: str, hint: str = "") -> MarkschemeError:
    return MarkschemeError(Diagnostic.at(span, message, hint))


class LalrParser:
    """One parse. After a fault, `position` is the token that it had reached."""

    def __init__(self, source: Source, tokens: Sequence[Token], builders: Builders, symbol: str) -> None:
        self.source = source
        self.tokens = tokens
        self.position = 0
        self._builders = builders
        self._tables = load_tables()
        first, self._last_state = self._tables.starts[symbol]
        self._states = [first]
        self._items: list[_Item] = []

    def run(self, start: int = 0) -> Any:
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
                if production[1] == PASS and production[2] == 1:  # most steps only rename the top item
                    states[-1] = gotos[states[-2]][production[0]]
                    continue
                self._reduce(production, token)
                if kind == END and states[-1] == self._last_state:
                    return self._items[-1][0]
            if action is None:
                break
            states.append(action)
            self._items.append((token, token.start, token.end, 0))
            if len(states) > _MAX_STACK:
                raise _too_deep(Span(self.source, token.start, token.end))
        raise UnexpectedToken

    def acceptable(self) -> set[str]:
        """What could have come next. A state's own row says too much, since LALR merges look-aheads."""
        return {kind for kind in self._tables.actions[self._states[-1]] if self._would_take(kind)}

    def unfinished(self) -> Iterator[Any]:
        """The tokens and nodes that no rule has claimed yet, oldest first."""
        return (item[0] for item in self._items)

    def _would_take(self, kind: str) -> bool:
        states = self._states.copy()
        while (action := self._tables.actions[states[-1]].get(kind)) is not None and action < 0:
            symbol, _, size, _, _ = self._tables.productions[~action]
            del states[len(states) - size :]
            states.append(self._tables.gotos[states[-1]][symbol])
            if states[-1] == self._last_state:
                return True
        return action is not None

    def _reduce(self, production: Production, ahead: Token) -> None:
        symbol, builder, size, kept, splices = production
        states, items = self._states, self._items
        taken = items[len(items) - size :]
        start, end = (taken[0][1], taken[-1][2]) if taken else (ahead.start, ahead.start)
        values, depth = [], 0
        for place in kept:
            value, _, _, below = taken[place] if place >= 0 else _ABSENT
            values.append(value)
            depth = below if below > depth else depth
        items[len(items) - size :] = [self._build(builder, _spliced(values) if splices else values, start, end, depth)]
        del states[len(states) - size :]
        states.append(self._tables.gotos[states[-1]][symbol])

    def _build(self, builder: str, values: list[Any], start: int, end: int, depth: int) -> _Item:
        if builder in (PASS, SPLICE):
            return values[0] if builder == PASS else values, start, end, depth
        span = Span(self.source, start, end)
        value = self._builders[builder](span, *values)
        if isinstance(value, Expr) and value.span is span:
            depth += 1
            if depth > MAX_EXPRESSION_DEPTH:
                raise _too_deep(span)
        return value, start, end, depth


def _spliced(values: list[Any]) -> list[Any]:
    # A repetition grows its first list in place, which keeps long ones linear.
    flat, rest = (values[0], values[1:]) if type(values[0]) is list else ([], values)
    for value in rest:
        if type(value) is list:
            flat += value
        else:
            flat.append(value)
    return flat


def _too_deep(span: Span) -> MarkschemeError:
    message = f"this expression is more than {MAX_EXPRESSION_DEPTH} levels deep"
    return refusal(span, message, "name its parts with `let`; add many numbers with `sum([…])`")
