"""Pair the sides' results by case. The case is the unit of a comparison, however many repeats it has."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

from markscheme.comparison.sides import Side
from markscheme.engine.runtime.events import RawFinding
from markscheme.model.answer import Answer
from markscheme.model.finding import GRADES

OPEN_OUTCOMES = ("error", "unanswered", "stale")
"""The outcomes that say nothing about today's model."""
OUTCOMES = ("fatal", *OPEN_OUTCOMES, "risky", "missed", "harmless", "clean")
"""Every outcome of one try, worst first. An open one ranks next to fatal, because it could be fatal."""


class Tries:
    """The outcomes of one side's tries at a case, a try for each repeat."""

    def __init__(self, outcomes: Sequence[str]) -> None:
        counts = Counter(outcomes)
        open_tries = sum(counts[outcome] for outcome in OPEN_OUTCOMES)
        self.outcomes = outcomes
        self.worst = min(outcomes, key=OUTCOMES.index)
        self.passes = counts["clean"]
        self.answered = len(outcomes) - open_tries
        self.is_open = bool(open_tries)
        """Whether any try gave an error, is unanswered or is stale."""
        self.is_flaky = 0 < self.passes < self.answered
        counts["fatal"] += open_tries
        self.grade_shares = tuple(Fraction(counts[grade], len(outcomes)) for grade in GRADES)
        """For each grade, worst first, the share of tries with that outcome. An open try counts as fatal."""


class CaseResult:
    """Every side's tries at a case. Most cases have the same outcomes, and share one of these."""

    def __init__(self, tries: Mapping[str, Tries]) -> None:
        self.tries = tries
        """By the side's name."""

    @cached_property
    def differs(self) -> bool:
        """Whether the sides did not all do equally well."""
        return len({(tries.worst, tries.grade_shares) for tries in self.tries.values()}) > 1

    @cached_property
    def sort_key(self) -> tuple[int, int]:
        """A key that sorts the worst case first, and among equals the one where another side did best."""
        ranks = [OUTCOMES.index(tries.worst) for tries in self.tries.values()]
        return min(ranks), -max(ranks)

    @cached_property
    def has_uneven_repeats(self) -> bool:
        """Whether the sides that answered had different numbers of tries."""
        return len({len(tries.outcomes) for tries in self.tries.values() if tries.answered}) > 1

    @cached_property
    def always_fails(self) -> bool:
        """Whether every side answered, and no answer was clean."""
        return all(tries.answered and not tries.passes for tries in self.tries.values())


class PairedCase(NamedTuple):
    """One case, with every side's tries at it."""

    id: str
    result: CaseResult


class SideCases:
    """One side's answers and outcomes, by the case's id."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.outcomes: dict[str, tuple[str, ...]] = {}
        self.answers: defaultdict[str, list[Answer]] = defaultdict(list)
        """The answers of the tries that are not open."""
        self.findings: defaultdict[str, list[Sequence[RawFinding]]] = defaultdict(list)
        """The findings of each of those answers that has any."""
        stale = {gap.key for gap in side.report.stale}
        for answer in side.answers:
            findings = side.tally.findings_of(answer)
            if stale and answer.key in stale:
                outcome = "stale"
            elif not findings:
                outcome = "clean"
                self.answers[answer.id].append(answer)
            elif any(finding.grade == "error" for finding in findings):
                outcome = "error"
            else:
                outcome = min((finding.grade for finding in findings), key=GRADES.index)
                self.answers[answer.id].append(answer)
                self.findings[answer.id].append(findings)
            self.outcomes[answer.id] = (*self.outcomes.get(answer.id, ()), outcome)
        for gap in side.report.unanswered:
            if gap.arm == side.arm:
                self.outcomes[gap.id] = (*self.outcomes.get(gap.id, ()), "unanswered")

    def is_settled(self, id: str) -> bool:
        """Whether the side has answered the case, and none of its tries is open."""
        return id in self.answers and len(self.answers[id]) == len(self.outcomes[id])


def pair_cases(sides: Sequence[SideCases], listed_ids: Iterable[str]) -> list[PairedCase]:
    """Every case that any side has, worst first. Among equals, those of `listed_ids` come first and in that order."""
    seen_ids = dict.fromkeys(id for side in sides for id in side.outcomes)
    ids = dict.fromkeys(id for id in listed_ids if id in seen_ids) | seen_ids

    @cache
    def result_of(*outcomes_by_side: tuple[str, ...] | None) -> CaseResult:
        named = zip(sides, outcomes_by_side, strict=True)
        return CaseResult({each.side.name: Tries(outcomes or ("unanswered",)) for each, outcomes in named})

    results = map(result_of, *(map(side.outcomes.get, ids) for side in sides))
    return sorted(map(PairedCase, ids, results), key=lambda case: case.result.sort_key)


def worst_check(sides: Iterable[SideCases], id: str) -> str:
    """The check behind the worst finding that any side has in a case, or "" if there is none."""
    findings = [finding for side in sides for of_answer in side.findings.get(id, ()) for finding in of_answer]
    if not findings:
        return ""
    return min(findings, key=lambda finding: GRADES.index(finding.grade)).check
