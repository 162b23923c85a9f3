"""The engine's entry point: criteria that have been checked and compiled, ready to grade answers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.check.analysis import GATE_COUNTS, NotLiteral, literal
from markscheme.engine.check.checker import Checker
from markscheme.engine.codegen.compiler import compile_checks, compile_expression
from markscheme.engine.codegen.optimiser import Plan, optimise
from markscheme.engine.codegen.writer import ModuleBuilder
from markscheme.engine.criteria import Criteria, Criterion, Measure
from markscheme.engine.explain.display import source
from markscheme.engine.explain.findings import build_judgement
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.events import ERROR, RawFinding, collect_findings
from markscheme.engine.runtime.gates import FindRate, NoRate, RateReader
from markscheme.engine.runtime.measuring import Samples, measured_values, new_samples
from markscheme.engine.values import BOOLEAN, OBJECT
from markscheme.files.documents import read_json
from markscheme.files.references import References
from markscheme.model.answer import Row
from markscheme.model.conversation import UNREADABLE_HINT, UnreadableMessage
from markscheme.model.finding import Judgement, SuiteError
from markscheme.model.measures import Measured
from markscheme.model.report import FailedGate
from markscheme.syntax import nodes as n

CompiledChecks = Callable[[EvalContext], int]
CompiledMeasures = Callable[[EvalContext, Samples], None]
_Compiled = TypeVar("_Compiled")

_TRACED_TIME_FACTOR = 20.0  # how much longer the traced build may take, once the fast build has finished in time


class ExampleAnswer(NamedTuple):
    """An example's answer, shaped like a stored one."""

    check: str
    catches: bool
    row: Row
    node: n.Example


