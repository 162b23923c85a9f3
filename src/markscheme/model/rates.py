"""How often a check passes, and how sure that figure is."""

from __future__ import annotations

import math
from typing import NamedTuple

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations


class Rate(NamedTuple):
    """The answers of one arm that a check applied to, and those of them that passed."""

    applied: int
    passed: int
    interval: tuple[float, float] | None = None
    """The 95% interval of the share that pass, with the case as the unit. None if the check applied to nothing."""

    @property
    def failed(self) -> int:
        """How many answers the check applied to and did not pass."""
        return self.applied - self.passed

    @property
    def share(self) -> float | None:
        """The share that passed, from 0 to 1, or None if the check applied to nothing."""
        if not self.applied:
            return None
        return self.passed / self.applied


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """The 95% Wilson score interval of a share that was seen in `size` independent trials."""
    weight = _Z * _Z / size
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    low, high = centre - margin, centre + margin
    # At the ends the formula is exact, and rounding is not.
    if share == 0:
        low = 0.0
    if share == 1:
        high = 1.0
    return low, high
