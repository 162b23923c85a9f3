"""The typed tree of a check file. Nodes compare by identity, so they can key a dict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar, dataclass_transform

from markscheme.diagnostics import Source, Span

KINDS = ("missing", "null", "empty", "string", "number", "integer", "boolean", "list", "object")


@dataclass_transform(eq_default=False)
class _Record:
    """Takes its annotated fields as a dataclass does. Real dataclasses would slow every start-up."""

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.__match_args__ += tuple(cls.__annotations__)  # type: ignore[misc]

    def __init__(self, *values: object, **named: object) -> None:
        if named:
            values += tuple(named.pop(field) for field in self.__match_args__[len(values) :] if field in named)
        if named or len(values) != len(self.__match_args__):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self.__match_args__)}")
        vars(self).update(zip(self.__match_args__, values, strict=True))


class Node(_Record):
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


class Literal(Expr):
    value: str | int | float | bool | None


class Name(Expr):
    name: str


class Field(Expr):
    base: Expr
    name: str


class Index(Expr):
    base: Expr
    index: Expr


class Slice(Expr):
    base: Expr
    start: Expr | None
    stop: Expr | None
    step: Expr | None


class Entry(Node):
    """A keyword argument, or one member of an object."""

    name: str
    value: Expr


class Call(Expr):
    function: Name
    arguments: tuple[Expr, ...]
    keywords: tuple[Entry, ...]


class Negate(Expr):
    operand: Expr


class Not(Expr):
    operand: Expr


class Arithmetic(Expr):
    operator: str  # + - * / %
    left: Expr
    right: Expr


class Default(Expr):
    """`left ?? right`"""

    left: Expr
    right: Expr


class Logic(Expr):
    operator: str  # and, or
    operands: tuple[Expr, ...]


class Compare(Expr):
    """A chain such as `1 <= n <= 5`, with one operator between each pair of operands.

    Operators: == != < <= > >= in, not in, contains, appears in, matches, conforms to, conforms strictly to.
    """

    operators: tuple[str, ...]
    operands: tuple[Expr, ...]


class Is(Expr):
    operand: Expr
    kind: str
    negated: bool


class Conditional(Expr):
    then: Expr
    condition: Expr
    otherwise: Expr


class ListOf(Expr):
    items: tuple[Expr, ...]


class ObjectOf(Expr):
    entries: tuple[Entry, ...]


class For(Node):
    """`for name in items if condition…`, in a comprehension or in a head."""

    name: str
    items: Expr
    conditions: tuple[Expr, ...]


class Comprehension(Expr):
    element: Expr
    clauses: tuple[For, ...]
    is_generator: bool  # `f(x for x in xs)` and not `[x for x in xs]`


class Message(Node):
    parts: tuple[str | Expr, ...]


class Let(Node):
    name: str
    parameters: tuple[str, ...] | None  # None for a plain value
    value: Expr
    replaces: bool


class Because(Node):
    reason: str


class When(Node):
    condition: Expr


class Require(Node):
    condition: Expr
    message: Message | None


class Branch(Node):
    grade: str | None  # None for `pass`
    message: Message | None
    condition: Expr | None  # None for `otherwise`


class Example(Node):
    catches: bool  # False for `allows`
    trace: Literal | ObjectOf  # a relative path, or an inline stored answer


Head = Because | When | For | Let


class Check(Node):
    name: str
    grade: str
    heads: tuple[Head, ...]
    requires: tuple[Require, ...]
    examples: tuple[Example, ...]
    replaces: bool


class Rule(Node):
    name: str
    heads: tuple[Head, ...]
    branches: tuple[Branch, ...]
    examples: tuple[Example, ...]
    replaces: bool


class Retire(Node):
    name: str
    reason: str


class Use(Node):
    target: str


class ShipWhen(Node):
    condition: Expr


class On(Node):
    event: str  # unreadable, cut
    grade: str


class Meaning(Node):
    """`grade GRADE "meaning"`"""

    grade: str
    meaning: str


class Exempt(Node):
    """`exempt PATH because "reason"`: free text that `grade probe` leaves alone."""

    path: str  # such as `text`, `output.note` or `output.lines[*].note`
    reason: str


Statement = Check | Rule | Let | Retire | Use | ShipWhen | On | Meaning | Exempt


class File(_Record):
    source: Source
    statements: tuple[Statement, ...]
