"""Applies a suite's statements in loading order, to find the criteria in force after `replace` and `retire`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, assert_never

from markscheme.diagnostics import Diagnostic, did_you_mean
from markscheme.model.finding import GRADES, RANK
from markscheme.syntax import nodes as n
from markscheme.syntax.canonical import canonical

# The names of the two findings that no check defines.
CUT_OFF = "cut-off answer"
UNREADABLE = "unreadable answer"


class DatedStatement(NamedTuple):
    """A statement with its date and its place in loading order. A used file's statements take the using file's date."""

    node: n.Statement
    date: str | None
    in_pack: bool
    position: int


class Criterion(NamedTuple):
    """A check or a rule in force."""

    number: int
    name: str
    grade: str
    """For a rule, the worst grade among its branches."""
    because: str
    node: n.Check | n.Rule
    statement: DatedStatement

    @property
    def always_applies(self) -> bool:
        """Whether it applies to every answer, as it has no `when` or `for`."""
        return not any(isinstance(head, n.When | n.For) for head in self.node.heads)


class Measure(NamedTuple):
    """A measure in force."""

    number: int
    name: str
    because: str
    node: n.Measure
    statement: DatedStatement


class Definition(NamedTuple):
    """A top-level `let`: its latest form, and where the name was first given."""

    node: n.Let
    statement: DatedStatement
    first: DatedStatement


Named = n.Check | n.Rule | n.Measure
"""The statements that reports name. They share one set of names."""


def because_of(node: Named) -> str:
    """Return the text of a statement's `because` lines."""
    return " ".join(head.reason for head in node.heads if isinstance(head, n.Because))


def worst_grade(grades: Iterable[str | None]) -> str | None:
    """Return the most severe of the grades, or None if there is none."""
    return min(filter(None, grades), key=RANK.__getitem__, default=None)


