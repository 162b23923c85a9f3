"""Count what each check made of each answer, for the rates, their intervals and pass^k."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from markscheme.model.json_text import dumps, loads
from markscheme.model.rates import Rate, wilson_interval
from markscheme.store.join import Columns

MAX_LOGGED_ANSWERS = 100_000
"""Past this many answers with no repeat among them, a tally stops noting their cases, so that memory stays flat."""
_MAX_UNSPLIT = 1000

Outcome = int
"""What the checks made of one answer, as bits, since the hot loop makes one for each answer.

From the lowest, there is a bit for each check that applied, a bit for each that failed, and one if it is not clean.
"""
Cases = Counter[tuple[Outcome, ...]]
"""How many of an arm's cases have each set of outcomes among their answers."""


class _LoggedBatch(NamedTuple):
    """The case and outcome of each answer in a batch."""

    ids: str
    """A JSON list, which takes a fraction of the memory of its strings."""
    arms: Sequence[str]
    outcomes: Sequence[Outcome]


class RateTally:
    """How often each check applied and failed, by arm and group, and which answers are repeats of one case."""

    def __init__(self, checks: int, log_all: bool) -> None:
        self.checks = checks
        self.failure_bits = [(1 << number) | (1 << (checks + number)) for number in range(checks)]
        """For each check, by its number, the bits that say that it applied and failed."""
        self.flawed_bit = 1 << (2 * checks)
        self.log_all = log_all
        self._set_bits: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        """By arm and group, how many answers have each bit of an outcome."""
        self._unsplit: Counter[tuple[str, str, Outcome]] = Counter()
        """The answers that are not yet in `_set_bits`. Splitting an outcome is slow, and the same few keep coming."""
        self.has_repeats = False
        self.answers = 0
        self.log: list[_LoggedBatch] | None = []
        """None once there have been too many answers, and no repeats."""

    def count(self, arm: str, group: str, outcome: Outcome, answers: int) -> None:
        """Add some answers that have the same outcome."""
        self._unsplit[arm, group, outcome] += answers
        if len(self._unsplit) > _MAX_UNSPLIT:
            self._split_outcomes()

    def note_cases(self, answers: Columns, outcomes: Sequence[Outcome]) -> None:
        """Note which case each answer of a batch belongs to."""
        self.has_repeats = self.has_repeats or any(answers.repeats)
        self.answers += len(outcomes)
        self._drop_needless_log()
        # A row that is its own case and has no id is named by its number, which another file may use too.
        is_unnamed = answers.rows[0] is answers.cases[0] and "id" not in answers.rows[0]
        if self.log is not None and not is_unnamed:
            self.log.append(_LoggedBatch(dumps(answers.ids), answers.arms, outcomes))

    def merge(self, later: RateTally) -> None:
        """Add the tally of the answers that follow these."""
        later._split_outcomes()
        for key, counts in later._set_bits.items():
            self._set_bits[key].update(counts)
        self.has_repeats = self.has_repeats or later.has_repeats
        self.answers += later.answers
        if self.log is None or later.log is None:
            self.log = None
        else:
            self.log += later.log
        self._drop_needless_log()

    def counts(self, number: int, arm: str, group: str | None = None) -> Rate:
        """A check's rate in one arm, or in one of its groups, without an interval."""
        self._split_outcomes()
        applied = failed = 0
        for (its_arm, its_group), counts in self._set_bits.items():
            if its_arm == arm and group in (None, its_group):
                applied += counts[1 << number]
                failed += counts[1 << (self.checks + number)]
        return Rate(applied, applied - failed)

    def cases_by_arm(self) -> dict[str, Cases]:
        """The cases of each arm that has repeats."""
        if not (self.has_repeats or self._has_duplicates()):
            return {}
        answers: defaultdict[str, defaultdict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
        for batch in self.log or ():
            for id, arm, outcome in zip(loads(batch.ids), batch.arms, batch.outcomes, strict=True):
                answers[arm][id].append(outcome)
        return {
            arm: Counter(tuple(sorted(outcomes)) for outcomes in by_case.values())
            for arm, by_case in answers.items()
            if max(map(len, by_case.values())) > 1
        }

    def rate(self, number: int, arm: str, cases: Cases | None) -> Rate:
        """A check's rate in one arm, with its interval. `cases` is the arm's entry in `cases_by_arm`."""
        rate = self.counts(number, arm)
        if rate.share is None:
            return rate
        size: float = rate.applied
        if cases:
            # Kish's effective size. It is the number of cases when all have as many answers, and else a little less.
            pairs = sum(times * math.perm(_count_with(1 << number, outcomes), 2) for outcomes, times in cases.items())
            size = rate.applied**2 / (rate.applied + pairs)
        return rate._replace(interval=wilson_interval(rate.share, size))

    def pass_k(self, cases: Cases | None) -> list[float]:
        """For k from 1 to the fewest repeats, the chance that k answers to a case are all clean."""
        if not cases:
            return []
        by_size: Counter[tuple[int, int]] = Counter()
        for outcomes, times in cases.items():
            by_size[len(outcomes), len(outcomes) - _count_with(self.flawed_bit, outcomes)] += times
        chances = []
        # C(clean, k) / C(repeats, k), built up a factor at a time.
        all_clean = dict.fromkeys(by_size, 1.0)
        for drawn in range(min(repeats for repeats, _ in by_size)):
            for repeats, clean in by_size:
                all_clean[repeats, clean] *= max(clean - drawn, 0) / (repeats - drawn)
            chances.append(math.fsum(all_clean[key] * times for key, times in by_size.items()) / cases.total())
        return chances

    def _split_outcomes(self) -> None:
        for (arm, group, outcome), answers in self._unsplit.items():
            counts = self._set_bits[arm, group]
            for bit in _each_bit(outcome):
                counts[bit] += answers
        self._unsplit.clear()

    def _has_duplicates(self) -> bool:
        """Whether an arm answered a case twice. This is much quicker than grouping the answers."""
        seen: defaultdict[str, set[str]] = defaultdict(set)
        for batch in self.log or ():
            ids = loads(batch.ids)
            arms = set(batch.arms)
            if len(arms) == 1:
                seen[batch.arms[0]].update(ids)
                continue
            for arm in arms:
                seen[arm].update(compress(ids, map(arm.__eq__, batch.arms)))
        return sum(map(len, seen.values())) < sum(len(batch.arms) for batch in self.log or ())

    def _drop_needless_log(self) -> None:
        if self.log is None or self.answers <= MAX_LOGGED_ANSWERS or self.has_repeats or self.log_all:
            return
        self.has_repeats = self._has_duplicates()
        if not self.has_repeats:
            self.log = None


def _each_bit(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest
        bits ^= lowest


def _count_with(bit: int, outcomes: Iterable[Outcome]) -> int:
    return sum(1 for outcome in outcomes if outcome & bit)
