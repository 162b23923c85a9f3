"""The places in answers and cases that the checks read, followed through `let`s, calls and loops."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from markscheme.engine.check.analysis import Root, Variable
from markscheme.engine.program import Program
from markscheme.syntax import nodes as n

Step = str | int | tuple[str]
"""A key; EACH or LISTED; or `(name,)`, a trace's step of that name."""
Path = tuple[Step, ...]
Paths = frozenset[Path]
Scope = Mapping[Variable, Paths]

EACH = 0  # every item of a list, or every value of an object
LISTED = 1  # a list that a check built from the values at the path before it
COMPUTED: Path = ()

_NOTHING: Paths = frozenset()
_COMPUTED: Paths = frozenset([COMPUTED])
_MAX_PATHS = 32
_REARRANGING = ("sorted", "unique", "without")


class Link(NamedTuple):
    """One `==`, `!=`, `in` or `not in`. A `contains` is turned round."""

    node: n.Compare
    operator: str
    left: n.Expr
    right: n.Expr
    left_paths: Paths
    right_paths: Paths


class Traced(NamedTuple):
    fields: dict[n.Expr, Paths]
    """For each field of an answer or a case that is read, the paths that it may stand for."""
    links: list[Link]
    tables: dict[Step, Any]
    """The rows of each table, by the first step of the paths into it."""


@lru_cache(maxsize=1)
def trace(program: Program) -> Traced:
    """What the suite's own files read and compare. Packs are left out."""
    tracer = _Tracer(program)
    try:
        for check in program.checks:
            if not check.placed.in_pack:
                tracer.visit_all(check.node.children(), {})
        for let in program.criteria.lets.values():
            if not let.placed.in_pack and let.node.parameters is None:
                tracer.let(let.node, (), {})
    except RecursionError:
        return Traced({}, [], {})
    packs = {placed.node.span.source.path for placed in program.criteria.record if placed.in_pack}
    fields = {
        node: paths
        for node, paths in tracer.fields.items()
        if paths and all(path and path[0] not in tracer.tables for path in paths) and node.span.source.path not in packs
    }
    return Traced(fields, [link for link in tracer.links if link.node.span.source.path not in packs], tracer.tables)


def spell(path: Path) -> str:
    from markscheme.model.paths import spell_path

    text = str(path[0])
    for step in path[1:]:
        if isinstance(step, tuple):
            text = f'step("{step[0]}")'
        else:
            text = spell_path((step,), text) if isinstance(step, str) else f"{text}[*]"
    return text


def _extended(paths: Paths, step: Step) -> Paths:
    return frozenset(_extend(path, step) for path in paths)


def _extend(path: Path, step: Step) -> Path:
    if path and path[-1] == LISTED and step != LISTED:
        return path[:-1] if step == EACH else COMPUTED
    return (*path, step) if path else COMPUTED


class _Tracer:
    def __init__(self, program: Program) -> None:
        self.analysis = program.analysis
        self.fields: dict[n.Expr, Paths] = {}
        self.links: list[Link] = []
        self.tables: dict[Step, Any] = {}
        self._lets: dict[tuple[n.Let, tuple[Paths, ...]], Paths] = {}

    def visit_all(self, nodes: Iterable[n.Node], scope: Scope) -> Scope:
        """Visit nodes in order. A loop's variable is known to those after it."""
        for node in nodes:
            if isinstance(node, n.For):
                items = _extended(self.visit(node.items, scope), EACH)
                scope = {**scope, self.analysis.loop_variables[node]: items}
                self.visit_all(node.conditions, scope)
            elif isinstance(node, n.Expr):
                self.visit(node, scope)
            elif not isinstance(node, n.Example | n.Let):
                self.visit_all(node.children(), scope)
        return scope

    def let(self, let: n.Let, arguments: tuple[Paths, ...], scope: Scope) -> Paths:
        if (let, arguments) not in self._lets:
            given = dict(zip(self.analysis.parameters[let], arguments, strict=False))
            paths = self.visit(let.value, {**scope, **given})
            self._lets[let, arguments] = paths if len(paths) <= _MAX_PATHS else _COMPUTED
        return self._lets[let, arguments]

    def visit(self, node: n.Expr, scope: Scope) -> Paths:
        match node:
            case n.Literal() | n.ListOf(items=()) | n.ObjectOf(entries=()):
                return _NOTHING
            case n.Name():
                return self._name(node, scope)
            case n.Field(name=key) | n.Index(index=n.Literal(value=str(key))):
                return self._field(node, _extended(self.visit(node.base, scope), key))
            case n.Index():
                self.visit(node.index, scope)
                return _extended(self.visit(node.base, scope), EACH)
            case n.Slice():
                self.visit_all(filter(None, (node.start, node.stop, node.step)), scope)
                return self.visit(node.base, scope)
            case n.Default() | n.Arithmetic(operator="+"):
                return self.visit(node.left, scope) | self.visit(node.right, scope)
            case n.Conditional():
                self.visit(node.condition, scope)
                return self.visit(node.then, scope) | self.visit(node.otherwise, scope)
            case n.Comprehension():
                return _extended(self.visit(node.element, self.visit_all(node.clauses, scope)), LISTED)
            case n.Call():
                return self._call(node, scope)
            case n.Compare():
                return self._compare(node, scope)
        self.visit_all(node.children(), scope)
        return _COMPUTED

    def _compare(self, node: n.Compare, scope: Scope) -> Paths:
        sides, paths = node.operands, [self.visit(operand, scope) for operand in node.operands]
        for at, operator in enumerate(node.operators):
            a, b, operator = (at + 1, at, "in") if operator == "contains" else (at, at + 1, operator)
            if operator in ("==", "!=", "in", "not in"):
                self.links.append(Link(node, operator, sides[a], sides[b], paths[a], paths[b]))
        return _COMPUTED

    def _name(self, node: n.Name, scope: Scope) -> Paths:
        binding = self.analysis.bindings.get(node)
        if isinstance(binding, Root):
            return frozenset([(binding.name,)])
        if isinstance(binding, n.Let):
            # With parameters, it is a pairing's `by`, whose arguments come from two lists.
            return self.let(binding, (), scope)
        return scope.get(binding, _COMPUTED) if isinstance(binding, Variable) else _COMPUTED

    def _call(self, node: n.Call, scope: Scope) -> Paths:
        function, given = self.analysis.bindings[node.function], self.analysis.arguments[node]
        arguments = tuple(self.visit(argument, scope) if argument else _NOTHING for argument in given)
        if isinstance(function, n.Let):
            return self.let(function, arguments, scope)
        match function.name, given:
            case "step", [n.Literal(value=str(name))]:
                return self._field(node, frozenset([("steps", (name,))]))
            case "table", [_] if node in self.analysis.prepared:
                self.tables[root := f"table {node.span.source.path}:{node.span.start}"] = self.analysis.prepared[node]
                return frozenset([(root,)])
            case (("first" | "last"), [_, *_]):
                return _extended(arguments[0], EACH)
            case "values", [_]:
                return _extended(_extended(arguments[0], EACH), LISTED)
        return arguments[0] if function.name in _REARRANGING and arguments else _COMPUTED

    def _field(self, node: n.Expr, paths: Paths) -> Paths:
        self.fields[node] = self.fields.get(node, _NOTHING) | paths
        return paths
