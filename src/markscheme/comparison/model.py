"""The comparison that every format renders: a ranking by irreversibility, and how far it can be trusted."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from markscheme.comparison.cases import OPEN, Case, Cell, cases_of
from markscheme.comparison.sides import Side
from markscheme.comparison.statistics import bound_after_none, sign_test
from markscheme.diagnostics import plural
from markscheme.model.finding import GRADES
from markscheme.model.report import EXIT_CODES, worst_verdict
from markscheme.report.answer_view import amount


class RankedSide(NamedTuple):
    name: str
    rank: int
    """From 1. Sides that did equally well share one."""
    verdict: str
    answers: int
    clean: int
    counts: Mapping[str, int]
    """Findings by grade."""
    open: Mapping[str, int]
    """Tries that erred, are unanswered or are stale."""
    cost: float | None
    """None unless every answer says what it cost."""
    known_cost: float
    unpriced: int
    fatal_rate_bound: float | None
    """Only when no case is fatal or open."""


class PairedTest(NamedTuple):
    leader: str
    other: str
    wins: int
    losses: int
    ties: int
    left_out: int
    """Cases that are open on either side."""
    p: float


class Comparison(NamedTuple):
    suite: str
    grader: str
    standings: Sequence[RankedSide]
    """Best first."""
    cases: Sequence[Case]
    """Worst first."""
    tests: Sequence[PairedTest]
    suspects: Sequence[str]
    notes: Sequence[str]

    @property
    def status(self) -> str:
        if any(standing.verdict == "error" for standing in self.standings):
            return "error"
        return "incomplete" if any(any(standing.open.values()) for standing in self.standings) else "complete"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.status, 0)


def compare(sides: Sequence[Side], listed: Iterable[str] = ()) -> Comparison:
    cases = sorted(cases_of(sides, listed), key=lambda case: case.gravity)
    cells = {side.name: [case.cells[side.name] for case in cases] for side in sides}
    keys = {side.name: _rank_key(side, cells[side.name]) for side in sides}
    standings = [
        _standing(side, 1 + sum(key < keys[side.name] for key in keys.values()), cells[side.name])
        for side in sorted(sides, key=lambda side: keys[side.name])
    ]
    leader, *others = (standing.name for standing in standings)
    tests = [_paired_test(leader, other, cases) for other in others]
    suspects = [case.id for case in cases if case.key_is_suspect]
    report = sides[0].report
    return Comparison(report.suite, report.grader, standings, cases, tests, suspects, list(_notes(sides, cases)))


def _rank_key(side: Side, cells: Sequence[Cell]) -> list[Fraction | int]:
    """Lower is better. No amount of a lighter grade outweighs one case of a graver one."""
    key: list[Fraction | int] = []
    for shares in zip(*(cell.harm for cell in cells), strict=True):
        key += [sum(map(bool, shares)), sum(filter(None, shares))]
    key.insert(2, side.result.verdict != "ship")  # after the fatal cases, whether `ship when` holds
    return key


def _standing(side: Side, rank: int, cells: Sequence[Cell]) -> RankedSide:
    tries = Counter(outcome for cell in cells for outcome in cell.outcomes)
    is_open = any(tries[outcome] for outcome in OPEN)
    costs = [amount(graded.row, "cost") for graded in side.graded]
    known = math.fsum(cost for cost in costs if cost is not None)
    return RankedSide(
        side.name,
        rank,
        worst_verdict([side.result.verdict, "incomplete" if is_open else "ship"]),
        side.result.score.answers,
        tries["clean"],
        {grade: side.result.score.counts[grade] for grade in GRADES},
        {outcome: tries[outcome] for outcome in OPEN},
        cost=known if costs and None not in costs else None,
        known_cost=known,
        unpriced=costs.count(None),
        fatal_rate_bound=None if is_open or tries["fatal"] else bound_after_none(len(cells)),
    )


def _paired_test(leader: str, other: str, cases: Sequence[Case]) -> PairedTest:
    pairs = [(case.cells[leader], case.cells[other]) for case in cases]
    settled = [(ours.harm, theirs.harm) for ours, theirs in pairs if not (ours.is_open or theirs.is_open)]
    wins, losses = sum(ours < theirs for ours, theirs in settled), sum(ours > theirs for ours, theirs in settled)
    # The side that is ahead must not gain by its own gaps, so `p` takes each of them as lost.
    dodged = sum(a.is_open and not b.is_open for a, b in (pair if wins >= losses else pair[::-1] for pair in pairs))
    behind, ahead = sorted((wins, losses))
    p = sign_test(ahead, min(ahead, behind + dodged))
    return PairedTest(leader, other, wins, losses, len(settled) - wins - losses, len(pairs) - len(settled), p)


def _notes(sides: Sequence[Side], cases: Sequence[Case]) -> Iterator[str]:
    if len(sides) == 1:
        yield "there is only one arm; add another to grade.toml, or name two files of answers"
    for side in sides:
        yield from (f"{side.name} does not meet {gate}" for gate in side.result.failed_gates)
    if mispaired := [case.id for case in cases if case.is_mispaired]:
        yield (
            f"the inputs or keys differ in {plural(len(mispaired), 'case')}, such as {mispaired[0]}; "
            "give each row an `id` that names the same question on every side"
        )
    if uneven := sum(len({len(cell.outcomes) for cell in case.cells.values() if cell.answers}) > 1 for case in cases):
        yield f"the arms have unequal repeats in {plural(uneven, 'case')}; more repeats are more chances to fail"
