"""What checks read: the paths into answers, cases and tables, followed through `let`s, calls and loops.

`find_check_reads` answers for one check, and `find_suite_reads` for a suite's own files. Both use one walk of the tree.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Final, NamedTuple

from markscheme.engine.check.analysis import ROOTS, Analysis, Root, Variable
from markscheme.engine.criteria import Criteria
from markscheme.model.paths import ANY_INDEX, spell_pattern
from markscheme.syntax import nodes as n


class NamedStep(NamedTuple):
    """The part of a path that `step("name")` stands for."""

    name: str


Segment = str | int | NamedStep
"""One part of a path: a key, a NamedStep, COLLECTED, or ANY_INDEX for each item of a list or value of an object."""
ReadPath = tuple[Segment, ...]
"""A path whose first segment is a root, such as `output`, or a table."""
ReadPaths = frozenset[ReadPath]

COLLECTED: Final = -2
"""The segment for a list that a check built from the values at the path before it."""
COMPUTED: ReadPath = ()
"""Stands for a value that a check worked out, and that is at no path."""

_Scope = Mapping[Variable, ReadPaths]

_NO_PATHS: ReadPaths = frozenset()
_ONLY_COMPUTED: ReadPaths = frozenset([COMPUTED])
_MAX_PATHS = 32
_KEEPS_ITEMS = ("sorted", "unique", "without")  # these return items of their first argument, unchanged


class CheckReads(NamedTuple):
    """What one check reads. A path covers everything below it."""

    paths: ReadPaths
    tables: list[Any]
    """The rows of each table that it reads."""

    @property
    def roots(self) -> frozenset[Segment]:
        """The roots that it reads any part of, such as `output` and `expected`."""
        return frozenset(path[0] for path in self.paths)

    def touches(self, root: Segment, field: Segment) -> bool:
        """Whether it reads any part of one field of a root, or that root whole."""
        return (root,) in self.paths or self._names(root, field)

    @property
    def reads_json(self) -> bool:
        """Whether it needs the JSON in the answer."""
        return "output" in self.roots or self._names("answer", "readable") or self._names("answer", "values")

    @property
    def sees_wording(self) -> bool:
        """Whether it reads how the answer was written, and not only the value that the answer holds."""
        if "text" in self.roots or any(self.touches("answer", field) for field in ("raw", "repaired", "repairs")):
            return True
        return any(path[0] in ("steps", "turns") and "text" in path for path in self.paths)

    @property
    def needs_answer_key(self) -> bool:
        """Whether it reads `expected`, a table with such a column, or `case`, where any field may hold the key."""
        if self.roots & {"expected", "case"}:
            return True
        rows = (row for table in self.tables for row in table if type(row) is dict)
        return any(column.partition(".")[0] == "expected" for row in rows for column in row)

    def _names(self, root: Segment, field: Segment) -> bool:
        return any(path[:2] == (root, field) for path in self.paths)


class Comparison(NamedTuple):
    """One `==`, `!=`, `in` or `not in`, with the paths of its sides. `a contains b` is given as `b in a`."""

    node: n.Compare
    operator: str
    left: n.Expr
    right: n.Expr
    left_paths: ReadPaths
    right_paths: ReadPaths


class SuiteReads(NamedTuple):
    """What a suite's own files read and compare."""

    fields: dict[n.Expr, ReadPaths]
    """For each expression that reads a field of an answer or a case, the paths that it may stand for."""
    comparisons: list[Comparison]
    tables: dict[Segment, Any]
    """The rows of each table, by the first segment of the paths into it."""


def find_check_reads(check: n.Check | n.Rule, analysis: Analysis, *, with_messages: bool = False) -> CheckReads:
    """Return what a check's verdict depends on, and with `with_messages` also what its messages show."""
    walker = _Walker(analysis, with_messages)
    try:
        walker.visit_all(check.children(), {})
    except RecursionError:
        return CheckReads(frozenset((root,) for root in ROOTS), [])  # too deep to follow, so it may read anything
    return CheckReads(frozenset(walker.paths_read - {COMPUTED}), list(walker.tables.values()))


