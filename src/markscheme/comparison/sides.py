"""Grade what is to be compared. A side is one arm's answers from one place."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, display_path, fault
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.rescore import rescore
from markscheme.model.report import ArmResult, Graded, Report
from markscheme.suite.loaded import LoadedSuite


class Side(NamedTuple):
    name: str
    arm: str
    report: Report

    @property
    def result(self) -> ArmResult:
        return self.report.arms[self.arm]

    @property
    def graded(self) -> list[Graded]:
        return [graded for graded in self.report.graded if graded.arm == self.arm]


def grade_every_arm(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> Report:
    """A report that keeps each answer, and for which it is no fault that only ungated arms have any."""
    options = options._replace(keep=None, keep_answers=True)
    report = rescore(suite, options, progress)
    if report.faults and report.answers and not any(arm.gate and arm.score.answers for arm in report.arms.values()):
        return rescore(suite, options._replace(selection=options.selection._replace(arms=tuple(report.arms))), progress)
    return report


def sides_of(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> list[Side]:
    """Each file is graded alone, so that two files stay apart whatever their arms are called."""
    paths, wanted = options.answers, options.selection.arms
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise fault("the same answers are named twice", "name two different files")
    if len(paths) < 2:
        report = _trusted([grade_every_arm(suite, options, progress)])[0]
        return [Side(arm, arm, report) for arm in report.arms]
    every_arm = options._replace(selection=options.selection._replace(arms=()))
    reports = _trusted([grade_every_arm(suite, every_arm._replace(answers=(path,)), progress) for path in paths])
    arms = [arm for report in reports for arm in report.arms]
    if unknown := [arm for arm in wanted if arm not in arms]:
        hint = did_you_mean(unknown[0], arms, f"the arms are: {', '.join(dict.fromkeys(arms))}")
        raise fault(f"there are no answers for the arm {unknown[0]!r}", hint)
    by_arm = len(set(arms)) == len(arms) and "default" not in arms
    return [
        Side(arm if by_arm else display_path(path) + (f":{arm}" if len(report.arms) > 1 else ""), arm, report)
        for path, report in zip(paths, reports, strict=True)
        for arm in report.arms
        if not wanted or arm in wanted
    ]


def _trusted(reports: Sequence[Report]) -> Sequence[Report]:
    faults: dict[Diagnostic, None] = dict.fromkeys(fault for report in reports for fault in report.faults)
    if faults:
        raise MarkschemeError(*faults)
    return reports
