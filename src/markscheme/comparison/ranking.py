"""Rank the sides of a comparison by their worst findings, and test how far the ranking can be trusted."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from markscheme.comparison.sides import OPEN_OUTCOMES, PairedCase, Side, Tries, pair_cases
from markscheme.comparison.statistics import bound_after_none, sign_test
from markscheme.diagnostics import plural
from markscheme.model.finding import GRADES
from markscheme.model.report import worst_verdict
from markscheme.report.answer_view import read_amount


class RankedSide(NamedTuple):
    """One side's place in the ranking, and its totals. The field names are keys of the JSON output."""

    name: str
    rank: int
    """From 1. Sides that did equally well share a rank."""
    verdict: str
    answers: int
    clean: int
    counts: Mapping[str, int]
    """Findings by grade."""
    open: Mapping[str, int]
    """How many tries gave an error, are unanswered or are stale."""
    cost: float | None
    """Dollars in all. None unless every answer says what it cost."""
    known_cost: float
    unpriced: int
    """How many answers do not say what they cost."""
    fatal_rate_bound: float | None
    """How high the true rate of fatal findings may be. None if any case is fatal or open."""


class PairedTest(NamedTuple):
    """A sign test of the leading side against another, by case. The field names are keys of the JSON output."""

    leader: str
    other: str
    wins: int
    losses: int
    ties: int
    left_out: int
    """How many cases are open on either side."""
    p: float


class Comparison(NamedTuple):
    """The result of `grade compare`, which every format renders."""

    suite: str
    grader: str
    sides: Sequence[RankedSide]
    """Best first."""
    cases: Sequence[PairedCase]
    """Worst first."""
    tests: Sequence[PairedTest]
    suspect_keys: Sequence[str]
    """The ids of the cases whose answer key may be wrong."""
    notes: Sequence[str]

    @property
    def status(self) -> str:
        """`error`, `incomplete` if any try is open, or `complete`."""
        if any(side.verdict == "error" for side in self.sides):
            return "error"
        if any(any(side.open.values()) for side in self.sides):
            return "incomplete"
        return "complete"

    def flaky_cases(self, side: RankedSide) -> list[str]:
        """The ids of the cases that this side both passed and failed."""
        return [case.id for case in self.cases if case.tries[side.name].is_flaky]


def compare(sides: Sequence[Side], listed_ids: Iterable[str] = ()) -> Comparison:
    """Rank graded sides. `listed_ids` are those of the cases file, whose order settles ties between cases."""
    cases = sorted(pair_cases(sides, listed_ids), key=lambda case: case.sort_key)
    tries = {side.name: [case.tries[side.name] for case in cases] for side in sides}
    keys = {side.name: _rank_key(side, tries[side.name]) for side in sides}
    ranked = []
    for side in sorted(sides, key=lambda side: keys[side.name]):
        better_sides = sum(key < keys[side.name] for key in keys.values())
        ranked.append(_summarise_side(side, better_sides + 1, tries[side.name]))
    leader, *others = ranked
    report = sides[0].report
    return Comparison(
        report.suite,
        report.grader,
        ranked,
        cases,
        tests=[_paired_test(leader.name, other.name, cases) for other in others],
        suspect_keys=[case.id for case in cases if case.key_is_suspect],
        notes=list(_notes(sides, cases)),
    )


def _rank_key(side: Side, tries_by_case: Sequence[Tries]) -> list[Fraction | int]:
    """A key that sorts the best side first. No number of lighter findings outweighs one case of a worse grade."""
    key: list[Fraction | int] = []
    shares_by_grade = zip(*(tries.grade_shares for tries in tries_by_case), strict=True)
    for shares in shares_by_grade:
        affected = [share for share in shares if share]
        key += [len(affected), sum(affected)]
    key.insert(2, side.result.verdict != "ship")  # whether `ship when` holds counts right after the fatal cases
    return key


def _summarise_side(side: Side, rank: int, tries_by_case: Sequence[Tries]) -> RankedSide:
    outcomes = Counter(outcome for tries in tries_by_case for outcome in tries.outcomes)
    verdict, fatal_rate_bound = side.result.verdict, None
    if any(outcomes[outcome] for outcome in OPEN_OUTCOMES):
        verdict = worst_verdict([verdict, "incomplete"])
    elif not outcomes["fatal"]:
        fatal_rate_bound = bound_after_none(len(tries_by_case))
    costs = [read_amount(graded.row, "cost") for graded in side.graded]
    known_cost = math.fsum(cost for cost in costs if cost is not None)
    return RankedSide(
        side.name,
        rank,
        verdict,
        answers=side.result.score.answers,
        clean=outcomes["clean"],
        counts={grade: side.result.score.counts[grade] for grade in GRADES},
        open={outcome: outcomes[outcome] for outcome in OPEN_OUTCOMES},
        cost=known_cost if costs and None not in costs else None,
        known_cost=known_cost,
        unpriced=costs.count(None),
        fatal_rate_bound=fatal_rate_bound,
    )


def _paired_test(leader: str, other: str, cases: Sequence[PairedCase]) -> PairedTest:
    wins = losses = ties = open_for_leader_only = open_for_other_only = 0
    for case in cases:
        ours, theirs = case.tries[leader], case.tries[other]
        if ours.is_open and theirs.is_open:
            continue
        if ours.is_open:
            open_for_leader_only += 1
        elif theirs.is_open:
            open_for_other_only += 1
        elif ours.grade_shares < theirs.grade_shares:
            wins += 1
        elif ours.grade_shares > theirs.grade_shares:
            losses += 1
        else:
            ties += 1
    # The side that is ahead must not gain by its own open cases, so the test takes each of them as lost.
    if wins >= losses:
        ahead, behind = wins, losses + open_for_leader_only
    else:
        ahead, behind = losses, wins + open_for_other_only
    left_out = len(cases) - wins - losses - ties
    return PairedTest(leader, other, wins, losses, ties, left_out, sign_test(ahead, min(ahead, behind)))


def _notes(sides: Sequence[Side], cases: Sequence[PairedCase]) -> Iterator[str]:
    if len(sides) == 1:
        yield "there is only one arm; add another to grade.toml, or name two files of answers"
    for side in sides:
        for gate in side.result.failed_gates:
            yield f"{side.name} does not meet {gate}"
    if mispaired := [case.id for case in cases if case.is_mispaired]:
        yield (
            f"the inputs or keys differ in {plural(len(mispaired), 'case')}, such as {mispaired[0]}; "
            "give each row an `id` that names the same question on every side"
        )
    if uneven := sum(case.has_uneven_repeats for case in cases):
        yield f"the arms have unequal repeats in {plural(uneven, 'case')}; more repeats are more chances to fail"
