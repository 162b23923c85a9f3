"""The typed tree of a check file. Nodes compare by identity, so they can key a dict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from markscheme.diagnostics import Source, Span

GRADES = ("fatal", "risky", "missed", "harmless")  # worst first
KINDS = ("missing", "null", "empty", "string", "number", "integer", "boolean", "list", "object")


@dataclass(eq=False, repr=False)
class Node:
    span: Span

    def __repr__(self) -> str:
        fields = ", ".join(repr(value) for value in vars(self).values() if not isinstance(value, Span))
        return f"{type(self).__name__}({fields})"

    def children(self) -> Iterator[Node]:
        for value in vars(self).values():
            if isinstance(value, Node):
                yield value
            elif type(value) is tuple:
                yield from (item for item in value if isinstance(item, Node))

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of their fields."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(list(node.children()))


class Expr(Node):
    """An expression. Its span leaves out its own parentheses, and takes in those of its operands."""


@dataclass(eq=False, repr=False)
class Literal(Expr):
    value: str | int | float | bool | None


@dataclass(eq=False, repr=False)
class Name(Expr):
    name: str


@dataclass(eq=False, repr=False)
class Field(Expr):
    base: Expr
    name: str


@dataclass(eq=False, repr=False)
class Index(Expr):
    base: Expr
    index: Expr


@dataclass(eq=False, repr=False)
class Slice(Expr):
    base: Expr
    start: Expr | None
    stop: Expr | None
    step: Expr | None


@dataclass(eq=False, repr=False)
class Entry(Node):
    """A keyword argument, or one member of an object."""

    name: str
    value: Expr


@dataclass(eq=False, repr=False)
class Call(Expr):
    function: Name
    arguments: tuple[Expr, ...]
    keywords: tuple[Entry, ...]


@dataclass(eq=False, repr=False)
class Negate(Expr):
    operand: Expr


@dataclass(eq=False, repr=False)
class Not(Expr):
    operand: Expr


@dataclass(eq=False, repr=False)
class Arithmetic(Expr):
    operator: str  # + - * / %
    left: Expr
    right: Expr


@dataclass(eq=False, repr=False)
class Default(Expr):
    """`left ?? right`"""

    left: Expr
    right: Expr


@dataclass(eq=False, repr=False)
class Logic(Expr):
    operator: str  # and, or
    operands: tuple[Expr, ...]


@dataclass(eq=False, repr=False)
class Compare(Expr):
    """A chain such as `1 <= n <= 5`, with one operator between each pair of operands.

    Operators: == != < <= > >= in, not in, contains, appears in, matches, conforms to, conforms strictly to.
    """

    operators: tuple[str, ...]
    operands: tuple[Expr, ...]


@dataclass(eq=False, repr=False)
class Is(Expr):
    operand: Expr
    kind: str
    negated: bool


@dataclass(eq=False, repr=False)
class Conditional(Expr):
    then: Expr
    condition: Expr
    otherwise: Expr


@dataclass(eq=False, repr=False)
class ListOf(Expr):
    items: tuple[Expr, ...]


@dataclass(eq=False, repr=False)
class ObjectOf(Expr):
    entries: tuple[Entry, ...]


@dataclass(eq=False, repr=False)
class For(Node):
    """`for name in items if condition…`, in a comprehension or in a head."""

    name: str
    items: Expr
    conditions: tuple[Expr, ...]


@dataclass(eq=False, repr=False)
class Comprehension(Expr):
    element: Expr
    clauses: tuple[For, ...]
    is_generator: bool  # `f(x for x in xs)` and not `[x for x in xs]`


@dataclass(eq=False, repr=False)
class Message(Node):
    parts: tuple[str | Expr, ...]


@dataclass(eq=False, repr=False)
class Let(Node):
    name: str
    parameters: tuple[str, ...] | None  # None for a plain value
    value: Expr
    replaces: bool


@dataclass(eq=False, repr=False)
class Because(Node):
    reason: str


@dataclass(eq=False, repr=False)
class When(Node):
    condition: Expr


@dataclass(eq=False, repr=False)
class Require(Node):
    condition: Expr
    message: Message | None


@dataclass(eq=False, repr=False)
class Arm(Node):
    grade: str | None  # None for `pass`
    message: Message | None
    condition: Expr | None  # None for `otherwise`


@dataclass(eq=False, repr=False)
class Example(Node):
    catches: bool  # False for `allows`
    trace: Literal | ObjectOf  # a relative path, or an inline stored answer


Head = Because | When | For | Let


@dataclass(eq=False, repr=False)
class Check(Node):
    name: str
    grade: str
    heads: tuple[Head, ...]
    requires: tuple[Require, ...]
    examples: tuple[Example, ...]
    replaces: bool


@dataclass(eq=False, repr=False)
class Rule(Node):
    name: str
    heads: tuple[Head, ...]
    arms: tuple[Arm, ...]
    examples: tuple[Example, ...]
    replaces: bool


@dataclass(eq=False, repr=False)
class Retire(Node):
    name: str
    reason: str


@dataclass(eq=False, repr=False)
class Use(Node):
    target: str


@dataclass(eq=False, repr=False)
class ShipWhen(Node):
    condition: Expr


@dataclass(eq=False, repr=False)
class On(Node):
    event: str  # unreadable, cut
    grade: str


@dataclass(eq=False, repr=False)
class Meaning(Node):
    """`grade GRADE "meaning"`"""

    grade: str
    meaning: str


@dataclass(eq=False, repr=False)
class Exempt(Node):
    """`exempt PATH because "reason"`: free text that `grade probe` leaves alone."""

    path: str  # such as `text`, `output.note` or `output.lines[*].note`
    reason: str


Statement = Check | Rule | Let | Retire | Use | ShipWhen | On | Meaning | Exempt


@dataclass(eq=False, repr=False)
class File:
    source: Source
    statements: tuple[Statement, ...]
