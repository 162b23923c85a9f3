"""Grade the sides of a comparison. A side is one arm's answers from one place, or from one revision."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, did_you_mean, display_path, plural, user_error
from markscheme.grading.batch import BatchGrader
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.rescore import tally_answers
from markscheme.grading.tally import Tally
from markscheme.grading.verdict import build_report
from markscheme.model.answer import Answer
from markscheme.model.report import ArmResult, Report
from markscheme.store.join import Columns, Selection
from markscheme.suite.loaded import LoadedSuite


class Side(NamedTuple):
    """One arm's answers from one place, graded."""

    name: str
    arm: str
    report: Report
    """The report that holds this arm, and perhaps others."""
    tally: Tally
    """The report's tally, with every answer and its raw findings."""

    @property
    def result(self) -> ArmResult:
        """The arm's verdict and score."""
        return self.report.arms[self.arm]

    @property
    def answers(self) -> list[Answer]:
        """The arm's answers."""
        return [answer for answer in self.tally.answers if answer.arm == self.arm]


class Lineup(NamedTuple):
    """The sides of a comparison."""

    sides: Sequence[Side]
    pairs: Sequence[tuple[str, str]] = ()
    """The names of the sides to set against each other, as before and after. Empty if the user gave no order."""
    notes: Sequence[str] = ()
    past_sides: Sequence[str] = ()
    """The names of the sides that come from an earlier revision."""


def grade_sides(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> Lineup:
    """The graded sides that the options name: the arms of one place, or of several files."""
    paths = options.answers
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise user_error("the same answers are named twice", "name two different files")
    if len(paths) > 1:
        return _grade_files(suite, options, progress)
    sides = _arms_as_sides(*_grade_place(suite, options, progress))
    order = [arm for arm in options.selection.arms or suite.arms if any(side.arm == arm for side in sides)]
    if not order:
        return Lineup(sides)
    return Lineup(sides, [(order[0], side.name) for side in sides if side.name != order[0]])


def grade_revisions(
    suite: LoadedSuite, options: GradingOptions, since: str, find_past: Callable[[Sequence[Answer]], list[Answer]]
) -> Lineup:
    """Each arm as it is today and as it was, on the cases that both times have.

    `find_past` is given today's answers, and returns those of then with today's key.
    """
    today = _arms_as_sides(*_grade_place(suite, options))
    answers_today = today[0].tally.answers
    ids_today = {answer.id for answer in answers_today}
    past = [answer for answer in find_past(answers_today) if answer.id in (suite.cases or ids_today)]
    if not past:
        raise user_error(f"none of these cases had an answer at {since}", "choose a later revision", suite.label)
    ids = {answer.id for answer in past}
    notes = []
    if added := ids_today.union(options.selection.ids or suite.cases or ()) - ids:
        notes.append(f"left out: {plural(len(added), 'case')} with no answer at {since}")
        today = _arms_as_sides(*_grade_place(suite, options._replace(selection=options.selection._replace(ids=ids))))

    arms = tuple(dict.fromkeys(answer.arm for answer in past))
    options = GradingOptions(selection=Selection(arms, ids), keep=0, reveal=options.reveal, keep_results=True)
    grader = BatchGrader(suite, options, sampling=False)
    grader.grade(Columns.of(past))
    report = build_report(suite, options, grader.tally)._replace(warnings=())
    then = [side._replace(name=f"{side.arm}@{since}") for side in _arms_as_sides(report, grader.tally)]
    pairs = [(old.name, side.name) for old in then for side in today if old.arm == side.arm]
    return Lineup([*then, *today], pairs or _against_first([*then, *today]).pairs, notes, [side.name for side in then])


def grade_every_arm(suite: LoadedSuite, options: GradingOptions) -> Report:
    """A report that explains every answer, for `grade show`."""
    options = options._replace(keep=None, keep_answers=True)
    return _report_on_every_arm(suite, options, tally_answers(suite, options))


def _grade_place(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> tuple[Report, Tally]:
    """Grade with the fast build alone. A comparison shows no finding's words."""
    options = options._replace(keep=0, keep_answers=False, keep_results=True)
    tally = tally_answers(suite, options, progress)
    return _report_on_every_arm(suite, options, tally), tally


def _report_on_every_arm(suite: LoadedSuite, options: GradingOptions, tally: Tally) -> Report:
    """The tally's report. Unlike in a rescore, it is no error if only ungated arms have answers."""
    report = build_report(suite, options, tally)
    gated_arm_has_answers = any(arm.gate and arm.score.answers for arm in report.arms.values())
    if report.faults and report.answers and not gated_arm_has_answers:
        # An arm that is selected by name counts as gated.
        selection = options.selection._replace(arms=tuple(report.arms))
        return build_report(suite, options._replace(selection=selection), tally)
    return report


def _arms_as_sides(report: Report, tally: Tally) -> list[Side]:
    _raise_file_errors([report])
    return [Side(arm, arm, report, tally) for arm in report.arms]


def _against_first(sides: Sequence[Side]) -> Lineup:
    return Lineup(sides, [(sides[0].name, side.name) for side in sides[1:]])


def _grade_files(suite: LoadedSuite, options: GradingOptions, progress: Progress | None) -> Lineup:
    """Grade each file alone, so that two files stay apart whatever their arms are called."""
    wanted = options.selection.arms
    all_arms = options._replace(selection=options.selection._replace(arms=()))
    gradings = [_grade_place(suite, all_arms._replace(answers=(path,)), progress) for path in options.answers]
    reports = [report for report, _ in gradings]
    _raise_file_errors(reports)
    arms = [arm for report in reports for arm in report.arms]
    for arm in wanted:
        if arm not in arms:
            hint = did_you_mean(arm, arms, f"the arms are: {', '.join(dict.fromkeys(arms))}")
            raise user_error(f"there are no answers for the arm {arm!r}", hint)
    arm_names_suffice = len(set(arms)) == len(arms) and "default" not in arms
    sides = []
    for path, (report, tally) in zip(options.answers, gradings, strict=True):
        for arm in report.arms:
            if wanted and arm not in wanted:
                continue
            if arm_names_suffice:
                name = arm
            elif len(report.arms) > 1:
                name = f"{display_path(path)}:{arm}"
            else:
                name = display_path(path)
            sides.append(Side(name, arm, report, tally))
    return _against_first(sides)


def _raise_file_errors(reports: Sequence[Report]) -> None:
    if diagnostics := dict.fromkeys(diagnostic for report in reports for diagnostic in report.faults):
        raise MarkschemeError(*diagnostics)
