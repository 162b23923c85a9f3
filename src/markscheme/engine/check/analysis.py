"""What the checker learns about each expression, for the compiler and the tools."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.undecided import OPEN_LIST, OPEN_OBJECT
from markscheme.engine.values import ABSENT, ANY, BOOLEAN, LIST, NUMBER, OBJECT, STRING
from markscheme.model.finding import GRADES
from markscheme.syntax import nodes as n

UNKNOWN = ANY | ABSENT | OPEN_LIST | OPEN_OBJECT
"""The types of an expression about which nothing is known."""

# What an expression can depend on, as bits. Each parameter has a further bit of its own.
ON_ANSWER, ON_CASE = 1, 2

GATE_COUNTS = (*GRADES, "clean", "answers")
"""The names that `ship when` can read."""
RATE_READER = "<rate>"
"""The name of a gate's last parameter, which its calls of `rate` go to. No check can write it."""

ConcreteExpr = (
    n.Literal
    | n.Name
    | n.Field
    | n.Index
    | n.Slice
    | n.Call
    | n.Negate
    | n.Not
    | n.Arithmetic
    | n.Default
    | n.Logic
    | n.Compare
    | n.Is
    | n.Conditional
    | n.ListOf
    | n.ObjectOf
    | n.Comprehension
)
"""Every class of expression. A test keeps it complete."""


def concrete(node: n.Expr) -> ConcreteExpr:
    """Return `node`, typed so that mypy reports a `match` that forgets a class of expression."""
    return cast(ConcreteExpr, node)


class Root(NamedTuple):
    """A name that every check can read."""

    name: str
    types: int
    depends_on: int


ROOTS = {
    root.name: root
    for root in (
        Root("output", UNKNOWN, ON_ANSWER),
        Root("text", STRING, ON_ANSWER),
        Root("answer", OBJECT | OPEN_OBJECT, ON_ANSWER),
        Root("steps", LIST, ON_ANSWER),
        Root("turns", LIST, ON_ANSWER),
        Root("calls", LIST, ON_ANSWER),
        Root("input", ANY, ON_CASE),
        Root("expected", ANY | ABSENT, ON_CASE),
        Root("case", OBJECT, ON_CASE),
    )
}


def _special_form(name: str, parameter: str, takes: int, returns: int) -> Builtin:
    return Builtin(name, NotImplementedError, (parameter,), (takes,), (), False, returns, None)


SPECIAL_FORMS = {
    form.name: form
    for form in (
        _special_form("any", "list", LIST, BOOLEAN),
        _special_form("all", "list", LIST, BOOLEAN),
        _special_form("step", "name", STRING, OBJECT | ABSENT),
        _special_form("table", "path", STRING, LIST),
        Builtin(
            "sql",
            NotImplementedError,
            ("database", "query", "digits"),
            (STRING, STRING, NUMBER),
            (None,),
            False,
            LIST,
            None,
        ),
        Builtin("rate", NotImplementedError, ("check", "group"), (STRING, STRING), (None,), False, NUMBER, None),
    )
}
"""The functions that the compiler writes out itself."""
LANGUAGE_FUNCTIONS = {**BUILTINS, **SPECIAL_FORMS}
"""Every function of the language. A suite's own Python functions are not among them."""
BY_RESULTS = {BUILTINS["without"]: BOOLEAN, BUILTINS["pairs"]: NUMBER | BOOLEAN}
"""The functions whose third argument, `by`, names a `let`, and the types that this `let` may give."""


class Variable:
    """A loop variable or a parameter. Two with the same name are different variables."""

    __slots__ = ("depends_on", "loop", "name", "types")

    def __init__(self, name: str, depends_on: int, loop: n.For | None = None, types: int = UNKNOWN) -> None:
        self.name = name
        self.depends_on = depends_on
        self.loop = loop
        self.types = types


Binding = Root | Variable | n.Let | Builtin
"""What a name can refer to."""


class Analysis:
    """The checker's results, in tables keyed by syntax node."""

    def __init__(self) -> None:
        self.bindings: dict[n.Name, Binding] = {}
        self.types: dict[n.Expr, int] = {}
        """The types that each expression may have."""
        self.depends_on: dict[n.Expr, int] = {}
        """The bits of what each expression depends on, which decide who is blamed for a bad value."""
        self.arguments: dict[n.Call, list[n.Expr | None]] = {}
        """A call's arguments in the order of the parameters. None stands for the default."""
        self.loop_variables: dict[n.For, Variable] = {}
        self.parameters: dict[n.Let | n.ShipWhen, list[Variable]] = {}
        self.head_variables: dict[n.Let, list[Variable]] = {}
        """For a `let` in a check's head, the loop variables around it."""
        self.prepared: dict[n.Expr, Any] = {}
        """The rows for `table`, the runner for `sql`, the gate's reader for `rate`, and a constant schema, compiled."""
        self.case_databases: list[n.Expr] = []
        """The `database` arguments of `sql` that are not constants."""
        self.example_files: dict[n.Example, str] = {}

    def origin(self, node: n.Expr) -> n.Expr:
        """Return the expression that a chain of plain `let` names stands for."""
        while isinstance(node, n.Name) and isinstance(let := self.bindings.get(node), n.Let) and let.parameters is None:
            node = let.value
        return node

    def answer_field(self, node: n.Expr) -> str | None:
        """Return NAME if the expression is `answer.NAME` or `answer["NAME"]`."""
        match node:
            case n.Field(name=name) | n.Index(index=n.Literal(value=str(name))) if self.root(node.base) == "answer":
                return name
        return None

    def root(self, node: n.Expr) -> str | None:
        """Return the root's name if the expression is a root, such as `output`."""
        if isinstance(node, n.Name) and isinstance(binding := self.bindings.get(node), Root):
            return binding.name
        return None


class NotLiteral(Exception):
    """Raised for an expression whose value is not written out."""


def literal(node: n.Expr) -> Any:
    """Return the value of an expression that is written out whole, or raise NotLiteral."""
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


def is_literal(node: n.Expr) -> bool:
    """Whether an expression's value is written out whole."""
    try:
        literal(node)
    except NotLiteral:
        return False
    return True
