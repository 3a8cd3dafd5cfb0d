"""Confidence intervals for shares."""

from dataclasses import dataclass

import numpy as np

from aggregation.votes import Floats, Ints

Z = 1.645  # for a 90% interval, as a worker's traits have
# Of the intervals of figures that describe a whole campaign.
COVERAGE = 0.95


@dataclass(frozen=True)
class Interval:
    """A figure and its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} (95% interval {self.low:{spec}} to {self.high:{spec}})"


def wilson(share: Floats, count: Floats | Ints, z: float = Z) -> tuple[Floats, Floats]:
    """Return Wilson's score interval for a share of `count` trials."""
    centre = (share * count + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(count * share * (1 - share) + z**2 / 4) / (count + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def with_interval(name: str, value: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    return {name: value, f"{name}_low": low, f"{name}_high": high}
