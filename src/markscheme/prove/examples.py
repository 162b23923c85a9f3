"""Run the checks' own examples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.check.criteria import CUT_OFF, UNREADABLE, Criteria, Criterion, worst
from markscheme.engine.explain.display import source
from markscheme.engine.program import Program
from markscheme.grading.holdout import concealed_faults
from markscheme.model.answer import Row
from markscheme.model.finding import GRADES, Judgement
from markscheme.suite.holdout import HIDDEN, is_held_out
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n


class Trial(NamedTuple):
    """One example, run."""

    check: Criterion
    example: n.Example
    holds: bool
    outcome: str
    """The check's, as in `Judgement.outcomes`."""
    details: tuple[str, ...] = ()

    @property
    def word(self) -> str:
        return "catches" if self.example.catches else "allows"

    @property
    def failure(self) -> Diagnostic:
        happened, advice = _FAILURES.get(self.outcome, _FOUND)
        message = f"`{self.word}` fails: {self.check.name!r} {happened}"
        return Diagnostic.at(self.example.span, message, "\n".join((*self.details, advice)))


class Proof(NamedTuple):
    suite: str
    checks: Sequence[Criterion] = ()
    trials: Sequence[Trial] = ()
    faults: Sequence[Diagnostic] = ()
    """What is wrong with the files."""

    @property
    def failures(self) -> list[Diagnostic]:
        return [trial.failure for trial in self.trials if not trial.holds]

    @property
    def unproven(self) -> list[Criterion]:
        """The checks with no `catches`."""
        return [check for check in self.checks if not any(example.catches for example in check.node.examples)]

    def exit_code(self, strict: bool = False) -> int:
        return 2 if self.faults else 1 if self.failures or (strict and self.unproven) else 0


_FAILURES = {
    "pass": ("passes this trace", "tighten the check until it finds what is wrong here"),
    "skipped": ("does not apply to this trace", "give the trace what the check's `when` or `for` asks for"),
    "blocked": ("could not read this trace", "give the trace a whole JSON answer, or test `answer.readable`"),
    "error": ("met a suite error on this trace", "give the trace the `input` and `expected` that the check reads"),
}
_FOUND = ("finds fault with this trace", "loosen the check, or mend the example")


def prove(suite: LoadedSuite, reveal: bool = False) -> Proof:
    if suite.lock:
        suite.cases  # noqa: B018 (loading them verifies the key)
    trials = []
    faults: list[Diagnostic] = []
    for program, check in _programs(suite):
        for example in check.node.examples:
            try:
                row = program.example_row(example)
            except MarkschemeError as error:
                faults += (fault for fault in error.diagnostics if fault not in faults)
                continue
            case = row if check.placed.in_pack else suite.case_for(row)
            trial = _try(program, check, example, row, case)
            hidden = trial.details and not reveal and is_held_out(suite, row, case)
            trials.append(trial._replace(details=(HIDDEN,)) if hidden else trial)
    return Proof(suite.label, suite.program.checks, trials, faults if reveal else concealed_faults(suite, faults))


def _programs(suite: LoadedSuite) -> Iterator[tuple[Program, Criterion]]:
    """Each check that has examples, in a program that runs it alone."""
    own, packs = suite.program, None
    for check in own.checks:
        if check.placed.in_pack:
            # A pack's examples were written for its own settings, whatever the suite has replaced.
            packs = packs or Program(Criteria([p for p in own.criteria.record if p.in_pack]), suite.references)
            yield packs.only([same for same in packs.checks if same.node is check.node]), check
        elif check.node.examples:
            yield own.only([check]), check


def _try(program: Program, check: Criterion, example: n.Example, row: Row, case: Row) -> Trial:
    # An example that plainly holds needs no words, and making them would slow every commit.
    applied = program.unapplied()
    marks = program.marks(row, case, applied)
    only_findings = all(mark.grade in GRADES and mark.check not in (CUT_OFF, UNREADABLE) for mark in marks)
    if only_findings and bool(marks) == example.catches and applied[program.checks[0].number]:
        return Trial(check, example, True, worst(mark.grade for mark in marks) or "pass")
    judgement = program.judge(row, case)
    outcome = judgement.outcomes[check.name]
    holds = outcome in GRADES if example.catches else outcome == "pass"
    return Trial(check, example, holds, outcome, () if holds else _details(check, judgement, outcome))


def _details(check: Criterion, judgement: Judgement, outcome: str) -> tuple[str, ...]:
    if outcome == "error":
        return tuple(error.message for error in judgement.errors)
    if outcome == "pass" and isinstance(check.node, n.Check):
        return tuple(f"holds: {source(require.condition)}" for require in check.node.requires)
    names = (CUT_OFF, UNREADABLE) if outcome == "blocked" else (check.name,)
    findings = [finding for finding in judgement.findings if finding.check in names]
    return tuple(
        line for finding in findings[:3] for line in (finding.condition, finding.message, *finding.details) if line
    )
