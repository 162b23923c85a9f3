"""Grade then and now, and find why each verdict that flipped did so."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.engine.program import Program
from markscheme.engine.runtime.events import ERROR
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.rescore import each_answer, rescore
from markscheme.history.past import Key, Past, keyed, past_of
from markscheme.model.answer import Row, case_of, input_of
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Report
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.cases import is_marked
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

CLEAN = "clean"
VERDICTS = (ERROR, *GRADES, CLEAN)  # worst first
CAUSES = ("rules", "key", "answer")


class Flip(NamedTuple):
    id: str
    arm: str
    repeat: int
    then: str
    now: str
    causes: Sequence[str]
    check: str
    """With `message`, the finding behind the worse of the two verdicts."""
    message: str


class Comparison(NamedTuple):
    report: Report
    since: str
    meaning: str = ""
    """What "then" was. Empty if it could not be graded."""
    flips: Sequence[Flip] = ()
    compared: int = 0
    new: int = 0
    gone: int = 0


class _Grading(NamedTuple):
    """Its fields are in the order of CAUSES."""

    program: Program
    case: Row
    row: Row

    def verdict(self) -> str:
        return min((mark.grade for mark in self.program.marks(self.row, self.case)), key=VERDICTS.index, default=CLEAN)

    def taking(self, field: str, other: _Grading) -> _Grading:
        return self._replace(**{field: getattr(other, field)})


def compare(spec: SuiteSpec, options: GradingOptions, since: str, progress: Progress | None = None) -> Comparison:
    """A suite that cannot be graded, then or now, gives a report of its faults."""
    try:
        for path in filter(None, (*options.answers, spec.cases)):
            if path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))):
                raise fault("--since reads its input more than once, so it cannot read a pipe", "save it to a file")
        suite = LoadedSuite(spec)
        report = rescore(suite, options, progress)
        if report.faults:
            return Comparison(report, since)
        return _with_flips(Comparison(report, since), suite, options, past_of(suite, options, since))
    except MarkschemeError as error:
        return Comparison(Report(spec.label, "error", faults=error.diagnostics), since)


def _with_flips(comparison: Comparison, suite: LoadedSuite, options: GradingOptions, past: Past) -> Comparison:
    flips, compared, new = [], 0, 0
    for key, (row, case) in keyed(each_answer(suite, options, ReadDiagnostics())):
        if past.answers is not None:
            old_row, old_case = past.answers.get(key, (None, None))
        else:
            old_row, old_case = row, case if past.cases is None else past.cases.get(key[0])
        if old_row is None or old_case is None:
            new += 1
            continue
        compared += 1
        then, now = _grading(past.program, old_row, old_case), _grading(suite.program, row, case)
        if then.verdict() != now.verdict():
            hidden = not options.reveal and (is_marked(case, "holdout") or is_marked(old_case, "holdout"))
            flips.append(_flip(key, then, now, hidden))
    flips.sort(key=lambda flip: (VERDICTS.index(flip.now), -VERDICTS.index(flip.then)))
    gone = 0 if past.answers is None else len(past.answers) - compared
    return comparison._replace(meaning=past.meaning, flips=flips, compared=compared, new=new, gone=gone)


def _grading(program: Program, row: Row, case: Row) -> _Grading:
    """A row that is its own case is taken apart, so that either part can change alone."""
    return _Grading(program, {**case_of(row), "input": input_of(row, is_answer=True)} if case is row else case, row)


def _flip(key: Key, then: _Grading, now: _Grading, hidden: bool) -> Flip:
    before, after = then.verdict(), now.verdict()
    worse = min((then, now), key=lambda grading: VERDICTS.index(grading.verdict()))
    judgement = worse.program.judge(worse.row, worse.case, worse.program.marks(worse.row, worse.case))
    items: list[Finding | SuiteError] = [*judgement.errors, *judgement.findings]
    check, message = (items[0].check, items[0].message) if items else ("", "")
    return Flip(*key[:3], before, after, _causes(then, now), check, HIDDEN if hidden else message)


def _causes(then: _Grading, now: _Grading) -> list[str]:
    """The changes that flip the verdict alone; or else those without which it would not have flipped."""
    before, after = then.verdict(), now.verdict()
    fields = dict(zip(CAUSES, _Grading._fields, strict=True))
    alone = {cause: then.taking(field, now).verdict() for cause, field in fields.items()}
    enough = [cause for cause in CAUSES if alone[cause] == after]
    needed = [cause for cause, field in fields.items() if now.taking(field, then).verdict() != after]
    return enough or needed or [cause for cause in CAUSES if alone[cause] != before] or list(CAUSES)