@lru_cache(maxsize=1)
def find_suite_reads(criteria: Criteria, analysis: Analysis) -> SuiteReads:
    """Return what the suite's own checks, measures and `let`s read and compare. Packs are left out."""
    walker = _Walker(analysis, with_messages=True)
    try:
        for check in criteria.checks:
            if not check.statement.in_pack:
                walker.visit_all(check.node.children(), {})
        for measure in criteria.measures:
            if not measure.statement.in_pack:
                walker.visit_all(measure.node.children(), {})
        for let in criteria.lets.values():
            if not let.statement.in_pack and let.node.parameters is None:
                walker.follow_let(let.node, (), {})
    except RecursionError:
        return SuiteReads({}, [], {})
    pack_files = {statement.node.span.source.path for statement in criteria.record if statement.in_pack}
    fields = {}
    for node, paths in walker.fields.items():
        is_stored = all(path != COMPUTED and path[0] not in walker.tables for path in paths)
        if paths and is_stored and node.span.source.path not in pack_files:
            fields[node] = paths
    comparisons = [found for found in walker.comparisons if found.node.span.source.path not in pack_files]
    return SuiteReads(fields, comparisons, walker.tables)


def spell_read_path(path: ReadPath) -> str:
    """Return a path as a check would write it, with `[*]` for any index."""
    pattern: list[str | int] = []
    for segment in path:
        if isinstance(segment, NamedStep):
            pattern = [f'step("{segment.name}")']
        elif segment == COLLECTED:
            pattern.append(ANY_INDEX)
        else:
            pattern.append(segment)
    return spell_pattern(tuple(pattern))


def _extend_all(paths: ReadPaths, segment: Segment) -> ReadPaths:
    return frozenset(_extend(path, segment) for path in paths)


def _extend(path: ReadPath, segment: Segment) -> ReadPath:
    if path == COMPUTED:
        return COMPUTED
    if path[-1] != COLLECTED or segment == COLLECTED:
        return (*path, segment)
    if segment == ANY_INDEX:
        return path[:-1]  # the items of a collected list are the values that went into it
    return COMPUTED


