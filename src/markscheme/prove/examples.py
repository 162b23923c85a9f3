"""Runs each check on its own `catches` and `allows` examples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme import exit_codes
from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.criteria import CUT_OFF, UNREADABLE, Criteria, Criterion, worst_grade
from markscheme.engine.explain.display import source
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.events import collect_findings
from markscheme.grading.holdout import concealed_faults
from markscheme.model.answer import Row
from markscheme.model.finding import GRADES, Judgement
from markscheme.suite.holdout import HIDDEN, is_held_out
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

_MAX_FINDINGS_SHOWN = 3

# What the check did with an example that does not hold, and what to do about it.
_FAILURES_BY_OUTCOME = {
    "pass": ("passes this trace", "tighten the check until it finds what is wrong here"),
    "skipped": ("does not apply to this trace", "give the trace what the check's `when` or `for` asks for"),
    "blocked": ("could not read this trace", "give the trace a whole JSON answer, or test `answer.readable`"),
    "error": ("met a suite error on this trace", "give the trace the `input` and `expected` that the check reads"),
}
_FAILURE_BY_FINDING = ("finds fault with this trace", "loosen the check, or fix the example")


class ExampleResult(NamedTuple):
    """The result of running one check on one of its examples."""

    check: Criterion
    example: n.Example
    holds: bool
    outcome: str
    """The check's outcome, as in `Judgement.outcomes`."""
    details: tuple[str, ...] = ()

    @property
    def keyword(self) -> str:
        """`catches` or `allows`."""
        return "catches" if self.example.catches else "allows"

    @property
    def failure(self) -> Diagnostic:
        """The diagnostic for an example that does not hold."""
        happened, advice = _FAILURES_BY_OUTCOME.get(self.outcome, _FAILURE_BY_FINDING)
        message = f"`{self.keyword}` fails: {self.check.name!r} {happened}"
        return Diagnostic.at(self.example.span, message, "\n".join((*self.details, advice)))


class Proof(NamedTuple):
    """The results of all of a suite's examples."""

    suite: str
    checks: Sequence[Criterion] = ()
    examples: Sequence[ExampleResult] = ()
    errors: Sequence[Diagnostic] = ()
    """What is wrong with the files."""

    @property
    def failures(self) -> list[Diagnostic]:
        """A diagnostic for each example that does not hold."""
        return [example.failure for example in self.examples if not example.holds]

    @property
    def unproven(self) -> list[Criterion]:
        """The checks with no `catches`."""
        return [check for check in self.checks if not any(example.catches for example in check.node.examples)]

    def exit_code(self, strict: bool = False) -> int:
        """The command's exit code. An unproven check fails it only with `strict`."""
        failed = bool(self.failures or (strict and self.unproven))
        return exit_codes.choose(error=bool(self.errors), failed=failed)


def prove(suite: LoadedSuite, reveal: bool = False) -> Proof:
    """Run every example of a suite. Without `reveal`, nothing of a held-out case is quoted."""
    if suite.lock:
        suite.cases  # noqa: B018 (loading them verifies the key)
    results = []
    errors: list[Diagnostic] = []
    for check, program in _checks_with_programs(suite):
        for example in check.node.examples:
            try:
                row = program.example_row(example)
            except MarkschemeError as error:
                errors += (diagnostic for diagnostic in error.diagnostics if diagnostic not in errors)
                continue
            case = row if check.statement.in_pack else suite.case_for(row)
            result = _run_example(program, check, example, row, case)
            if result.details and not reveal and is_held_out(suite, row, case):
                result = result._replace(details=(HIDDEN,))
            results.append(result)
    if not reveal:
        errors = concealed_faults(suite, errors)
    return Proof(suite.label, suite.program.checks, results, errors)


def _checks_with_programs(suite: LoadedSuite) -> Iterator[tuple[Criterion, Program]]:
    """Each check that has examples, with a program that runs it alone."""
    program = suite.program
    packs = None
    for check in program.checks:
        if not check.node.examples:
            continue
        if not check.statement.in_pack:
            yield check, program.only([check])
            continue
        # A pack's examples were written for its own settings, whatever the suite has replaced.
        if packs is None:
            packs = Program(Criteria([dated for dated in program.criteria.record if dated.in_pack]), suite.references)
        yield check, packs.only([same for same in packs.checks if same.node is check.node])


def _run_example(program: Program, check: Criterion, example: n.Example, row: Row, case: Row) -> ExampleResult:
    # An example that plainly holds needs no explanation, and making one would slow every commit.
    context = EvalContext(row, case)
    applied = program.run(context)
    found = collect_findings(context, program.criteria.fixed_grades)
    only_findings = all(raw.grade in GRADES and raw.check not in (CUT_OFF, UNREADABLE) for raw in found)
    if only_findings and bool(found) == example.catches and applied:
        return ExampleResult(check, example, True, worst_grade(raw.grade for raw in found) or "pass")
    judgement = program.judge(row, case)
    outcome = judgement.outcomes[check.name]
    wanted = GRADES if example.catches else ("pass",)
    if outcome in wanted:
        return ExampleResult(check, example, True, outcome)
    return ExampleResult(check, example, False, outcome, _explain(check, judgement, outcome))


def _explain(check: Criterion, judgement: Judgement, outcome: str) -> tuple[str, ...]:
    """Lines that say why a check had this outcome."""
    if outcome == "error":
        return tuple(error.message for error in judgement.errors)
    if outcome == "pass" and isinstance(check.node, n.Check):
        return tuple(f"holds: {source(require.condition)}" for require in check.node.requires)
    names = (CUT_OFF, UNREADABLE) if outcome == "blocked" else (check.name,)
    findings = [finding for finding in judgement.findings if finding.check in names]
    lines: list[str] = []
    for finding in findings[:_MAX_FINDINGS_SHOWN]:
        lines += filter(None, (finding.condition, finding.message, *finding.details))
    return tuple(lines)
