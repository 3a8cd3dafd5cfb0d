"""How far a figure would move with other items and another crowd.

Votes on one item are alike, and so are one worker's votes, so both are units. The variance is the
two-way jackknife's: that between items, plus what one worker's votes share across items.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from aggregation.intervals import COVERAGE, Interval, wilson
from aggregation.votes import Floats, Ints


@dataclass(frozen=True)
class Spread:
    variance: float = 0.0
    # The degrees of freedom of that estimate.
    freedom: float = np.inf

    @classmethod
    def between(cls, effects: Floats, leverage: Floats) -> "Spread":
        """From what each unit adds to the figure, and its share of the evidence.

        A unit that holds all the evidence cannot be left out, and shows no spread.
        """
        counted = (leverage > 0) & (leverage < 1 - 1e-9)
        effects, leverage = effects[counted], leverage[counted]
        if len(effects) < 2:
            return cls()
        variance = (len(effects) - 1) * (effects / (1 - leverage)).var()
        # A few units with most of the evidence count as a few, however many others there are.
        units = leverage.sum() ** 2 / (leverage @ leverage)
        return cls(float(variance), max(float(units) - 1, 1))

    def with_workers(self, worker: Ints, effects: Floats, leverage: Floats) -> "Spread":
        """Add the workers' part to the items', from the same two things for each vote."""
        workers = Spread.between(
            *(np.bincount(worker, part).astype(float) for part in (effects, leverage))
        )
        # Each vote's own noise is in both parts, and must count once.
        variance = self.variance + max(workers.variance - float(effects @ effects), 0)
        doubt = sum(part.variance**2 / part.freedom for part in (self, workers))
        fewest = min(self.freedom, workers.freedom)
        return Spread(variance, max(variance**2 / doubt, fewest) if doubt > 0 else fewest)

    def around(self, share: float, *, fewest: float, most: float) -> Interval:
        """Return Wilson's interval for as many independent trials as the evidence is worth.

        That is `most` at most. A share of 0 or 1 shows no spread, and rests on `fewest`.
        """
        trials = fewest
        if 1e-12 < share < 1 - 1e-12:
            trials = 1 / max(self.variance / (share * (1 - share)), 1 / most)
        quantile = special.stdtrit(self.freedom, (1 + COVERAGE) / 2)
        low, high = wilson(np.array(share), np.array(trials), quantile)
        return Interval(float(share), float(low), float(high))


def share_of_items(share: float, items: int) -> Interval:
    """Return the interval of a share of items, which are independent."""
    return Spread().around(share, fewest=items, most=items)