class _Walker:
    """Walks expressions, and works out the paths that each one's value may come from."""

    def __init__(self, analysis: Analysis, with_messages: bool) -> None:
        self.analysis = analysis
        self.with_messages = with_messages
        self.paths_read: set[ReadPath] = set()
        self.fields: dict[n.Expr, ReadPaths] = {}
        self.comparisons: list[Comparison] = []
        self.tables: dict[Segment, Any] = {}
        self._let_paths: dict[tuple[n.Let, tuple[ReadPaths, ...]], ReadPaths] = {}

    def visit_all(self, nodes: Iterable[n.Node], scope: _Scope) -> _Scope:
        """Visit nodes in order, and return the scope with the variables of the loops among them."""
        for node in nodes:
            if isinstance(node, n.Example | n.Let):
                continue  # a `let` is followed where its name is used
            if isinstance(node, n.For):
                items = _extend_all(self._visit(node.items, scope), ANY_INDEX)
                scope = {**scope, self.analysis.loop_variables[node]: items}
                self.visit_all(node.conditions, scope)
            elif isinstance(node, n.Expr):
                self._visit(node, scope)
            elif self.with_messages or not isinstance(node, n.Message):
                self.visit_all(node.children(), scope)
        return scope

    def follow_let(self, let: n.Let, arguments: tuple[ReadPaths, ...], scope: _Scope) -> ReadPaths:
        """Return the paths of a `let`'s value, given those of its arguments."""
        if (let, arguments) not in self._let_paths:
            given = dict(zip(self.analysis.parameters[let], arguments, strict=False))
            paths = self._resolve(let.value, {**scope, **given})
            if len(paths) > _MAX_PATHS:
                paths = _ONLY_COMPUTED
            self._let_paths[let, arguments] = paths
        return self._let_paths[let, arguments]

    def _visit(self, node: n.Expr, scope: _Scope) -> ReadPaths:
        """Return the paths of an expression whose value is used, and count them as read."""
        paths = self._resolve(node, scope)
        self.paths_read |= paths
        return paths

    def _resolve(self, node: n.Expr, scope: _Scope) -> ReadPaths:
        """Return the paths of an expression without counting them: `output.a` does not read all of `output`."""
        match node:
            case n.Literal() | n.ListOf(items=()) | n.ObjectOf(entries=()):
                return _NO_PATHS
            case n.Name():
                return self._resolve_name(node, scope)
            case n.Field(name=key) | n.Index(index=n.Literal(value=str(key))):
                return self._note_field(node, _extend_all(self._resolve(node.base, scope), key))
            case n.Index():
                self._visit(node.index, scope)
                return _extend_all(self._visit(node.base, scope), ANY_INDEX)
            case n.Slice():
                self.visit_all(filter(None, (node.start, node.stop, node.step)), scope)
                return self._visit(node.base, scope)
            case n.Default() | n.Arithmetic(operator="+"):
                return self._visit(node.left, scope) | self._visit(node.right, scope)
            case n.Conditional():
                self._visit(node.condition, scope)
                return self._visit(node.then, scope) | self._visit(node.otherwise, scope)
            case n.Comprehension():
                inner = self.visit_all(node.clauses, scope)
                return _extend_all(self._visit(node.element, inner), COLLECTED)
            case n.Call():
                return self._resolve_call(node, scope)
            case n.Compare():
                self._note_comparisons(node, scope)
            case _:  # any other expression reads its operands, and computes a new value
                self.visit_all(node.children(), scope)
        return _ONLY_COMPUTED

    def _resolve_name(self, node: n.Name, scope: _Scope) -> ReadPaths:
        binding = self.analysis.bindings.get(node)
        if isinstance(binding, Root):
            return frozenset([(binding.name,)])
        if isinstance(binding, n.Let):
            # One with parameters is the `by` of `without` or `pairs`. Its arguments are not followed.
            return self.follow_let(binding, (), scope)
        if isinstance(binding, Variable) and binding in scope:
            return scope[binding]
        return _ONLY_COMPUTED

    def _resolve_call(self, node: n.Call, scope: _Scope) -> ReadPaths:
        function = self.analysis.bindings[node.function]
        given = self.analysis.arguments[node]
        arguments = tuple(self._visit(argument, scope) if argument else _NO_PATHS for argument in given)
        if isinstance(function, n.Let):
            return self.follow_let(function, arguments, scope)
        if function.name == "step":
            self.paths_read.add(("steps",))
        match function.name, given:
            case "step", [n.Literal(value=str(name))]:
                return self._note_field(node, frozenset([("steps", NamedStep(name))]))
            case "table", [_] if node in self.analysis.prepared:
                root = f"table {node.span.source.path}:{node.span.start}"
                self.tables[root] = self.analysis.prepared[node]
                return frozenset([(root,)])
            case (("first" | "last"), [_, *_]):
                return _extend_all(arguments[0], ANY_INDEX)
            case "values", [_]:
                return _extend_all(_extend_all(arguments[0], ANY_INDEX), COLLECTED)
        if function.name in _KEEPS_ITEMS and arguments:
            return arguments[0]
        return _ONLY_COMPUTED

    def _note_comparisons(self, node: n.Compare, scope: _Scope) -> None:
        paths = {operand: self._visit(operand, scope) for operand in node.operands}
        for operator, left, right in zip(node.operators, node.operands, node.operands[1:], strict=False):
            if operator == "contains":
                self.comparisons.append(Comparison(node, "in", right, left, paths[right], paths[left]))
            elif operator in ("==", "!=", "in", "not in"):
                self.comparisons.append(Comparison(node, operator, left, right, paths[left], paths[right]))

    def _note_field(self, node: n.Expr, paths: ReadPaths) -> ReadPaths:
        self.fields[node] = self.fields.get(node, _NO_PATHS) | paths
        return paths
