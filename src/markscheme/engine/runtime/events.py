"""What compiled checks note as they run, and the grades that follow from it."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.engine.check.criteria import CUT_OFF, UNREADABLE, Criterion, worst
from markscheme.engine.runtime.context import UNSET, EvalContext
from markscheme.engine.runtime.truncated import Truncated, Undecided
from markscheme.engine.runtime.undecided import Unreadable, is_suites_fault
from markscheme.model.answer import finish_of
from markscheme.syntax import nodes as n

ERROR = "error"  # stands in a mark's grade for a suite error

Doubts = tuple[tuple[n.Branch, Undecided], ...]


class Explanation(NamedTuple):
    message: str
    condition: str = ""
    details: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


class Event(NamedTuple):
    check: Criterion
    step: n.Require | n.Branch | None
    """The `require` that was false, or the arm that held."""
    cause: Exception | None
    """What stopped the check."""
    doubts: Doubts
    """The arms that could not be decided."""
    explanation: Explanation | None = None

    @property
    def causes(self) -> list[Exception]:
        return [self.cause] if self.cause else [doubt for _, doubt in self.doubts]

    @property
    def grade(self) -> str | None:
        if self.cause is not None:
            return ERROR if is_suites_fault(self.cause) else self.check.grade
        if isinstance(self.step, n.Require):
            return self.check.grade
        return worst([self.step.grade if self.step else None, *(arm.grade for arm, _ in self.doubts)])


class RawFinding(NamedTuple):
    """A finding or a suite error, without its words."""

    grade: str
    check: str
    events: list[Event]


def add_doubt(doubts: Doubts, arm: n.Branch, doubt: Undecided) -> Doubts:
    # Below an undecided arm, the suite never meant this one to be reached, so its faults are no error.
    if not doubts and is_suites_fault(doubt):
        raise doubt
    return (*doubts, (arm, doubt))


def snapshot(subject: EvalContext) -> tuple[Any, ...]:
    return subject.value, subject.reading, dict(subject.memo), subject.deadline, subject.cpu_deadline


def restore(subject: EvalContext, saved: tuple[Any, ...]) -> None:
    subject.value, subject.reading, subject.memo, subject.deadline, subject.cpu_deadline = saved


def raw_findings(subject: EvalContext, fixed_grades: dict[str, str]) -> list[RawFinding]:
    """The findings and errors of an answer that the checks have run on, in the checks' order."""
    events = subject.events
    if events and len(events) == 1 and subject.reading is None and "finish" not in subject.row:
        only = events[0]
        if type(only.step) is n.Require:  # by far the commonest case, and nothing below can change it
            return [RawFinding(only.check.grade, only.check.name, events)]
    marks: list[RawFinding] = []
    blocked: list[Event] = []
    erred: set[str] = set()
    for event in subject.events or ():
        grade, name = event.grade, event.check.name
        if (event.cause or event.doubts) and any(type(cause) in (Truncated, Unreadable) for cause in event.causes):
            blocked.append(event)
        elif grade and not (grade == ERROR and name in erred):
            marks.append(RawFinding(grade, name, [event]))
            if grade == ERROR:
                erred.add(name)
    needed = worst(event.grade for event in blocked)
    if _was_cut(subject) or any(type(cause) is Truncated for event in blocked for cause in event.causes):
        marks.append(RawFinding(fixed_grades.get(CUT_OFF) or worst([needed, "risky"]) or "risky", CUT_OFF, blocked))
    elif blocked:
        marks.append(RawFinding(fixed_grades.get(UNREADABLE) or needed or blocked[0].check.grade, UNREADABLE, blocked))
    return marks


def _was_cut(subject: EvalContext) -> bool:
    if subject.reading is not None and subject.reading.cut:
        return True
    if subject.value is not UNSET or finish_of(subject.row) != "length":
        return False
    # No check took the answer's JSON, so a `[1]` in the middle of cut prose does not make it whole.
    reading = subject.read()
    if reading.cut or not reading.readable:
        return True
    return bool(reading.span and subject.raw()[reading.span[1] :].strip().strip("`"))
