"""Two scores of the same items, and whether their means differ by more than chance."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from aggregation.inference.units import share_of_items
from aggregation.intervals import COVERAGE, Interval
from aggregation.votes import Floats

LEVEL = round(1 - COVERAGE, 9)
# With more items that differ, the normal approximation is as good as the exact test.
MOST_FOR_EXACT_TEST = 1000
# The exact test counts in these parts of a point, which hold ties of two, three or four labels.
PARTS = 12


@dataclass(frozen=True)
class Paired:
    """The item is the unit. `difference` is after minus before."""

    before: Interval
    after: Interval
    difference: Interval
    p_value: float
    is_real: bool  # p < 0.05
    items: int
    # Items that scored higher after, and lower.
    gained: int
    lost: int

    @classmethod
    def of(cls, before: Floats, after: Floats, tests: int = 1) -> "Paired":
        """Compare scores from 0 to 1. `tests` corrects for so many comparisons, by Bonferroni."""
        items, changes = len(before), np.subtract(after, before, dtype=float)
        changes = changes[np.abs(changes) > 1e-9]
        p_value = min(_p_value(changes) * tests, 1.0)
        # Bonett and Price's interval, which adds one item that went each way.
        step = np.abs(changes).max() if len(changes) else 1
        centre = changes.sum() / (items + 2)
        variance = ((changes @ changes + 2 * step**2) / (items + 2) - centre**2) / (items + 2)
        half = special.ndtri(1 - LEVEL / tests / 2) * np.sqrt(variance)
        mean = float(changes.sum() / items)
        # The exact test is the stricter of the two, and the interval must not contradict it.
        held = [centre - half, centre + half, mean, *[0] * (p_value >= LEVEL)]
        return cls(
            before=share_of_items(float(before.mean()), items),
            after=share_of_items(float(after.mean()), items),
            difference=Interval(mean, float(max(min(held), -1)), float(min(max(held), 1))),
            p_value=p_value,
            is_real=p_value < LEVEL,
            items=items,
            gained=int((changes > 0).sum()),
            lost=int((changes < 0).sum()),
        )

    def __str__(self) -> str:
        change = self.difference
        p_value = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        return (
            f"{100 * change.value:+z.1f} points (95% interval {100 * change.low:+z.1f} to "
            f"{100 * change.high:+z.1f}, {p_value})"
        )


def _p_value(changes: Floats) -> float:
    """The chance of so large a total if each change were as likely to go the other way.

    With whole points this is McNemar's exact test.
    """
    if len(changes) > MOST_FOR_EXACT_TEST:
        beyond = max(abs(changes.sum()) - np.abs(changes).max(), 0)
        return float(2 * special.ndtr(-beyond / np.sqrt(changes @ changes)))
    sizes = np.rint(np.abs(changes) * PARTS).clip(1).astype(int)
    sizes //= np.gcd.reduce(sizes) or 1
    smaller = min(sizes[changes > 0].sum(), sizes[changes < 0].sum())
    if (sizes == 1).all():
        return float(min(2 * special.bdtr(smaller, len(sizes), 0.5), 1))
    chances = np.append(1.0, np.zeros(smaller))
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return float(min(2 * chances.sum(), 1))
