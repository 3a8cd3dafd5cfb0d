"""Whether groups disagree item by item, even if neither scores higher on the whole.

Two sides that each favour their own statements have the same mean. The statistic adds up each
item's squared differences between groups, less what the voters' own scatter would give, so a group
that is only noisier adds nothing. It is set against a wild bootstrap that flips whole workers.
"""

import numpy as np
from scipy import sparse

from aggregation.groups.ballots import Ballots
from aggregation.votes import Floats

FLIPS = 999
# A larger study is tested on a fixed sample, of whole items and of the voters in a large cell.
MOST_AMOUNTS, MOST_IN_CELL = 100_000, 100

_FLIPS_AT_ONCE = 111
# So many flips that do as well as the votes settle the matter.
_ENOUGH = 100


def pattern_p_value(shared: Ballots, scores: Floats, leans: Floats) -> float | None:
    """`scores` is (n, labels) and `leans` (n, workers). None if no item can show a pattern."""
    sample = _sample(shared, MOST_AMOUNTS // len(scores))
    if not len(sample):
        return None
    contrasts = [
        _Contrasts(sample, score[sample.label] - lean[sample.worker])
        for score, lean in zip(scores, leans, strict=True)
    ]
    observed = sum(each.observed() for each in contrasts)
    random, as_large = np.random.default_rng(0), np.zeros(2)
    flips = 0
    while flips < FLIPS and as_large.max() < _ENOUGH:
        flips += _FLIPS_AT_ONCE
        coins = random.integers(2, size=(contrasts[0].workers, _FLIPS_AT_ONCE), dtype=bool)
        signs = coins.astype("f4") * 2 - 1
        flipped = np.sum([each.flipped(signs) for each in contrasts], axis=0)
        as_large += (flipped >= observed - 1e-4 * (1 + abs(observed))).sum(axis=1)
    return (1 + as_large.max()) / (1 + flips)


class _Contrasts:
    """One score's distances from the items' means, and the statistic that they give."""

    def __init__(self, sample: Ballots, scores: Floats) -> None:
        task, worker = (np.unique(x, return_inverse=True)[1] for x in (sample.task, sample.worker))
        voters, size = np.bincount(task), sample.cell_size
        residuals = scores - (np.bincount(task, scores) / voters)[task]
        self.workers, self.cell_task = worker.max() + 1, task[sample.cell_start]
        self.residuals = _rows(residuals, worker, size)
        self.ones = _rows(np.ones(len(worker)), worker, size)
        self.by_task = _rows(np.ones(len(size)), np.arange(len(size)), np.bincount(self.cell_task))

        own = (1 - size / voters[self.cell_task]) / (size - 1)
        self.of_cells = (own + 1 / voters[self.cell_task]).astype("f4")
        self.of_tasks = (1 / voters).astype("f4")
        # By item, the weighted sums of the residuals to the powers 0, 1 and 2.
        self.moments = [
            np.bincount(task, own[sample.cell] * residuals**power).astype("f4")
            for power in range(3)
        ]

    def observed(self) -> float:
        sums = self.residuals @ np.ones(self.workers, "f4")
        return float(self._statistic(sums, np.ones_like(self.of_tasks)))

    def flipped(self, signs: Floats) -> tuple[Floats, Floats]:
        """Return two replicates for each column of signs. The less favourable p-value counts.

        Taking away an item's mean shrinks its votes, which the first undoes. It also sets them
        against each other, which the second undoes by giving the item a mean from another flip.
        """
        sums = self.residuals @ signs
        regrown = self._statistic(sums, (1 - self.of_tasks) ** -2)
        shift = np.roll(self.by_task @ sums, 1, axis=1)
        shift *= (self.of_tasks / np.sqrt(1 - self.of_tasks))[:, None]
        sums += shift[self.cell_task] * (self.ones @ signs)
        added = 2 * self.moments[1] @ shift + self.moments[0] @ np.square(shift)
        return regrown, self._statistic(sums, np.ones_like(self.of_tasks)) - added

    def _statistic(self, sums: Floats, weights: Floats) -> Floats:
        """Add up the items' contrasts, each times its weight, given the sum of each cell."""
        cells = (self.of_cells * weights[self.cell_task]) @ np.square(sums)
        tasks = (self.of_tasks * weights) @ np.square(self.by_task @ sums)
        return cells - tasks - self.moments[2] @ weights


def _sample(shared: Ballots, most: int) -> Ballots:
    """Take the cells that have two votes and a rival, up to about `most` votes."""
    usable = shared.among_several(shared.cell_size > 1)
    sizes = shared.sum_by_task(usable * np.minimum(shared.cell_size, MOST_IN_CELL))
    if sizes.sum() > most:
        order = np.random.default_rng(0).permutation(shared.n_tasks)
        is_taken = np.zeros(shared.n_tasks, bool)
        is_taken[order[: np.searchsorted(sizes[order].cumsum(), most) + 1]] = True
        usable &= is_taken[shared.cell_task]
    sample = shared.only(usable[shared.cell])
    return sample.only(np.arange(len(sample)) - sample.cell_start[sample.cell] < MOST_IN_CELL)


def _rows(amounts: Floats, columns: np.ndarray, lengths: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((amounts.astype("f4"), columns, np.append(0, lengths.cumsum())))
