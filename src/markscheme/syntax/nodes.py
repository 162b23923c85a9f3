"""The typed tree of a check file. Nodes compare by identity, so they can key a dict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar, dataclass_transform

from markscheme.diagnostics import Source, Span

# The words that may follow `is`.
TYPE_NAMES = ("missing", "null", "empty", "string", "number", "integer", "boolean", "list", "object")


@dataclass_transform(eq_default=False)
class _Record:
    """A base class whose annotated fields become constructor arguments. Dataclasses would slow every start-up."""

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.__match_args__ += tuple(cls.__annotations__)  # type: ignore[misc]

    def __init__(self, *values: object, **named: object) -> None:
        if named:
            remaining = self.__match_args__[len(values) :]
            values += tuple(named.pop(field) for field in remaining if field in named)
        if named or len(values) != len(self.__match_args__):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self.__match_args__)}")
        vars(self).update(zip(self.__match_args__, values, strict=True))


class Node(_Record):
    """A part of a check file, with the span of text that it was parsed from."""

    span: Span

    def __repr__(self) -> str:
        fields = ", ".join(repr(value) for value in vars(self).values() if not isinstance(value, Span))
        return f"{type(self).__name__}({fields})"

    def children(self) -> Iterator[Node]:
        """Yield the nodes directly below this one."""
        for value in vars(self).values():
            if isinstance(value, Node):
                yield value
            elif type(value) is tuple:
                yield from (item for item in value if isinstance(item, Node))

    def walk(self) -> Iterator[Node]:
        """Yield this node and every node below it, parents first."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(list(node.children()))


class Expr(Node):
    """An expression. Its span excludes parentheses around it, and includes those around its operands."""


class Literal(Expr):
    """A string, a number, `true`, `false` or `null`."""

    value: str | int | float | bool | None


class Name(Expr):
    """A bare name, such as `output` or one that `let` defines."""

    name: str


class Field(Expr):
    """A field access: `base.name`."""

    base: Expr
    name: str


class Index(Expr):
    """An item or key access: `base[index]`."""

    base: Expr
    index: Expr


class Slice(Expr):
    """A slice: `base[start:stop:step]`."""

    base: Expr
    start: Expr | None
    stop: Expr | None
    step: Expr | None


class NamedValue(Node):
    """A keyword argument, `name=value`, or a member of an object, `name: value`."""

    name: str
    value: Expr


class Call(Expr):
    """A function call: `function(arguments, keywords)`."""

    function: Name
    arguments: tuple[Expr, ...]
    keywords: tuple[NamedValue, ...]


class Negate(Expr):
    """A unary minus: `-operand`."""

    operand: Expr


class Not(Expr):
    """A logical negation: `not operand`."""

    operand: Expr


class Arithmetic(Expr):
    """A binary arithmetic operation, such as `left + right`."""

    operator: str  # + - * / %
    left: Expr
    right: Expr


class Default(Expr):
    """A value with a fallback: `left ?? right`."""

    left: Expr
    right: Expr


class Logic(Expr):
    """Two or more operands joined by `and`, or by `or`."""

    operator: str  # and, or
    operands: tuple[Expr, ...]


class Compare(Expr):
    """A chain such as `1 <= n <= 5`, with one operator between each pair of operands.

    Operators: == != < <= > >= in, not in, contains, appears in, matches, conforms to, conforms strictly to.
    """

    operators: tuple[str, ...]
    operands: tuple[Expr, ...]


class Is(Expr):
    """A test of a value's type: `operand is list`, or `operand is not missing`."""

    operand: Expr
    kind: str
    negated: bool


class Conditional(Expr):
    """A conditional expression: `then if condition else otherwise`."""

    then: Expr
    condition: Expr
    otherwise: Expr


class ListOf(Expr):
    """A list written out: `[a, b]`."""

    items: tuple[Expr, ...]


class ObjectOf(Expr):
    """An object written out: `{a: 1, b: 2}`."""

    entries: tuple[NamedValue, ...]


class For(Node):
    """A loop, `for name in items if condition`, in a comprehension or at the head of a check or rule."""

    name: str
    items: Expr
    conditions: tuple[Expr, ...]


class Comprehension(Expr):
    """A list comprehension or a generator: `[element for name in items]`."""

    element: Expr
    clauses: tuple[For, ...]
    is_generator: bool  # `f(x for x in xs)` and not `[x for x in xs]`


class Message(Node):
    """The text of a finding: plain strings, and the expressions written between braces."""

    parts: tuple[str | Expr, ...]


class Let(Node):
    """A definition of a value, `let name = value`, or of a function, `let name(parameters) = value`."""

    name: str
    parameters: tuple[str, ...] | None  # None unless it defines a function
    value: Expr
    replaces: bool


class Because(Node):
    """The reason why a check or rule exists: `because "reason"`."""

    reason: str


class When(Node):
    """The condition under which a check or rule applies: `when condition`."""

    condition: Expr


class Require(Node):
    """One requirement of a check: `require condition say "message"`."""

    condition: Expr
    message: Message | None


class Branch(Node):
    """One line of a rule: `GRADE "message"` or `pass`, then `when condition` or `otherwise`."""

    grade: str | None  # None for `pass`
    message: Message | None
    condition: Expr | None  # None for `otherwise`


class Example(Node):
    """An answer that a check or rule must fail (`catches`) or pass (`allows`)."""

    catches: bool  # False for `allows`
    trace: Literal | ObjectOf  # a relative path, or an inline stored answer


# A clause that stands before a check's requirements, a rule's branches or a measure's summary.
Head = Because | When | For | Let


class Check(Node):
    """A `check` statement: requirements that share one grade."""

    name: str
    grade: str
    heads: tuple[Head, ...]
    requires: tuple[Require, ...]
    examples: tuple[Example, ...]
    replaces: bool


class Rule(Node):
    """A `rule` statement: branches, of which the first that holds gives the grade."""

    name: str
    heads: tuple[Head, ...]
    branches: tuple[Branch, ...]
    examples: tuple[Example, ...]
    replaces: bool


class Summary(Node):
    """The last line of a measure: `mean value by split`, or `count value by split`."""

    kind: str  # mean, count
    value: Expr
    by: Expr | None


class Measure(Node):
    """A `measure` statement: a figure to report, which judges nothing."""

    name: str
    heads: tuple[Head, ...]
    summary: Summary
    replaces: bool


class Retire(Node):
    """A statement that withdraws a check, rule or measure: `retire "name" because "reason"`."""

    name: str
    reason: str


class RetireGate(Node):
    """A statement that withdraws a gate: `retire ship when condition because "reason"`."""

    condition: Expr
    reason: str


class Use(Node):
    """A statement that loads another check file or a standard pack: `use "target"`."""

    target: str


class ShipWhen(Node):
    """A gate that the whole run must meet: `ship when condition`."""

    condition: Expr


class On(Node):
    """A statement that sets the grade of an unreadable or cut answer: `on cut GRADE`."""

    event: str  # unreadable, cut
    grade: str


class Meaning(Node):
    """A statement that says what a grade means in this suite: `grade GRADE "meaning"`."""

    grade: str
    meaning: str


class Exempt(Node):
    """A statement that names free text for `grade probe` to leave alone: `exempt PATH because "reason"`."""

    path: str  # such as `text`, `output.note` or `output.lines[*].note`
    reason: str


Statement = Check | Rule | Measure | Let | Retire | RetireGate | Use | ShipWhen | On | Meaning | Exempt


class File(_Record):
    """A parsed check file."""

    source: Source
    statements: tuple[Statement, ...]
