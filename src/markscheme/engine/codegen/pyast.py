"""Short ways to build Python syntax trees. Nothing here takes source text."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

_AT: dict[str, Any] = {"lineno": 1, "col_offset": 0}
_LOAD, _STORE = ast.Load(), ast.Store()
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(),
    "<": ast.Lt(),
    "<=": ast.LtE(),
    ">": ast.Gt(),
    ">=": ast.GtE(),
    "is": ast.Is(),
    "is not": ast.IsNot(),
    "in": ast.In(),
    "not in": ast.NotIn(),
}

Code = ast.expr
Block = AbstractContextManager[None]


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, _LOAD, **_AT)


def constant(value: str | int | float | bool | None) -> Code:
    return ast.Constant(value, **_AT)


def attribute(base: Code, member: str) -> ast.Attribute:
    return ast.Attribute(base, member, _LOAD, **_AT)


def item(base: Code, key: Code) -> ast.Subscript:
    return ast.Subscript(base, key, _LOAD, **_AT)


def call(function: Code, *arguments: Code) -> Code:
    return ast.Call(function, list(arguments), [], **_AT)


def method(base: Code, member: str, *arguments: Code) -> Code:
    return call(attribute(base, member), *arguments)


def compare(left: Code, operator: str, right: Code) -> Code:
    return ast.Compare(left, [_COMPARISONS[operator]], [right], **_AT)


def negation(operand: Code) -> Code:
    return ast.UnaryOp(ast.Not(), operand, **_AT)


def minus(operand: Code) -> Code:
    return ast.UnaryOp(ast.USub(), operand, **_AT)


def total(left: Code, right: Code) -> Code:
    return ast.BinOp(left, ast.Add(), right, **_AT)


def either(*operands: Code) -> Code:
    return ast.BoolOp(ast.Or(), list(operands), **_AT)


def choice(condition: Code, then: Code, otherwise: Code) -> Code:
    return ast.IfExp(condition, then, otherwise, **_AT)


def list_of(items: Sequence[Code]) -> Code:
    return ast.List(list(items), _LOAD, **_AT)


def tuple_of(items: Sequence[Code]) -> Code:
    return ast.Tuple(list(items), _LOAD, **_AT)


def dict_of(keys: Sequence[str], values: Sequence[Code]) -> Code:
    return ast.Dict([constant(key) for key in keys], list(values), **_AT)


def type_of(value: Code) -> Code:
    return call(name("type"), value)


def _stored(target: ast.Name | ast.Attribute | ast.Subscript) -> Code:
    if isinstance(target, ast.Name):
        return ast.Name(target.id, _STORE, **_AT)
    if isinstance(target, ast.Attribute):
        return ast.Attribute(target.value, target.attr, _STORE, **_AT)
    return ast.Subscript(target.value, target.slice, _STORE, **_AT)


class Function:
    """A function under construction. Statements go to the innermost open block."""

    def __init__(self, identifier: str, parameters: Sequence[ast.Name]) -> None:
        self._block: list[ast.stmt] = []
        self._temporaries = 0
        arguments = ast.arguments([], [ast.arg(p.id, **_AT) for p in parameters], None, [], [], None, [])
        generic: dict[str, Any] = {"type_params": []} if sys.version_info >= (3, 12) else {}
        self.tree = ast.FunctionDef(identifier, arguments, self._block, [], **generic, **_AT)

    def temporary(self) -> ast.Name:
        self._temporaries += 1
        return name(f"t{self._temporaries}")

    def recycle_temporaries(self) -> None:
        """Each local costs a little on every call, used or not."""
        self._temporaries = 0

    def keep(self, value: Code) -> ast.Name:
        temporary = self.temporary()
        self.assign(temporary, value)
        return temporary

    def assign(self, target: ast.Name | ast.Attribute | ast.Subscript, value: Code) -> None:
        self._block.append(ast.Assign([_stored(target)], value, **_AT))

    def do(self, value: Code) -> None:
        self._block.append(ast.Expr(value, **_AT))

    def give(self, value: Code) -> None:
        self._block.append(ast.Return(value, **_AT))

    def throw(self, error: Code) -> None:
        self._block.append(ast.Raise(error, None, **_AT))

    def leave_loop(self) -> None:
        self._block.append(ast.Break(**_AT))

    def next_item(self) -> None:
        self._block.append(ast.Continue(**_AT))

    def when(self, condition: Code) -> Block:
        statement = ast.If(condition, [], [], **_AT)
        return self._open(statement, statement.body)

    def otherwise(self) -> Block:
        """The `else` of the block just closed."""
        statement = self._block[-1]
        assert isinstance(statement, ast.If)
        return self._open(None, statement.orelse)

    def each(self, variable: ast.Name, items: Code) -> Block:
        statement = ast.For(_stored(variable), items, [], [], **_AT)
        return self._open(statement, statement.body)

    def forever(self) -> Block:
        statement = ast.While(constant(True), [], [], **_AT)
        return self._open(statement, statement.body)

    def attempt(self) -> Block:
        statement = ast.Try([], [], [], [], **_AT)
        return self._open(statement, statement.body)

    def catching(self, kind: Code, error: ast.Name) -> Block:
        """An `except` of the `attempt` just closed."""
        statement = self._block[-1]
        assert isinstance(statement, ast.Try)
        statement.handlers.append(handler := ast.ExceptHandler(kind, error.id, [], **_AT))
        return self._open(None, handler.body)

    @contextmanager
    def _open(self, statement: ast.stmt | None, block: list[ast.stmt]) -> Iterator[None]:
        outer = self._block
        if statement is not None:
            outer.append(statement)
        self._block = block
        yield
        if not block:
            block.append(ast.Pass(**_AT))
        self._block = outer
