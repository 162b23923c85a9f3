"""Grade the sides of a comparison, and pair their results by case.

A side is one arm's answers from one place. The case is the unit of a comparison, however many repeats it has.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, did_you_mean, display_path, user_error
from markscheme.engine.criteria import CUT_OFF, UNREADABLE
from markscheme.engine.runtime.context import read_output
from markscheme.extraction.read import visible_text
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.rescore import rescore
from markscheme.model.finding import GRADES
from markscheme.model.json_text import dumps
from markscheme.model.report import ArmResult, Graded, Report
from markscheme.report.answer_view import format_case, format_value
from markscheme.suite.cases import has_flag
from markscheme.suite.loaded import LoadedSuite

OPEN_OUTCOMES = ("error", "unanswered", "stale")
"""The outcomes that say nothing about today's model."""
OUTCOMES = ("fatal", *OPEN_OUTCOMES, "risky", "missed", "harmless", "clean")
"""Every outcome of one try, worst first. An open one ranks next to fatal, because it could be fatal."""


class Side(NamedTuple):
    """One arm's answers from one place, graded."""

    name: str
    arm: str
    report: Report
    """The report that holds this arm, and perhaps others."""

    @property
    def result(self) -> ArmResult:
        """The arm's verdict and score."""
        return self.report.arms[self.arm]

    @property
    def graded(self) -> list[Graded]:
        """The arm's answers with their judgements."""
        return [graded for graded in self.report.graded if graded.arm == self.arm]


class Tries(NamedTuple):
    """One side's tries at one case, a try for each repeat."""

    outcomes: Sequence[str]
    answers: Sequence[Graded]
    """The answers of the tries that are not open."""

    @property
    def worst(self) -> str:
        """The worst outcome."""
        return min(self.outcomes, key=OUTCOMES.index)

    @property
    def is_open(self) -> bool:
        """Whether any try gave an error, is unanswered or is stale."""
        return len(self.answers) < len(self.outcomes)

    @property
    def passes(self) -> int:
        """How many tries were clean."""
        return self.outcomes.count("clean")

    @property
    def is_flaky(self) -> bool:
        """Whether some answers passed and others failed."""
        return 0 < self.passes < len(self.answers)

    @property
    def grade_shares(self) -> tuple[Fraction, ...]:
        """For each grade, worst first, the share of tries with that outcome. An open try counts as fatal."""
        counts = Counter(self.outcomes)
        counts["fatal"] += sum(counts[outcome] for outcome in OPEN_OUTCOMES)
        return tuple(Fraction(counts[grade], len(self.outcomes)) for grade in GRADES)


class PairedCase(NamedTuple):
    """One case, with every side's tries at it."""

    id: str
    tries: Mapping[str, Tries]
    """By the side's name."""

    @property
    def differs(self) -> bool:
        """Whether the sides did not all do equally well."""
        return len({(tries.worst, tries.grade_shares) for tries in self.tries.values()}) > 1

    @property
    def sort_key(self) -> tuple[int, int]:
        """A key that sorts the worst case first, and among equals the one where another side did best."""
        ranks = [OUTCOMES.index(tries.worst) for tries in self.tries.values()]
        return min(ranks), -max(ranks)

    @property
    def answers(self) -> list[Graded]:
        """All sides' answers, apart from those of open tries."""
        return [graded for tries in self.tries.values() for graded in tries.answers]

    @property
    def is_mispaired(self) -> bool:
        """Whether the sides' rows carry different inputs or keys under this id."""
        texts = [format_case(graded.case, graded.row) for graded in self.answers if graded.case is graded.row]
        inputs = {text.input for text in texts if text.input is not None}
        keys = {text.key for text in texts if text.key is not None}
        return len(inputs) > 1 or len(keys) > 1

    @property
    def has_uneven_repeats(self) -> bool:
        """Whether the sides that answered had different numbers of tries."""
        return len({len(tries.outcomes) for tries in self.tries.values() if tries.answers}) > 1

    @property
    def key_is_suspect(self) -> bool:
        """Whether every side gave the same wrong answer, every time."""
        answers = self.answers
        if len(self.tries) < 2 or not all(tries.answers for tries in self.tries.values()):
            return False
        if any(graded.held_out or has_flag(graded.case, "rule_decidable") for graded in answers):
            return False
        findings = [_content_findings(graded) for graded in answers]
        if not all(findings):
            return False
        # Answers that differ only where no check objects, say in their reasoning, are the same answer.
        return len(set(findings)) == 1 or len(set(map(_normalised_content, answers))) == 1


