"""The optimising pass: it finds the work that compiled checks can do less often, or leave out.

It only fills in a `Plan`. `optimised_writer.py` writes the code, which must give the same results as without a plan.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from markscheme.engine.check.analysis import (
    LANGUAGE_FUNCTIONS,
    SPECIAL_FORMS,
    Analysis,
    Root,
    Variable,
    is_literal,
)
from markscheme.engine.criteria import Criteria
from markscheme.engine.functions.registry import Builtin
from markscheme.syntax import nodes as n

SHORT_LIST = 20
"""The most items that a loop takes without looking at the clock."""
_MAX_QUICK_STEPS = 50_000  # some milliseconds
_MAX_INLINED_NODES = 30

# Any other function or operator may take long, even on short lists.
_QUICK_FUNCTIONS = ("abs", "all", "any", "first", "last", "len", "lower", "sum", "table", "upper")
_QUICK_OPERATORS = frozenset(("==", "!=", "<", "<=", ">", ">=", "in", "not in", "contains"))

# Reading a saved value is no quicker than a field or a comparison, so only these are saved.
_WORTH_SAVING = (n.Call, n.Comprehension, n.Arithmetic, n.Slice, n.ListOf, n.ObjectOf)


class Lookup(NamedTuple):
    """A search of a constant list, such as `for row in table(…) if row.sku == line.sku`, that an index can serve."""

    filters: Sequence[n.Expr]
    """The conditions before the `==`, which read only the item."""
    key: n.Expr
    """The side of the `==` that reads only the item."""
    wanted: n.Expr
    """The side that does not read it."""


class Plan:
    """What the pass found, in tables keyed by syntax node."""

    def __init__(self) -> None:
        self.constants: set[n.Expr] = set()
        """Expressions whose value is saved for all answers."""
        self.shared_calls: dict[n.Expr, Hashable] = {}
        """Calls whose value is saved for one answer. Those with the same function and arguments have the same key."""
        self.invariants: dict[n.For, list[n.Expr]] = {}
        """For a loop, the expressions inside it whose value is saved for all its items."""
        self.constant_containers: set[n.Compare] = set()
        """Each `in`, `not in` or `contains` that searches a constant."""
        self.lookups: dict[n.For, Lookup] = {}
        self.quick: set[n.For | n.Let] = set()
        """The loops and `let`s that cannot take long while the lists are short, and so need not look at the clock."""
        self.inlined: set[n.Let] = set()
        """The functions that are written out wherever they are called."""


class _Facts(NamedTuple):
    """What evaluating a node involves."""

    variables: frozenset[Variable] = frozenset()
    """The loop variables and parameters that it reads, apart from those that it defines."""
    reads_root: bool = False
    """Whether it reads the answer or the case."""
    calls_python: bool = False
    """Whether it calls one of the suite's own functions, which may give another value each time."""
    steps: float = 1
    """At most how many nodes it evaluates if every list is short. Infinite if one of them may be slow."""
    size: int = 1
    """How many nodes it has, with those of the `let`s that it calls."""

    @property
    def is_constant(self) -> bool:
        """Whether its value is the same wherever and whenever it is evaluated."""
        return not (self.variables or self.reads_root or self.calls_python)


def optimise(criteria: Criteria, analysis: Analysis) -> Plan:
    """Return the plan for all the `let`s, checks, rules and measures in force."""
    optimiser = _Optimiser(analysis)
    for let in criteria.lets.values():
        optimiser.visit(let.node, [])
    for check in criteria.checks:
        optimiser.visit(check.node, [])
    for measure in criteria.measures:
        optimiser.visit(measure.node, [])
    return optimiser.plan


def is_constant_let(analysis: Analysis, let: n.Let) -> bool:
    """Whether a `let` has one value for all answers. One inside a loop has not, even if the loop's list has."""
    return not (analysis.depends_on[let.value] or analysis.head_variables.get(let))


