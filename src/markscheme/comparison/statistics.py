"""Exact statistics for small numbers of cases."""

import math

CONFIDENCE = 0.95
SIGNIFICANCE_LEVEL = 0.05


def sign_test(wins: int, losses: int) -> float:
    """The chance of a split at least this uneven, either way, between two arms that are equally good.

    This is the exact form of McNemar's test. Ties say nothing, and are left out.
    """
    pairs = wins + losses
    ways = tail = 1
    for heads in range(min(wins, losses)):
        ways = ways * (pairs - heads) // (heads + 1)
        tail += ways
    return min(1.0, 2 * tail / (1 << pairs))


def bound_after_none(cases: int) -> float:
    """The highest rate that is still plausible after no event in this many cases (one-sided Clopper-Pearson)."""
    return -math.expm1(math.log(1 - CONFIDENCE) / cases)
