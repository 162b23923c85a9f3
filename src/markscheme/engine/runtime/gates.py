"""The function `rate`, which a `ship when` calls."""

from __future__ import annotations

from collections.abc import Callable, Collection

from markscheme.diagnostics import did_you_mean, plural
from markscheme.engine.functions.registry import GraderError, format_value
from markscheme.model.rates import Rate

FindRate = Callable[[str, str | None], Rate]
"""Gives the rate of a check, by its name, in one group of an arm's cases or in all of them."""


class NoRate(Exception):
    """Raised for the rate of a check that applied to nothing, which fails the gate."""


class RateReader:
    """`rate` for one gate and one arm. It notes each rate that it gives, to say why the gate failed."""

    def __init__(self, checks: Collection[str], groups: Collection[str], find_rate: FindRate) -> None:
        self._checks = checks
        self._groups = groups
        self._find_rate = find_rate
        self.seen: list[str] = []

    def __call__(self, check: str, group: str | None) -> float:
        """Return the share of answers that passed a check, or raise NoRate."""
        if check not in self._checks:
            hint = did_you_mean(check, self._checks, "name a check or rule that is in force")
            raise GraderError(f"there is no check {format_value(check)}; {hint}")
        rate = self._find_rate(check, group)
        where = ""
        if group is not None:
            where = f' in the group "{group}"'
        if rate.share is not None:
            self.seen.append(f'"{check}" passed {rate.passed:,} of {plural(rate.applied, "answer")}{where}')
            return rate.share
        reason = f'"{check}" applied to no answer{where}, so it has no rate'
        if group is not None and group not in self._groups:
            reason += f"; {did_you_mean(group, self._groups, 'no answered case has that `group`')}"
        self.seen.append(reason)
        raise NoRate