class Program:
    """A suite's checks, compiled to Python. One program is safe to share between threads.

    There are two builds of the same code. The fast build finds what failed. The traced build also records every value,
    so that a finding can be explained, and is compiled on first use. `optimised` changes only the speed, and
    is turned off to test just that.
    """

    def __init__(
        self, criteria: Criteria, references: References, functions: Mapping[str, Builtin] = {}, optimised: bool = True
    ) -> None:
        self._optimised = optimised
        self.criteria = criteria
        self.references = references
        self.functions = functions
        self.checks: Sequence[Criterion] = criteria.checks
        checker = Checker(criteria, references, functions)
        try:
            self.analysis = checker.run()
        except RecursionError:
            raise MarkschemeError(Diagnostic("the `let`s nest too deeply", "shorten their longest chain")) from None
        if errors := dict.fromkeys(criteria.errors + checker.errors):
            raise MarkschemeError(*sorted(errors, key=lambda error: (error.path, error.line, error.column)))
        self.run = self._compile(traced=False)
        """The fast build. It adds events to a context, and returns bit `number` of each check that applied."""
        self.run_measures = self._compile_measures(traced=False) if criteria.measures else None
        """The fast build of the measures. It adds values to the samples, and suite errors to the context's events."""

    def only(self, checks: Sequence[Criterion]) -> Program:
        """Return the same program, running just these of its checks."""
        other = object.__new__(Program)
        vars(other).update(vars(self), checks=checks)
        vars(other).pop("_run_traced", None)
        other.run = other._compile(traced=False)
        return other

    def raw_findings(self, row: Row, case: Row) -> list[RawFinding]:
        """Grade an answer with the fast build, and return its findings and errors without their words."""
        context = EvalContext(row, case)
        self.run(context)
        return collect_findings(context, self.criteria.fixed_grades)

    def judge(self, row: Row, case: Row, raw: list[RawFinding] | None = None) -> Judgement:
        """Grade an answer with the traced build, and explain it. Pass `row` as `case` when it is its own case.

        `raw` is the fast build's result, if it has run: tracing is slower, and must not turn a finding into a timeout.
        """
        context = EvalContext(row, case)
        context.frames = {}
        if raw is not None and all(finding.grade != ERROR for finding in raw):
            context.time_limit_factor = _TRACED_TIME_FACTOR
        bits = self._run_traced(context)
        applied = [bool(bits >> check.number & 1) for check in self.criteria.checks]
        return build_judgement(context, self.criteria, self.checks, applied)

    def measured(self, row: Row, case: Row) -> dict[str, list[Measured]]:
        """Return the values that each measure takes from an answer. A suite error ends a measure's values."""
        samples = new_samples(self.criteria.measures)
        if self.run_measures:
            self.run_measures(EvalContext(row, case), samples)
        return measured_values(self.criteria.measures, samples)

    def explain_measure_error(self, row: Row, case: Row, measure: Measure) -> SuiteError:
        """Return, in words, the suite error that stopped a measure on an answer."""
        context = EvalContext(row, case)
        context.frames = {}
        self._run_measures_traced(context, new_samples(self.criteria.measures))
        messages = (error.message for error in context.events or () if error.measure is measure)
        message = next(messages, "the measure failed, and did not fail again; look for a slow or random function")
        span = measure.node.span
        return SuiteError(measure.name, message, span.source.path, span.line)

    def failed_gates(self, counts: Mapping[str, int], groups: Collection[str], find_rate: FindRate) -> list[FailedGate]:
        """Return the `ship when` statements that do not hold for an arm with these counts, groups and rates."""
        failures = []
        for gate in self.criteria.gates:
            rates = RateReader([check.name for check in self.criteria.checks], groups, find_rate)
            try:
                holds = self._evaluate(gate.condition, BOOLEAN, gate, [*(counts[name] for name in GATE_COUNTS), rates])
            except NoRate:
                holds = False
            if not holds:
                reason = "; ".join(dict.fromkeys(rates.seen))
                failures.append(FailedGate(source(gate.condition), gate.span.source.path, gate.span.line, reason))
        return failures

    def examples(self) -> Iterator[ExampleAnswer]:
        """Yield the answer of each `catches` and `allows` example."""
        for check in self.checks:
            for example in check.node.examples:
                yield ExampleAnswer(check.name, example.catches, self.example_row(example), example)

    def example_row(self, example: n.Example) -> Row:
        """Return an example's answer, read from its file or from the check itself."""
        try:
            if path := self.analysis.example_files.get(example):
                row = read_json(path, self.references.read_context)
            else:
                row = literal(example.trace)
        except NotLiteral:
            row = self._evaluate(example.trace, OBJECT)
        if type(row) is not dict or "messages" in row:
            row = _conversation_example(row, example)
        if type(row) is not dict or not row.keys() & {"output", "tool_calls", "steps"}:
            hint = 'shape it like a stored answer: {"input": …, "expected": …, "output": …}, or give its "messages"'
            raise MarkschemeError(Diagnostic.at(example.trace.span, "this example has no `output`", hint))
        return row

    @cached_property
    def _plan(self) -> Plan:
        return optimise(self.criteria, self.analysis)

    @cached_property
    def _run_traced(self) -> CompiledChecks:
        return self._compile(traced=True)

    @cached_property
    def _run_measures_traced(self) -> CompiledMeasures:
        return self._compile_measures(traced=True)

    def _compile(self, traced: bool) -> CompiledChecks:
        return self._build(lambda module: compile_checks(module, self.checks), traced)

    def _compile_measures(self, traced: bool) -> CompiledMeasures:
        from markscheme.engine.codegen.measures import compile_measures

        return self._build(lambda module: compile_measures(module, self.criteria.measures), traced)

    def _build(self, compile_into: Callable[[ModuleBuilder], _Compiled], traced: bool) -> _Compiled:
        """Compile into a new module. Optimised code nests deeper, so what Python finds too deep is built without."""
        if self._optimised:
            with suppress(SyntaxError, RecursionError):
                return compile_into(ModuleBuilder(self.analysis, self.references, traced, self._plan))
        try:
            return compile_into(ModuleBuilder(self.analysis, self.references, traced))
        except (SyntaxError, RecursionError):
            deepest = max(self.criteria.record, key=lambda statement: _count_loops(statement.node))
            hint = "move the inner loops into a `let`"
            raise MarkschemeError(Diagnostic.at(deepest.node.span, "too many loops inside each other", hint)) from None

    def _evaluate(
        self, node: n.Expr, wanted: int, gate: n.ShipWhen | None = None, arguments: Sequence[Any] = ()
    ) -> Any:
        """Return the value of a gate or an example, which reads no answer."""
        context = EvalContext({}, {})
        context.frames = {}
        try:
            module = ModuleBuilder(self.analysis, self.references, traced=False)
            return compile_expression(module, node, wanted, gate)(context, *arguments)
        except NoRate:
            raise
        except Exception as error:
            from markscheme.engine.explain.conditions import describe_cause

            raise MarkschemeError(Diagnostic.at(node.span, describe_cause(error, context, self.analysis))) from None


def _conversation_example(value: Any, example: n.Example) -> Any:
    """Return the answer in an example that is a conversation, and any other value as it is."""
    from markscheme.conversation.transcripts import as_answer

    try:
        return as_answer(value)
    except UnreadableMessage as error:
        message = f"this example's conversation cannot be read: {error}"
        raise MarkschemeError(Diagnostic.at(example.trace.span, message, UNREADABLE_HINT)) from None


def _count_loops(node: n.Node) -> int:
    return sum(isinstance(part, n.For) for part in node.walk())
