"""Which checks and measures moved from one side to another, and in how many cases each way.

A case counts only if both sides have answered it, and none of its tries is open.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from markscheme.comparison.cases import SideCases
from markscheme.comparison.statistics import sign_test
from markscheme.engine.program import Program
from markscheme.model.finding import GRADES, RANK
from markscheme.model.measures import HELD_OUT, OTHER, PLACEHOLDERS, RIGHT, UNDECIDED, Measured, MeasureResult, label
from markscheme.suite.cases import has_flag


class CheckMove(NamedTuple):
    """How one check's results differ. The field names are keys of the JSON output."""

    check: str
    grade: str
    """The worst grade among the cases that got worse, or if none did, among those that got better."""
    failed_before: int
    """How many cases have an answer that does not pass the check."""
    failed_after: int
    worse: int
    better: int
    p: float


class MeasureMove(NamedTuple):
    """How one row of a measure differs. The field names are keys of the JSON output."""

    measure: str
    figure: str
    """`right` (the share, for a field or a true label), `mean` or `count`."""
    by: str | None
    value: str | None
    """Only a `count` has one."""
    before: float | None
    after: float | None
    down: int
    up: int
    p: float


class Moves(NamedTuple):
    """What moved between two sides, with the worst regression first."""

    before: str
    after: str
    checks: Sequence[CheckMove]
    measures: Sequence[MeasureMove]


def find_moves(program: Program, before: SideCases, after: SideCases) -> Moves:
    """The checks and the rows of measures that differ in at least one case."""
    checks = sorted(_check_moves(before, after), key=_check_order)
    measures = sorted(_measure_moves(program, before, after), key=_measure_order)
    return Moves(before.side.name, after.side.name, checks, measures)


# Checks


def _check_order(move: CheckMove) -> tuple[bool, int, int, str]:
    """Checks that lost ground come first: the gravest, and among equals the one that lost the most cases."""
    return move.worse <= move.better, RANK[move.grade], move.better - move.worse, move.check


def _check_moves(before: SideCases, after: SideCases) -> Iterator[CheckMove]:
    failed_before: Counter[str] = Counter()
    failed_after: Counter[str] = Counter()
    # By check, a grade for each case that moved.
    worse: defaultdict[str, list[str]] = defaultdict(list)
    better: defaultdict[str, list[str]] = defaultdict(list)
    for id in before.findings.keys() | after.findings.keys():
        if not (before.is_settled(id) and after.is_settled(id)):
            continue
        grades_before, grades_after = _grades_by_check(before, id), _grades_by_check(after, id)
        failed_before.update(grades_before.keys())
        failed_after.update(grades_after.keys())
        tries_before, tries_after = len(before.answers[id]), len(after.answers[id])
        if grades_before == grades_after and tries_before == tries_after:
            continue
        for check in grades_before.keys() | grades_after.keys():
            for grade in GRADES:
                # The shares of tries are compared by cross-multiplying. The worst grade that differs decides.
                change = (
                    grades_after[check].count(grade) * tries_before - grades_before[check].count(grade) * tries_after
                )
                if change:
                    (worse if change > 0 else better)[check].append(grade)
                    break
    for check in {*worse, *better}:
        grade = min(worse[check] or better[check], key=GRADES.index)
        counts = len(worse[check]), len(better[check])
        yield CheckMove(check, grade, failed_before[check], failed_after[check], *counts, sign_test(*counts))


def _grades_by_check(side: SideCases, id: str) -> defaultdict[str, list[str]]:
    """For each check, its worst grade in each answer to a case that it does not pass.

    As in a rate, a check that could not read the answer is not passed.
    """
    grades = defaultdict(list)
    for findings in side.findings.get(id, ()):
        failures = [(finding.check, finding.grade) for finding in findings]
        failures += [(event.check.name, event.grade or each.grade) for each in findings for event in each.events]
        worst = dict(sorted(failures, key=lambda failure: RANK[failure[1]], reverse=True))
        for check, grade in worst.items():
            grades[check].append(grade)
    return grades


# Measures

_Row = tuple[str | None, str | None]
"""The labels of a row's split and, in a plain count, of its value."""


def _measure_order(move: MeasureMove) -> tuple[int, int]:
    """What lost ground comes first, by the cases lost. A plain count has no better or worse, and comes last."""
    if move.figure == "count":
        return 2, -abs(move.up - move.down)
    return int(move.down <= move.up), move.up - move.down


def _measure_moves(program: Program, before: SideCases, after: SideCases) -> Iterator[MeasureMove]:
    results_before, results_after = before.side.result.measures, after.side.result.measures
    names = [name for name in results_before if name in results_after]
    measures = [_MeasureComparison(name, results_before[name], results_after[name]) for name in names]
    if not measures:
        return
    for id, answers in before.answers.items():
        if before.is_settled(id) and after.is_settled(id):
            values_before = [program.measured(answer.row, answer.case) for answer in answers]
            values_after = [program.measured(answer.row, answer.case) for answer in after.answers[id]]
            is_held_out = has_flag(answers[0].case, "holdout")
            for measure in measures:
                measure.add_case(values_before, values_after, is_held_out)
    for measure in measures:
        yield from measure.moves()


