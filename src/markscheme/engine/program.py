"""Checked and compiled criteria, ready to grade answers. One program is safe to share between threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.check.analysis import COUNTS, NotLiteral, literal
from markscheme.engine.check.checker import Checker
from markscheme.engine.check.criteria import Criteria, Criterion
from markscheme.engine.codegen.compiler import compile_checks, compile_expression
from markscheme.engine.codegen.module import Module
from markscheme.engine.explain.findings import judgement_of
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.events import ERROR, RawFinding, raw_findings
from markscheme.engine.runtime.values import BOOLEAN, OBJECT
from markscheme.files.documents import read_json
from markscheme.files.references import References
from markscheme.model.answer import Row
from markscheme.model.finding import Judgement
from markscheme.syntax import nodes as n

Grader = Callable[[EvalContext, list[bool]], None]

_TRACED_PATIENCE = 20.0


class ExampleAnswer(NamedTuple):
    """An example's answer, shaped like a stored one."""

    check: str
    catches: bool
    row: Row
    node: n.Example


class Program:
    def __init__(self, criteria: Criteria, references: References, functions: Mapping[str, Builtin] = {}) -> None:
        self.criteria = criteria
        self.references = references
        self.functions = functions
        self.checks: Sequence[Criterion] = criteria.checks
        self._always_applied = [check.always_applies for check in criteria.checks]
        checker = Checker(criteria, references, functions)
        try:
            self.analysis = checker.run()
        except RecursionError:
            raise MarkschemeError(Diagnostic("the `let`s nest too deeply", "shorten their longest chain")) from None
        if faults := dict.fromkeys(criteria.faults + checker.faults):
            raise MarkschemeError(*sorted(faults, key=lambda fault: (fault.path, fault.line, fault.column)))
        self.run = self._compile(traced=False)

    def only(self, checks: Sequence[Criterion]) -> Program:
        """The same program, running just these of its checks."""
        other = object.__new__(Program)
        vars(other).update(vars(self), checks=checks)
        vars(other).pop("_run_traced", None)
        other.run = other._compile(traced=False)
        return other

    def unapplied(self) -> list[bool]:
        """For `run` to fill in: whether each check has applied. One with no `when` or `for` always does."""
        return self._always_applied.copy()

    def marks(self, row: Row, case: Row, applied: list[bool] | None = None) -> list[RawFinding]:
        """An answer's findings and errors without their words, from the fast build. It fills in `applied`."""
        subject = EvalContext(row, case)
        self.run(subject, applied or self.unapplied())
        return raw_findings(subject, self.criteria.fixed_grades)

    def judge(self, row: Row, case: Row, marks: list[RawFinding] | None = None) -> Judgement:
        """Grade an answer with the traced build, and explain it. Pass `row` as `case` when it is its own.

        `marks` are the fast build's, if it has run: tracing is slower, and must not turn them into a timeout.
        """
        subject, applied = EvalContext(row, case), self.unapplied()
        subject.frames = {}
        if marks is not None and all(mark.grade != ERROR for mark in marks):
            subject.patience = _TRACED_PATIENCE
        self._run_traced(subject, applied)
        return judgement_of(subject, self.criteria, self.checks, applied)

    def failed_gates(self, counts: Mapping[str, int]) -> list[n.ShipWhen]:
        """The `ship when` statements that do not hold for an arm with these counts."""
        gates = [placed.node for placed in self.criteria.gates if isinstance(placed.node, n.ShipWhen)]
        values = [counts[name] for name in COUNTS]
        return [gate for gate in gates if not self._evaluate(gate.condition, BOOLEAN, gate, values)]

    def examples(self) -> Iterator[ExampleAnswer]:
        for check in self.checks:
            for example in check.node.examples:
                yield ExampleAnswer(check.name, example.catches, self.example_row(example), example)

    def example_row(self, example: n.Example) -> Row:
        try:
            path = self.analysis.traces.get(example)
            row = read_json(path, self.references.read_context) if path else literal(example.trace)
        except NotLiteral:
            row = self._evaluate(example.trace, OBJECT)
        if type(row) is not dict or not row.keys() & {"output", "tool_calls", "steps"}:
            hint = 'shape it like a stored answer: {"input": …, "expected": …, "output": …}'
            raise MarkschemeError(Diagnostic.at(example.trace.span, "this example has no `output`", hint))
        return row

    @cached_property
    def _run_traced(self) -> Grader:
        return self._compile(traced=True)

    def _compile(self, traced: bool) -> Grader:
        try:
            return compile_checks(Module(self.analysis, self.references, traced), self.checks)
        except (SyntaxError, RecursionError):
            deepest = max(
                self.criteria.record, key=lambda placed: sum(isinstance(p, n.For) for p in placed.node.walk())
            )
            hint = "move the inner loops into a `let`"
            raise MarkschemeError(Diagnostic.at(deepest.node.span, "too many loops inside each other", hint)) from None

    def _evaluate(self, node: n.Expr, wanted: int, gate: n.ShipWhen | None = None, counts: Sequence[int] = ()) -> Any:
        subject = EvalContext({}, {})
        subject.frames = {}
        try:
            return compile_expression(Module(self.analysis, self.references, False), node, wanted, gate)(
                subject, *counts
            )
        except Exception as error:
            from markscheme.engine.explain.conditions import describe_cause

            raise MarkschemeError(Diagnostic.at(node.span, describe_cause(error, subject, self.analysis))) from None
