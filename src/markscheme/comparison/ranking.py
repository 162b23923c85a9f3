"""Rank the sides of a comparison by their worst findings, and test how far the ranking can be trusted."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from markscheme.comparison.cases import OPEN_OUTCOMES, CaseResult, PairedCase, SideCases, pair_cases, worst_check
from markscheme.comparison.keys import is_mispaired, key_is_suspect
from markscheme.comparison.moves import Moves, find_moves
from markscheme.comparison.sides import Lineup, Side
from markscheme.comparison.statistics import bound_after_none, sign_test
from markscheme.diagnostics import plural
from markscheme.model.finding import GRADES
from markscheme.model.report import worst_verdict
from markscheme.report.answer_view import read_amount
from markscheme.suite.loaded import LoadedSuite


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
    moves: Sequence[Moves]
    suspect_keys: Sequence[str]
    """The ids of the cases whose answer key may be wrong."""
    notes: Sequence[str]
    past_sides: Sequence[str]
    """The names of the sides that come from an earlier revision."""
    worst_check: Callable[[str], str]
    """Gives the check behind a case's worst finding, from the case's id."""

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
        return [case.id for case in self.cases if case.result.tries[side.name].is_flaky]


def compare(suite: LoadedSuite, lineup: Lineup, reveal: bool = False) -> Comparison:
    """Rank graded sides, and find what moved between them."""
    sides = lineup.sides
    by_name = {side.name: SideCases(side) for side in sides}
    side_cases = list(by_name.values())
    cases = pair_cases(side_cases, suite.cases or ())
    results = Counter(case.result for case in cases)
    keys = {side.name: _rank_key(side, results) for side in sides}
    ranked = []
    for side in sorted(sides, key=lambda side: keys[side.name]):
        better_sides = sum(key < keys[side.name] for key in keys.values())
        ranked.append(_summarise_side(side, better_sides + 1, results))
    leader, *others = ranked
    pairs = lineup.pairs or [(leader.name, other.name) for other in others]
    mispaired = []
    if suite.cases is None:
        mispaired = [case.id for case in cases if is_mispaired(side_cases, case.id)]
    return Comparison(
        suite.label,
        suite.grader,
        ranked,
        cases,
        tests=[_paired_test(leader.name, other.name, results) for other in others],
        moves=[find_moves(suite.program, by_name[before], by_name[after]) for before, after in pairs],
        suspect_keys=[case.id for case in cases if key_is_suspect(suite.program, side_cases, case, reveal)],
        notes=[*lineup.notes, *_notes(sides, results, mispaired)],
        past_sides=lineup.past_sides,
        worst_check=partial(worst_check, side_cases),
    )


def _rank_key(side: Side, results: Counter[CaseResult]) -> list[Fraction | int]:
    """A key that sorts the best side first. No number of lighter findings outweighs one case of a worse grade."""
    key: list[Fraction | int] = []
    for rank in range(len(GRADES)):
        shares = [(result.tries[side.name].grade_shares[rank], cases) for result, cases in results.items()]
        key += [sum(cases for share, cases in shares if share), sum(share * cases for share, cases in shares)]
    key.insert(2, side.result.verdict != "ship")  # whether `ship when` holds counts right after the fatal cases
    return key


def _summarise_side(side: Side, rank: int, results: Counter[CaseResult]) -> RankedSide:
    outcomes: Counter[str] = Counter()
    for result, cases in results.items():
        for outcome in result.tries[side.name].outcomes:
            outcomes[outcome] += cases
    verdict, fatal_rate_bound = side.result.verdict, None
    if any(outcomes[outcome] for outcome in OPEN_OUTCOMES):
        verdict = worst_verdict([verdict, "incomplete"])
    elif not outcomes["fatal"]:
        fatal_rate_bound = bound_after_none(results.total())
    costs = [read_amount(answer.row, "cost") for answer in side.answers]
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


def _paired_test(leader: str, other: str, results: Counter[CaseResult]) -> PairedTest:
    wins = losses = ties = open_for_leader_only = open_for_other_only = 0
    for result, cases in results.items():
        ours, theirs = result.tries[leader], result.tries[other]
        if ours.is_open and theirs.is_open:
            continue
        if ours.is_open:
            open_for_leader_only += cases
        elif theirs.is_open:
            open_for_other_only += cases
        elif ours.grade_shares < theirs.grade_shares:
            wins += cases
        elif ours.grade_shares > theirs.grade_shares:
            losses += cases
        else:
            ties += cases
    # The side that is ahead must not gain by its own open cases, so the test takes each of them as lost.
    if wins >= losses:
        ahead, behind = wins, losses + open_for_leader_only
    else:
        ahead, behind = losses, wins + open_for_other_only
    left_out = results.total() - wins - losses - ties
    return PairedTest(leader, other, wins, losses, ties, left_out, sign_test(ahead, min(ahead, behind)))


def _notes(sides: Sequence[Side], results: Counter[CaseResult], mispaired: Sequence[str]) -> Iterator[str]:
    if len(sides) == 1:
        yield "there is only one arm; add another to grade.toml, or name two files of answers"
    for side in sides:
        for gate in side.result.failed_gates:
            yield f"{side.name} does not meet {gate}"
    if mispaired:
        yield (
            f"the inputs or keys differ in {plural(len(mispaired), 'case')}, such as {mispaired[0]}; "
            "give each row an `id` that names the same question on every side"
        )
    if uneven := sum(cases for result, cases in results.items() if result.has_uneven_repeats):
        yield f"the arms have unequal repeats in {plural(uneven, 'case')}; more repeats are more chances to fail"