class _Optimiser:
    """Walks the statements, and fills in `plan`."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.plan = Plan()
        self._known_facts: dict[n.Node, _Facts] = {}

    def visit(self, node: n.Node, loops: list[n.For]) -> None:
        """Plan a node and those below it. `loops` are the loops around it in its function, outermost first."""
        if isinstance(node, n.Let):
            self._plan_let(node)
            loops = []  # it has a function of its own
        elif isinstance(node, n.Expr) and is_literal(node):
            return
        elif isinstance(node, _WORTH_SAVING) and self._facts(node).is_constant:
            self.plan.constants.add(node)
            return
        elif isinstance(node, n.Call) and (key := self._shared_call_key(node)):
            self.plan.shared_calls[node] = key
        elif isinstance(node, _WORTH_SAVING):
            loops = self._plan_invariant(node, loops)
        elif isinstance(node, n.Compare):
            self._plan_membership(node)
        elif isinstance(node, n.Message):
            return
        if isinstance(node, n.Call) and self.analysis.bindings[node.function] is SPECIAL_FORMS["any"]:
            self._plan_any(node)
        self._visit_in_order(_parts(node), loops)

    def _visit_in_order(self, parts: Sequence[n.Node], loops: list[n.For]) -> None:
        """Plan the parts of a node. Those that follow a `for` are inside its loop."""
        for index, part in enumerate(parts):
            if isinstance(part, n.For):
                self.visit(part.items, loops)
                self._plan_lookup(part, part.conditions)
                if self._loop_facts(part, parts[index + 1 :]).steps <= _MAX_QUICK_STEPS:
                    self.plan.quick.add(part)
                loops = [*loops, part]
                self._visit_in_order(part.conditions, loops)
            else:
                self.visit(part, loops)

    def _plan_let(self, let: n.Let) -> None:
        facts = self._facts(let.value)
        if facts.steps <= _MAX_QUICK_STEPS:
            self.plan.quick.add(let)
            if let.parameters is not None and facts.size <= _MAX_INLINED_NODES:
                self.plan.inlined.add(let)

    def _shared_call_key(self, node: n.Call) -> Hashable | None:
        """Return the key of a call such as `codes(wanted)`, which has one value for an answer, or else None."""
        facts = self._facts(node)
        if facts.variables or facts.calls_python:
            return None
        parts = [node.function, *self.analysis.arguments[node]]
        bindings = tuple(self.analysis.bindings[part] for part in parts if isinstance(part, n.Name))
        if len(bindings) == len(parts) and isinstance(bindings[0], n.Let):
            return bindings
        return None

    def _plan_invariant(self, node: n.Expr, loops: list[n.For]) -> list[n.For]:
        """Save a value across the innermost loops whose variables it does not read, and return the other loops."""
        facts = self._facts(node)
        depth = len(loops)
        while (
            depth and not facts.calls_python and self.analysis.loop_variables[loops[depth - 1]] not in facts.variables
        ):
            depth -= 1
        if depth < len(loops):
            self.plan.invariants.setdefault(loops[depth], []).append(node)
        return loops[:depth]

    def _plan_membership(self, node: n.Compare) -> None:
        match node:
            case (
                n.Compare(operators=["in" | "not in"], operands=[_, container])
                | n.Compare(operators=["contains"], operands=[container, _])
            ) if self._facts(container).is_constant:
                self.plan.constant_containers.add(node)

    def _plan_any(self, node: n.Call) -> None:
        """In `any(…)`, an item for which the element is false counts as little as one that a condition skips."""
        match self.analysis.arguments[node]:
            case [n.Comprehension(is_generator=True, clauses=[clause], element=element)]:
                self._plan_lookup(clause, [*clause.conditions, element])

    def _plan_lookup(self, loop: n.For, conditions: Sequence[n.Expr]) -> None:
        if not self._facts(loop.items).is_constant:
            return
        item = self.analysis.loop_variables[loop]
        filters: list[n.Expr] = []
        for condition in _split_at_and(conditions):
            if self._reads_only(condition, item):
                filters.append(condition)
                continue
            if isinstance(condition, n.Compare) and condition.operators == ("==",):
                for key, wanted in (condition.operands, condition.operands[::-1]):
                    facts = self._facts(wanted)
                    if self._reads_only(key, item) and item not in facts.variables and not facts.calls_python:
                        self.plan.lookups[loop] = Lookup(filters, key, wanted)
            return

    def _reads_only(self, node: n.Expr, variable: Variable) -> bool:
        facts = self._facts(node)
        return facts._replace(variables=facts.variables - {variable}).is_constant

    def _facts(self, node: n.Node) -> _Facts:
        if node not in self._known_facts:
            if isinstance(node, n.Name):
                facts = self._name_facts(node)
            else:
                facts = self._facts_in_order(_parts(node))
            if isinstance(node, n.Compare) and not _QUICK_OPERATORS.issuperset(node.operators):
                facts = facts._replace(steps=math.inf)
            self._known_facts[node] = facts
        return self._known_facts[node]

    def _facts_in_order(self, parts: Sequence[n.Node]) -> _Facts:
        """Return the facts of the parts of a node together. Those that follow a `for` are inside its loop."""
        found = []
        for index, part in enumerate(parts):
            if isinstance(part, n.For):
                found.append(self._loop_facts(part, parts[index + 1 :]))
                break
            if not isinstance(part, n.Let | n.Message):  # a `let` counts where it is used, and a message is rare
                found.append(self._facts(part))
        return _combine(found)

    def _loop_facts(self, loop: n.For, inner: Sequence[n.Node]) -> _Facts:
        body = self._facts_in_order([*loop.conditions, *inner])
        variables = body.variables - {self.analysis.loop_variables[loop]}
        return _combine([self._facts(loop.items), body._replace(variables=variables, steps=body.steps * SHORT_LIST)])

    def _name_facts(self, node: n.Name) -> _Facts:
        binding = self.analysis.bindings[node]
        if isinstance(binding, Variable):
            return _Facts(variables=frozenset([binding]))
        if isinstance(binding, Root) or binding is SPECIAL_FORMS["step"]:
            return _Facts(reads_root=True)
        if isinstance(binding, Builtin):
            if binding is not LANGUAGE_FUNCTIONS.get(binding.name):
                return _Facts(calls_python=True, steps=math.inf)
            if binding.name not in _QUICK_FUNCTIONS:
                return _Facts(steps=math.inf)
            return _Facts()
        if binding.parameters is None and is_constant_let(self.analysis, binding):
            return _Facts()
        facts = self._facts(binding.value)
        # A `let` in a loop is given all the variables around it, whether or not it reads them.
        variables = facts.variables.union(self.analysis.head_variables.get(binding, ()))
        facts = facts._replace(variables=variables.difference(self.analysis.parameters[binding]))
        if binding.parameters is None:
            return facts._replace(size=1)
        return facts


def _parts(node: n.Node) -> list[n.Node]:
    """Return the nodes directly below one that run with it, with each `for` before the nodes inside its loop."""
    if isinstance(node, n.Comprehension):
        return [*node.clauses, node.element]
    return [child for child in node.children() if not isinstance(child, n.Example)]


def _combine(parts: Sequence[_Facts]) -> _Facts:
    """Return the facts of a node that evaluates each of its parts once."""
    return _Facts(
        variables=frozenset().union(*(part.variables for part in parts)),
        reads_root=any(part.reads_root for part in parts),
        calls_python=any(part.calls_python for part in parts),
        steps=1 + sum(part.steps for part in parts),
        size=1 + sum(part.size for part in parts),
    )


def _split_at_and(conditions: Iterable[n.Expr]) -> Iterator[n.Expr]:
    for condition in conditions:
        if isinstance(condition, n.Logic) and condition.operator == "and":
            yield from _split_at_and(condition.operands)
        else:
            yield condition
