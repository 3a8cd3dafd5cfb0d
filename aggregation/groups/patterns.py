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
MOST_AMOUNTS, MOST_IN_CELL = 150_000, 100

_FLIPS_AT_ONCE = 111


def pattern_p_value(shared: Ballots, scores: Floats, leans: Floats) -> float | None:
    """`scores` is (n, labels) and `leans` (n, workers). None if no item can show a pattern."""
    sample = _sample(shared, MOST_AMOUNTS // len(scores))
    if not len(sample):
        return None
    task, worker = (np.unique(ids, return_inverse=True)[1] for ids in (sample.task, sample.worker))
    voters, size = np.bincount(task), sample.cell_size
    cell_task = task[sample.cell_start]
    own = (1 - size / voters[cell_task]) / (size - 1)
    of_cells, of_tasks = (own + 1 / voters[cell_task]).astype("f4"), (1 / voters).astype("f4")
    gather = _rows(np.ones(len(size)), np.arange(len(size)), np.bincount(cell_task))

    def statistic(amounts: Floats, signs: Floats) -> Floats:
        sums = _rows(amounts, worker, size) @ signs
        totals = gather @ sums
        scatter = own[sample.cell] @ amounts**2
        return of_cells @ np.square(sums, out=sums) - of_tasks @ np.square(totals) - scatter

    residuals = scores[:, sample.label] - leans[:, sample.worker]
    for each in residuals:
        each -= (np.bincount(task, each) / voters)[task]
    observed = sum(statistic(each, np.ones(worker.max() + 1)) for each in residuals)
    # Measured from the mean of the others, since a vote draws its item's mean toward itself.
    residuals *= (voters / (voters - 1))[task]
    random, as_large = np.random.default_rng(0), 0
    for _ in range(FLIPS // _FLIPS_AT_ONCE):
        coins = random.integers(2, size=(worker.max() + 1, _FLIPS_AT_ONCE), dtype=bool)
        signs = coins.astype("f4") * 2 - 1
        flipped = sum(statistic(each, signs) for each in residuals)
        as_large += np.count_nonzero(flipped >= observed - 1e-4 * (1 + abs(observed)))
    return (1 + as_large) / (1 + FLIPS)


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