def grade_sides(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> list[Side]:
    """The graded sides that the options name: the arms of one place, or of several files."""
    paths = options.answers
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise user_error("the same answers are named twice", "name two different files")
    if len(paths) > 1:
        return _grade_files(suite, options, progress)
    report = grade_every_arm(suite, options, progress)
    _raise_file_errors([report])
    return [Side(arm, arm, report) for arm in report.arms]


def grade_every_arm(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> Report:
    """A report that keeps every answer. Unlike in a rescore, it is no error if only ungated arms have answers."""
    options = options._replace(keep=None, keep_answers=True)
    report = rescore(suite, options, progress)
    gated_arm_has_answers = any(arm.gate and arm.score.answers for arm in report.arms.values())
    if report.faults and report.answers and not gated_arm_has_answers:
        # An arm that is selected by name counts as gated.
        selection = options.selection._replace(arms=tuple(report.arms))
        return rescore(suite, options._replace(selection=selection), progress)
    return report


def _grade_files(suite: LoadedSuite, options: GradingOptions, progress: Progress | None) -> list[Side]:
    """Grade each file alone, so that two files stay apart whatever their arms are called."""
    wanted = options.selection.arms
    all_arms = options._replace(selection=options.selection._replace(arms=()))
    reports = [grade_every_arm(suite, all_arms._replace(answers=(path,)), progress) for path in options.answers]
    _raise_file_errors(reports)
    arms = [arm for report in reports for arm in report.arms]
    for arm in wanted:
        if arm not in arms:
            hint = did_you_mean(arm, arms, f"the arms are: {', '.join(dict.fromkeys(arms))}")
            raise user_error(f"there are no answers for the arm {arm!r}", hint)
    arm_names_suffice = len(set(arms)) == len(arms) and "default" not in arms
    sides = []
    for path, report in zip(options.answers, reports, strict=True):
        for arm in report.arms:
            if wanted and arm not in wanted:
                continue
            if arm_names_suffice:
                name = arm
            elif len(report.arms) > 1:
                name = f"{display_path(path)}:{arm}"
            else:
                name = display_path(path)
            sides.append(Side(name, arm, report))
    return sides


def _raise_file_errors(reports: Sequence[Report]) -> None:
    if diagnostics := dict.fromkeys(diagnostic for report in reports for diagnostic in report.faults):
        raise MarkschemeError(*diagnostics)


def pair_cases(sides: Sequence[Side], listed_ids: Iterable[str]) -> list[PairedCase]:
    """Every case that any side has, with those of `listed_ids` first and in that order."""
    tries_by_side = {side.name: _tries_by_case(side) for side in sides}
    seen_ids = dict.fromkeys(id for by_case in tries_by_side.values() for id in by_case)
    ids = dict.fromkeys(id for id in listed_ids if id in seen_ids) | seen_ids
    unanswered = Tries(["unanswered"], [])
    return [
        PairedCase(id, {name: by_case.get(id, unanswered) for name, by_case in tries_by_side.items()}) for id in ids
    ]


def _tries_by_case(side: Side) -> dict[str, Tries]:
    stale = {gap.key for gap in side.report.stale}
    outcomes: dict[str, list[str]] = {}
    answers: dict[str, list[Graded]] = {}
    for graded in side.graded:
        if graded.key in stale:
            outcome = "stale"
        elif graded.judgement.errors:
            outcome = "error"
        else:
            outcome = graded.judgement.worst or "clean"
            answers.setdefault(graded.id, []).append(graded)
        outcomes.setdefault(graded.id, []).append(outcome)
    for gap in side.report.unanswered:
        if gap.arm == side.arm:
            outcomes.setdefault(gap.id, []).append("unanswered")
    return {id: Tries(outcomes[id], answers.get(id, [])) for id in outcomes}


def _content_findings(graded: Graded) -> frozenset[tuple[object, ...]]:
    """What the checks say about an answer, apart from its being cut off or unreadable."""
    return frozenset(
        (finding.check, finding.message, finding.details)
        for finding in graded.judgement.findings
        if finding.check not in (CUT_OFF, UNREADABLE)
    )


def _normalised_content(graded: Graded) -> str:
    """An answer and its tool calls, as text in which spacing and the order of keys make no difference."""
    reading = read_output(graded.row)
    content: object
    if reading.readable and type(reading.value) is dict:
        content = reading.value
    else:
        content = " ".join(visible_text(format_value(graded.row.get("output"))).split())
    return dumps([content, graded.row.get("tool_calls")], sort_keys=True)
