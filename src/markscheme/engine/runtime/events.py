"""What compiled checks record as they run, and the grades that follow from it.

This is where an answer is found to be cut off or unreadable: see `raw_findings`.
"""

from __future__ import annotations

from typing import NamedTuple

from markscheme.engine.criteria import CUT_OFF, UNREADABLE, Criterion, worst_grade
from markscheme.engine.runtime.context import UNSET, EvalContext
from markscheme.engine.runtime.undecided import Truncated, Undecided, Unreadable, is_suite_error
from markscheme.model.answer import was_stopped_early
from markscheme.syntax import nodes as n

ERROR = "error"
"""Stands in a raw finding's grade for a suite error."""


class UndecidedBranch(NamedTuple):
    """A branch of a rule that may have held, and why that is not known."""

    branch: n.Branch
    cause: Undecided


class Explanation(NamedTuple):
    """The words of a finding. Only the traced build makes them."""

    message: str
    condition: str = ""
    details: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


class CheckEvent(NamedTuple):
    """One thing that happened in a check: a `require` failed, a branch held, or the check was stopped."""

    check: Criterion
    clause: n.Require | n.Branch | None
    """The `require` that was false, or the branch that held."""
    cause: Exception | None
    """What stopped the check."""
    undecided: tuple[UndecidedBranch, ...]
    explanation: Explanation | None = None

    @property
    def causes(self) -> list[Exception]:
        """What stopped the check, or else what left each of its branches undecided."""
        if self.cause:
            return [self.cause]
        return [undecided.cause for undecided in self.undecided]

    @property
    def grade(self) -> str | None:
        """The event's grade, ERROR for a suite error, or None if the rule passed.

        A rule takes the worst grade among the branch that held and those that may have.
        """
        if self.cause is not None and is_suite_error(self.cause):
            return ERROR
        if self.cause is not None or isinstance(self.clause, n.Require):
            return self.check.grade
        grades = [undecided.branch.grade for undecided in self.undecided]
        if self.clause:
            grades.append(self.clause.grade)
        return worst_grade(grades)


class RawFinding(NamedTuple):
    """A finding or a suite error, without its words."""

    grade: str
    check: str
    events: list[CheckEvent]


def add_undecided(
    earlier: tuple[UndecidedBranch, ...], branch: n.Branch, cause: Undecided
) -> tuple[UndecidedBranch, ...]:
    """Return a rule's undecided branches with one more, or raise `cause` if it is a suite error."""
    # Below an undecided branch, the suite never meant this one to be reached, so it is not to blame.
    if not earlier and is_suite_error(cause):
        raise cause
    return (*earlier, UndecidedBranch(branch, cause))


def collect_findings(context: EvalContext, fixed_grades: dict[str, str]) -> list[RawFinding]:
    """Return the findings and errors of an answer that the checks have run on, in the checks' order.

    All the checks that a cut or unreadable answer blocked share one finding, which comes last.
    """
    events = context.events
    if events and len(events) == 1 and context.reading is None and "finish" not in context.row:
        only = events[0]
        if type(only.clause) is n.Require:  # by far the commonest case, and nothing below can change it
            return [RawFinding(only.check.grade, only.check.name, events)]
    findings: list[RawFinding] = []
    blocked: list[CheckEvent] = []
    checks_in_error: set[str] = set()
    for event in events or ():
        grade, name = event.grade, event.check.name
        if (event.cause or event.undecided) and any(type(cause) in (Truncated, Unreadable) for cause in event.causes):
            blocked.append(event)
        elif grade == ERROR:
            if name not in checks_in_error:
                checks_in_error.add(name)
                findings.append(RawFinding(ERROR, name, [event]))
        elif grade:
            findings.append(RawFinding(grade, name, [event]))
    blocked_grade = worst_grade(event.grade for event in blocked)
    if _is_cut_off(context) or any(type(cause) is Truncated for event in blocked for cause in event.causes):
        grade = fixed_grades.get(CUT_OFF) or worst_grade([blocked_grade, "risky"]) or "risky"
        findings.append(RawFinding(grade, CUT_OFF, blocked))
    elif blocked:
        grade = fixed_grades.get(UNREADABLE) or blocked_grade or blocked[0].check.grade
        findings.append(RawFinding(grade, UNREADABLE, blocked))
    return findings


def _is_cut_off(context: EvalContext) -> bool:
    if context.reading is not None and context.reading.cut:
        return True
    if context.value is not UNSET or not was_stopped_early(context.row):
        return False
    # No check took the answer's JSON, so a `[1]` in the middle of cut prose does not make it whole.
    reading = context.read()
    if reading.cut or not reading.readable:
        return True
    if not reading.span:
        return False
    _, json_end = reading.span
    return bool(context.raw()[json_end:].strip().strip("`"))