class Criteria:
    """The checks, measures, `let`s, gates and settings in force after a record of statements.

    `_apply` is the one place in the engine that a new kind of statement must be added to.
    """

    def __init__(self, record: list[DatedStatement]) -> None:
        self.record = record
        self.errors: list[Diagnostic] = []
        self.lets: dict[str, Definition] = {}
        self.gates: dict[n.ShipWhen, DatedStatement] = {}
        self.fixed_grades: dict[str, str] = {}
        """The grades that `on cut` and `on unreadable` set, by the name of the finding."""
        self.meanings: dict[str, str] = {}
        self.exemptions: list[n.Exempt] = []
        self._defined: dict[str, n.Node] = {}
        self._replaced_too_early: set[str] = set()
        """Names that were replaced before they were defined, which is one error and not two."""
        self._in_force: dict[str, tuple[Named, DatedStatement]] = {}
        for statement in record:
            self._apply(statement)
        self.checks: list[Criterion] = []
        self.measures: list[Measure] = []
        for node, statement in self._in_force.values():
            if isinstance(node, n.Measure):
                self.measures.append(Measure(len(self.measures), node.name, because_of(node), node, statement))
            else:
                self.checks.append(_make_criterion(len(self.checks), node, statement))

    def is_retired(self, name: str) -> bool:
        """Whether a check, rule or measure had this name, and is no longer in force."""
        return name in self._defined and name not in self._in_force

    def _apply(self, statement: DatedStatement) -> None:
        match node := statement.node:
            case n.Check() | n.Rule() | n.Measure():
                self._define_named(node, statement)
            case n.Let():
                self._define_let(node, statement)
            case n.Retire():
                self._retire(node)
            case n.RetireGate():
                self._retire_gate(node)
            case n.ShipWhen():
                self.gates[node] = statement
            case n.On():
                self.fixed_grades[CUT_OFF if node.event == "cut" else UNREADABLE] = node.grade
            case n.Meaning():
                self.meanings[node.grade] = node.meaning
            case n.Exempt():
                self.exemptions.append(node)
            case n.Use():
                pass  # the loader has already put the used file's statements in the record
            case _:
                assert_never(node)

    def _define_let(self, node: n.Let, statement: DatedStatement) -> None:
        if earlier := self.lets.get(node.name):
            self._check_redefinition(node, earlier.node, self.lets)
            self.lets[node.name] = Definition(node, statement, earlier.first)
        else:
            self._check_redefinition(node, None, self.lets)
            self.lets[node.name] = Definition(node, statement, statement)

    def _define_named(self, node: Named, statement: DatedStatement) -> None:
        if node.name in (CUT_OFF, UNREADABLE):
            self._error(node, f"`{node.name}` is a built-in finding", "choose another name")
        elif not node.name.strip():
            self._error(node, "this name is blank", "say what must be true: reports show the name")
        earlier = self._defined.get(node.name)
        if earlier and isinstance(earlier, n.Measure) != isinstance(node, n.Measure):
            message = f"`{node.name}` is the name of the {type(earlier).__name__.lower()} at {earlier.span.place}"
            self._error(node, message, "choose another name: a measure and a check cannot share one")
            return
        self._check_redefinition(node, earlier, self._defined)
        self._defined[node.name] = node
        self._in_force[node.name] = node, statement

    def _check_redefinition(self, node: Named | n.Let, earlier: n.Node | None, known: Iterable[str]) -> None:
        """Report a name that is defined twice without `replace`, or replaced without being defined."""
        word = type(node).__name__.lower()
        if earlier and not node.replaces and node.name in self._replaced_too_early:
            self._replaced_too_early.remove(node.name)
        elif earlier and not node.replaces:
            message = f"`{node.name}` is already defined at {earlier.span.place}"
            self._error(node, message, f"write `replace {word}` to take its place, or choose another name")
        elif node.replaces and not earlier:
            if hint := self._order_hint(node):
                self._replaced_too_early.add(node.name)
            otherwise = "drop `replace`, or date this file after the one that defines it"
            hint = hint or did_you_mean(node.name, known, otherwise)
            self._error(node, f"there is no earlier `{node.name}` to replace", hint)

    def _order_hint(self, node: Named | n.Let | n.Retire) -> str:
        """Return what to do if the name is defined only later, or else an empty string."""
        classes = (n.Let,) if isinstance(node, n.Let) else (n.Check, n.Rule, n.Measure)
        own = next(statement for statement in self.record if statement.node is node)
        for statement in self.record[self.record.index(own) + 1 :]:
            other = statement.node
            if isinstance(other, classes) and other.name == node.name and not other.replaces:
                if other.span.source.path == node.span.source.path:
                    return f"it is defined further down, at {other.span.place}; move this below it"
                why = "files of one day load by name" if statement.date == own.date else "files load by date"
                return f"{why}, so {other.span.place} comes later; rename or redate this file to follow it"
        return ""

    def _retire(self, node: n.Retire) -> None:
        if self._in_force.pop(node.name, None):
            return
        if node.name in self._defined:
            self._error(node, f"`{node.name}` is already retired", "remove this statement")
        else:
            otherwise = "date this file after the one that defines it"
            hint = self._order_hint(node) or did_you_mean(node.name, self._in_force, otherwise)
            self._error(node, f"there is no earlier check or rule `{node.name}` to retire", hint)

    def _retire_gate(self, node: n.RetireGate) -> None:
        """Withdraw each earlier gate that has the same condition, whatever its layout."""
        retired = [gate for gate in self.gates if canonical(gate.condition) == canonical(node.condition)]
        for gate in retired:
            del self.gates[gate]
        if not retired:
            hint = "copy the condition as `grade log` shows it, and date this file after the one that holds it"
            self._error(node, "there is no earlier `ship when` in force with this condition", hint)

    def _error(self, node: n.Node, message: str, hint: str) -> None:
        self.errors.append(Diagnostic.at(node.span, message, hint))


def _make_criterion(number: int, node: n.Check | n.Rule, statement: DatedStatement) -> Criterion:
    match node:
        case n.Check():
            grade = node.grade
        case n.Rule():
            grade = worst_grade(branch.grade for branch in node.branches) or GRADES[-1]
        case _:
            assert_never(node)
    return Criterion(number, node.name, grade, because_of(node), node, statement)