class _MeasureComparison:
    """Counts, for each row of one measure, the cases whose score went down and those whose score went up."""

    def __init__(self, name: str, before: MeasureResult, after: MeasureResult) -> None:
        self.name = name
        self.before = before
        self.after = after
        both = before._replace(means=[*before.means, *after.means], counts=[*before.counts, *after.counts])
        self.is_field_table = both.field_table() is not None
        self.figure = both.kind
        if self.is_field_table or both.confusion_table():
            self.figure = "right"
        self.shown = {label(row.by) for row in both.means}
        self.shown.update(label(part) for row in both.counts for part in (row.by, row.value))
        """The labels that the report shows, and so none that only held-out cases have."""
        self.down: Counter[_Row] = Counter()
        self.up: Counter[_Row] = Counter()

    def add_case(
        self,
        before: Sequence[Mapping[str, Sequence[Measured]]],
        after: Sequence[Mapping[str, Sequence[Measured]]],
        is_held_out: bool,
    ) -> None:
        """Compare what the measures took from each side's answers to one case."""
        values_before, values_after = ([values[self.name] for values in side] for side in (before, after))
        if repr(values_before) == repr(values_after):
            return
        scores_before, scores_after = self._scores(values_before, is_held_out), self._scores(values_after, is_held_out)
        rows = scores_before.keys() & scores_after.keys()
        if self.is_field_table or self.figure == "count":
            rows = scores_before.keys() | scores_after.keys()  # what is counted is 0 where it is absent
        if self.is_field_table and (all(map(_is_lost, values_before)) or all(map(_is_lost, values_after))):
            rows &= {(UNDECIDED, None)}  # a lost answer has no mistake in any field, and must not count as better
        for row in rows:
            old, new = scores_before.get(row, 0), scores_after.get(row, 0)
            if not math.isclose(old, new):
                (self.down if new < old else self.up)[row] += 1

    def moves(self) -> Iterator[MeasureMove]:
        """Yield a move for each row that differs in some case."""
        figures_before, figures_after = self._figures(self.before), self._figures(self.after)
        absent = 0 if self.figure == "count" else None
        for row in sorted({*self.down, *self.up}, key=str):
            figures = figures_before.get(row, absent), figures_after.get(row, absent)
            counts = self.down[row], self.up[row]
            yield MeasureMove(self.name, self.figure, *row, *figures, *counts, sign_test(*counts))

    def _scores(self, answers: Sequence[Sequence[Measured]], is_held_out: bool) -> dict[_Row, float]:
        """One side's score in each row, for one case. A field scores less by each mistake."""
        points = defaultdict(list)
        for values in answers:
            for by, value in values:
                points[self._row(by, value, is_held_out)].append(self._points(by, value))
        if self.is_field_table:
            compared = sum(not _is_lost(values) for values in answers)
            sizes = dict.fromkeys(points, compared) | {(UNDECIDED, None): len(answers)}
            return {row: (sum(each) - len(each)) / sizes[row] for row, each in points.items()}
        if self.figure == "count":
            return {row: len(each) / len(answers) for row, each in points.items()}
        return {row: math.fsum(each) / len(each) for row, each in points.items()}

    def _points(self, by: Any, value: Any) -> float:
        """What one value adds to its row: the number for a mean, and otherwise 1 if it is right."""
        if value == UNDECIDED:
            return 0
        if self.figure == "mean":
            return float(value)
        if self.is_field_table:
            return label(value) == RIGHT
        return label(value) == label(by)

    def _row(self, by: Any, value: Any, is_held_out: bool = False) -> _Row:
        split = counted = None
        if self.before.is_split:
            split = self._label(by, is_held_out)
        if self.figure == "count":
            counted = self._label(value, is_held_out)
        return split, counted

    def _label(self, value: Any, is_held_out: bool) -> str:
        if (text := label(value)) in self.shown:
            return text
        return HELD_OUT if is_held_out else OTHER

    def _figures(self, result: MeasureResult) -> Mapping[_Row, float]:
        """One side's figure for each row, over all its answers."""
        if self.figure == "mean":
            return {self._row(row.by, None): row.mean for row in result.means}
        totals: Counter[_Row] = Counter()
        right: defaultdict[_Row, float] = defaultdict(float)
        for count in result.counts:
            row = self._row(count.by, count.value)
            totals[row] += count.times
            right[row] += count.times * self._points(count.by, count.value)
        if self.figure == "count":
            return totals
        # One placeholder may stand for several labels, so a confusion table cannot tell which of them are right.
        unknown = (UNDECIDED,) if self.is_field_table else PLACEHOLDERS
        return {row: right[row] / total for row, total in totals.items() if row[0] not in unknown}


def _is_lost(values: Sequence[Measured]) -> bool:
    """Whether an answer gave a field table nothing to compare, as it was cut off or unreadable."""
    return bool(values) and all(each.by == UNDECIDED for each in values)
