"""What the checker learns about each expression, for the compiler and the tools."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.truncated import OPEN_LIST, OPEN_OBJECT
from markscheme.engine.runtime.values import ABSENT, ANY, BOOLEAN, LIST, OBJECT, STRING
from markscheme.model.finding import GRADES
from markscheme.syntax import nodes as n

UNKNOWN = ANY | ABSENT | OPEN_LIST | OPEN_OBJECT

# What an expression can depend on. Each parameter has a further bit of its own.
ANSWER, CASE = 1, 2

COUNTS = (*GRADES, "clean", "answers")


class Root(NamedTuple):
    """A name that every check can read."""

    name: str
    kinds: int
    reads: int


ROOTS = {
    root.name: root
    for root in (
        Root("output", UNKNOWN, ANSWER),
        Root("text", STRING, ANSWER),
        Root("answer", OBJECT | OPEN_OBJECT, ANSWER),
        Root("steps", LIST, ANSWER),
        Root("input", ANY, CASE),
        Root("expected", ANY | ABSENT, CASE),
        Root("case", OBJECT, CASE),
    )
}


def _special(name: str, parameter: str, kind: int, returns: int) -> Builtin:
    return Builtin(name, NotImplementedError, (parameter,), (kind,), (), False, returns, None)


SPECIAL_FORMS = {
    form.name: form
    for form in (
        _special("any", "list", LIST, BOOLEAN),
        _special("all", "list", LIST, BOOLEAN),
        _special("step", "name", STRING, OBJECT | ABSENT),
        _special("table", "path", STRING, LIST),
    )
}
"""Functions that the compiler writes out itself."""
BUILT_IN = {**BUILTINS, **SPECIAL_FORMS}


class Variable:
    """A loop variable or a parameter."""

    __slots__ = ("kinds", "loop", "name", "reads")

    def __init__(self, name: str, reads: int, loop: n.For | None = None, kinds: int = UNKNOWN) -> None:
        self.name = name
        self.reads = reads
        self.loop = loop
        self.kinds = kinds


Binding = Root | Variable | n.Let | Builtin


class Analysis:
    def __init__(self) -> None:
        self.bindings: dict[n.Name, Binding] = {}
        self.kinds: dict[n.Expr, int] = {}
        self.reads: dict[n.Expr, int] = {}
        self.arguments: dict[n.Call, list[n.Expr | None]] = {}
        """In the order of the parameters; None stands for the default."""
        self.loop_variables: dict[n.For, Variable] = {}
        self.parameters: dict[n.Let | n.ShipWhen, list[Variable]] = {}
        self.head_variables: dict[n.Let, list[Variable]] = {}
        """For a `let` in a head, the loop variables around it."""
        self.prepared: dict[n.Expr, Any] = {}
        """The rows for a `table` call, and the compiled schema for a constant right side of `conforms to`."""
        self.traces: dict[n.Example, str] = {}

    def origin(self, node: n.Expr) -> n.Expr:
        """The expression behind a chain of plain `let` names."""
        while isinstance(node, n.Name) and isinstance(let := self.bindings.get(node), n.Let) and let.parameters is None:
            node = let.value
        return node

    def answer_field(self, node: n.Expr) -> str | None:
        """For `answer.NAME` or `answer["NAME"]`, that name."""
        if isinstance(node, n.Field | n.Index) and self.root(node.base) == "answer":
            name = node.name if isinstance(node, n.Field) else getattr(node.index, "value", None)
            return name if type(name) is str else None
        return None

    def root(self, node: n.Expr) -> str | None:
        binding = self.bindings.get(node) if isinstance(node, n.Name) else None
        return binding.name if isinstance(binding, Root) else None


class NotLiteral(Exception):
    pass


def literal(node: n.Expr) -> Any:
    """The value of an expression that is written out whole."""
    match node:
        case n.Literal():
            return node.value
        case n.Negate(operand=n.Literal(value=int() | float() as number)) if type(number) is not bool:
            return -number
        case n.ListOf():
            return [literal(item) for item in node.items]
        case n.ObjectOf():
            return {entry.name: literal(entry.value) for entry in node.entries}
    raise NotLiteral
