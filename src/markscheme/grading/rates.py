"""Count what each check made of each answer, for the rates, their intervals and pass^k."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markscheme.model.json_text import dumps, loads
from markscheme.model.rates import Rate, wilson_interval
from markscheme.store.join import Columns

MAX_LOGGED_ANSWERS = 200_000
"""Past this many answers with no repeat among them, a tally stops noting their cases, so that memory stays flat."""

Outcome = int
"""What the checks made of one answer, as bits, since the hot loop makes one for each answer. See `OutcomeBits`."""


class OutcomeBits(NamedTuple):
    """The layout of an `Outcome`: a bit for each check that applied, one for each that failed, and one more."""

    checks: int

    def applied(self, number: int) -> int:
        """The bit that is set if a check applied."""
        return 1 << number

    def failed(self, number: int) -> int:
        """The bit that is set if a check applied and did not pass."""
        return 1 << (self.checks + number)

    @property
    def flawed(self) -> int:
        """The bit that is set if the answer is not clean."""
        return 1 << (2 * self.checks)


class _LoggedBatch(NamedTuple):
    """The case and outcome of each answer in a batch."""

    ids: str
    """A JSON list, which takes a fraction of the memory of its strings."""
    arms: Sequence[str]
    outcomes: Sequence[Outcome]


class RateTally:
    """How often each check applied and failed, by arm and group, and which answers are repeats of one case."""

    def __init__(self, checks: int, log_all: bool) -> None:
        self.bits = OutcomeBits(checks)
        self.log_all = log_all
        self.set_bits: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        """By arm and group, how many answers have each bit of an outcome."""
        self.has_repeats = False
        self.answers = 0
        self.log: list[_LoggedBatch] | None = []
        """None once there have been too many answers, and no repeats."""

    def count(self, arm: str, group: str, outcome: Outcome, answers: int) -> None:
        """Add some answers that have the same outcome."""
        counts = self.set_bits[arm, group]
        for bit in _each_bit(outcome):
            counts[bit] += answers

    def note_cases(self, answers: Columns, outcomes: Sequence[Outcome]) -> None:
        """Note which case each answer of a batch belongs to."""
        self.has_repeats = self.has_repeats or any(answers.repeats)
        self.answers += len(outcomes)
        self._drop_needless_log()
        if self.log is not None:
            self.log.append(_LoggedBatch(dumps(answers.ids), answers.arms, outcomes))

    def merge(self, later: RateTally) -> None:
        """Add the tally of the answers that follow these."""
        for key, counts in later.set_bits.items():
            self.set_bits[key].update(counts)
        self.has_repeats = self.has_repeats or later.has_repeats
        self.answers += later.answers
        if self.log is None or later.log is None:
            self.log = None
        else:
            self.log += later.log
        self._drop_needless_log()

    def counts(self, number: int, arm: str, group: str | None = None) -> Rate:
        """A check's rate in one arm, or in one of its groups, without an interval."""
        applied = failed = 0
        for (its_arm, its_group), counts in self.set_bits.items():
            if its_arm == arm and group in (None, its_group):
                applied += counts[self.bits.applied(number)]
                failed += counts[self.bits.failed(number)]
        return Rate(applied, applied - failed)

    def cases_by_arm(self) -> dict[str, Counter[tuple[Outcome, ...]]]:
        """For each arm that has repeats, how many of its cases have each set of outcomes."""
        answers: defaultdict[str, defaultdict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
        for batch in self.log or ():
            for id, arm, outcome in zip(loads(batch.ids), batch.arms, batch.outcomes, strict=True):
                answers[arm][id].append(outcome)
        return {
            arm: Counter(tuple(sorted(outcomes)) for outcomes in by_case.values())
            for arm, by_case in answers.items()
            if max(map(len, by_case.values())) > 1
        }

    def rate(self, number: int, arm: str, cases: Counter[tuple[Outcome, ...]] | None) -> Rate:
        """A check's rate in one arm, with its interval. `cases` is the arm's entry in `cases_by_arm`."""
        rate = self.counts(number, arm)
        if rate.share is None:
            return rate
        size: float = rate.applied
        if cases:
            # Kish's effective size. It is the number of cases when all have as many answers, and else a little less.
            bit = self.bits.applied(number)
            squares = sum(times * _count_with(bit, outcomes) ** 2 for outcomes, times in cases.items())
            size = rate.applied**2 / squares
        return rate._replace(interval=wilson_interval(rate.share, size))

    def pass_k(self, cases: Counter[tuple[Outcome, ...]] | None) -> list[float]:
        """For k from 1 to the fewest repeats, the chance that k answers to a case are all clean."""
        if not cases:
            return []
        by_size: Counter[tuple[int, int]] = Counter()
        for outcomes, times in cases.items():
            by_size[len(outcomes), len(outcomes) - _count_with(self.bits.flawed, outcomes)] += times
        chances = []
        # C(clean, k) / C(repeats, k), built up a factor at a time.
        all_clean = dict.fromkeys(by_size, 1.0)
        for drawn in range(min(repeats for repeats, _ in by_size)):
            for repeats, clean in by_size:
                all_clean[repeats, clean] *= max(clean - drawn, 0) / (repeats - drawn)
            chances.append(math.fsum(all_clean[key] * times for key, times in by_size.items()) / cases.total())
        return chances

    def _drop_needless_log(self) -> None:
        if self.answers > MAX_LOGGED_ANSWERS and not (self.has_repeats or self.log_all):
            self.log = None


def _each_bit(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest
        bits ^= lowest


def _count_with(bit: int, outcomes: Iterable[Outcome]) -> int:
    return sum(1 for outcome in outcomes if outcome & bit)
