"""Short ways to build Python syntax trees. Nothing here takes source text."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

# `compile` needs a location on every node.
_LOCATION: dict[str, Any] = {"lineno": 1, "col_offset": 0}
_LOAD, _STORE = ast.Load(), ast.Store()
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(),
    "!=": ast.NotEq(),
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
"""A Python expression."""
Block = AbstractContextManager[None]

NONE: Code = ast.Constant(None, **_LOCATION)


def name(identifier: str) -> ast.Name:
    """Return the code that reads a variable."""
    return ast.Name(identifier, _LOAD, **_LOCATION)


def constant(value: str | int | float | bool | None) -> Code:
    """Return the code for a constant."""
    return ast.Constant(value, **_LOCATION)


def attribute(base: Code, member: str) -> ast.Attribute:
    """Return the code for `base.member`."""
    return ast.Attribute(base, member, _LOAD, **_LOCATION)


def item(base: Code, key: Code) -> ast.Subscript:
    """Return the code for `base[key]`."""
    return ast.Subscript(base, key, _LOAD, **_LOCATION)


def call(function: Code, *arguments: Code) -> Code:
    """Return the code for `function(*arguments)`."""
    return ast.Call(function, list(arguments), [], **_LOCATION)


def method(base: Code, member: str, *arguments: Code) -> Code:
    """Return the code for `base.member(*arguments)`."""
    return call(attribute(base, member), *arguments)


def compare(left: Code, operator: str, right: Code) -> Code:
    """Return the code for `left OPERATOR right`."""
    return ast.Compare(left, [_COMPARISONS[operator]], [right], **_LOCATION)


def not_(operand: Code) -> Code:
    """Return the code for `not operand`."""
    return ast.UnaryOp(ast.Not(), operand, **_LOCATION)


def negate(operand: Code) -> Code:
    """Return the code for `-operand`."""
    return ast.UnaryOp(ast.USub(), operand, **_LOCATION)


def add(left: Code, right: Code) -> Code:
    """Return the code for `left + right`."""
    return ast.BinOp(left, ast.Add(), right, **_LOCATION)


def union(left: Code, right: Code) -> Code:
    """Return the code for `left | right`."""
    return ast.BinOp(left, ast.BitOr(), right, **_LOCATION)


def and_(*operands: Code) -> Code:
    """Return the code for `a and b and …`."""
    return ast.BoolOp(ast.And(), list(operands), **_LOCATION)


def or_(*operands: Code) -> Code:
    """Return the code for `a or b or …`."""
    return ast.BoolOp(ast.Or(), list(operands), **_LOCATION)


def if_else(condition: Code, then: Code, else_: Code) -> Code:
    """Return the code for `then if condition else else_`."""
    return ast.IfExp(condition, then, else_, **_LOCATION)


def list_of(items: Sequence[Code]) -> Code:
    """Return the code for `[a, b, …]`."""
    return ast.List(list(items), _LOAD, **_LOCATION)


def tuple_of(items: Sequence[Code]) -> Code:
    """Return the code for `(a, b, …)`."""
    return ast.Tuple(list(items), _LOAD, **_LOCATION)


def dict_of(keys: Sequence[str], values: Sequence[Code]) -> Code:
    """Return the code for `{key: value, …}`."""
    return ast.Dict([constant(key) for key in keys], list(values), **_LOCATION)


def type_of(value: Code) -> Code:
    """Return the code for `type(value)`."""
    return call(name("type"), value)


def _as_target(target: ast.Name | ast.Attribute | ast.Subscript) -> Code:
    if isinstance(target, ast.Name):
        return ast.Name(target.id, _STORE, **_LOCATION)
    if isinstance(target, ast.Attribute):
        return ast.Attribute(target.value, target.attr, _STORE, **_LOCATION)
    return ast.Subscript(target.value, target.slice, _STORE, **_LOCATION)


class Function:
    """A function under construction. Statements go to the innermost open block."""

    def __init__(self, identifier: str, parameters: Sequence[ast.Name]) -> None:
        self._block: list[ast.stmt] = []
        self._temporaries = 0
        arguments = ast.arguments([], [ast.arg(p.id, **_LOCATION) for p in parameters], None, [], [], None, [])
        generic: dict[str, Any] = {"type_params": []} if sys.version_info >= (3, 12) else {}
        self.tree = ast.FunctionDef(identifier, arguments, self._block, [], **generic, **_LOCATION)

    def temporary(self) -> ast.Name:
        """Return the name of a new local."""
        self._temporaries += 1
        return name(f"t{self._temporaries}")

    def recycle_temporaries(self) -> None:
        """Use the same local names again from here on, as each local costs a little on every call."""
        self._temporaries = 0

    def store(self, value: Code) -> ast.Name:
        """Assign a value to a new local, and return its name."""
        temporary = self.temporary()
        self.assign(temporary, value)
        return temporary

    def assign(self, target: ast.Name | ast.Attribute | ast.Subscript, value: Code) -> None:
        """Write `target = value`."""
        self._block.append(ast.Assign([_as_target(target)], value, **_LOCATION))

    def evaluate(self, value: Code) -> None:
        """Write an expression as a statement."""
        self._block.append(ast.Expr(value, **_LOCATION))

    def return_(self, value: Code) -> None:
        """Write `return value`."""
        self._block.append(ast.Return(value, **_LOCATION))

    def raise_(self, error: Code) -> None:
        """Write `raise error`."""
        self._block.append(ast.Raise(error, None, **_LOCATION))

    def break_(self) -> None:
        """Write `break`."""
        self._block.append(ast.Break(**_LOCATION))

    def continue_(self) -> None:
        """Write `continue`."""
        self._block.append(ast.Continue(**_LOCATION))

    def if_(self, condition: Code) -> Block:
        """Open an `if` block."""
        statement = ast.If(condition, [], [], **_LOCATION)
        return self._open(statement, statement.body)

    def else_(self) -> Block:
        """Open the `else` of the `if` block just closed."""
        statement = self._block[-1]
        assert isinstance(statement, ast.If)
        return self._open(None, statement.orelse)

    def for_(self, variable: ast.Name, items: Code) -> Block:
        """Open a `for` loop."""
        statement = ast.For(_as_target(variable), items, [], [], **_LOCATION)
        return self._open(statement, statement.body)

    def while_true(self) -> Block:
        """Open a `while True` loop, to have a block that `break` can leave."""
        statement = ast.While(constant(True), [], [], **_LOCATION)
        return self._open(statement, statement.body)

    def try_(self) -> Block:
        """Open a `try` block."""
        statement = ast.Try([], [], [], [], **_LOCATION)
        return self._open(statement, statement.body)

    def except_(self, exception_class: Code, error: ast.Name) -> Block:
        """Open an `except` of the `try` block just closed."""
        statement = self._block[-1]
        assert isinstance(statement, ast.Try)
        statement.handlers.append(handler := ast.ExceptHandler(exception_class, error.id, [], **_LOCATION))
        return self._open(None, handler.body)

    @contextmanager
    def _open(self, statement: ast.stmt | None, block: list[ast.stmt]) -> Iterator[None]:
        outer = self._block
        if statement is not None:
            outer.append(statement)
        self._block = block
        yield
        if not block:
            block.append(ast.Pass(**_LOCATION))
        self._block = outer
