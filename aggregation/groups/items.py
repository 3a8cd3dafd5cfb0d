"""The items that divide the groups: Fisher's exact test on each, and Holm's correction over all.

Only cells that may be shown are tested, since a p-value would betray a hidden one.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from aggregation.groups.ballots import Ballots
from aggregation.groups.disclosure import Disclosure
from aggregation.votes import Floats, Ints


@dataclass(frozen=True)
class Divides:
    """The items with two shown cells, the best evidence first."""

    task: Ints
    gap: Floats  # between the two groups that are furthest apart
    p_value: Floats  # corrected for `searched` items
    searched: int


def divides(ballots: Ballots, shown: Disclosure, splits: Ints, scores: Floats) -> Divides:
    """Set each cell against the others of its item, on each of the `splits` (n, labels)."""
    large = ballots.sum_by_task(shown.is_large)
    searched = int((large > 1).sum())
    cells = np.flatnonzero(ballots.among_several(shown.is_shown))
    if not len(cells):
        return Divides(cells, np.zeros(0), np.zeros(0), searched)
    is_first = np.diff(ballots.cell_task[cells], prepend=-1) > 0
    starts, item = np.flatnonzero(is_first), is_first.cumsum() - 1
    task, counts = ballots.cell_task[cells][starts], shown.counts[cells]
    voters, hits = counts.sum(axis=1, keepdims=True), counts @ splits.T
    all_voters, all_hits = (np.add.reduceat(each, starts)[item] for each in (voters, hits))

    smallest = np.minimum.reduceat(fisher(hits, voters, all_hits, all_voters).min(axis=1), starts)
    # With two cells, the second test repeats the first.
    p_values = smallest * len(splits) * np.where(large[task] > 2, large[task], 1)
    means = counts @ scores.T / voters
    gap = (np.maximum.reduceat(means, starts) - np.minimum.reduceat(means, starts)).max(axis=1)
    order = np.lexsort((-gap.round(9), np.log(p_values + 1e-300).round(9)))
    holm = np.maximum.accumulate(p_values[order] * (searched - np.arange(len(order))))
    return Divides(task[order], gap[order], np.minimum(holm, 1), searched)


def fisher(hits: Ints, drawn: Ints, all_hits: Ints, total: Ints) -> Floats:
    """Return twice the hypergeometric tail. scipy's takes seconds for a million tables."""
    tables = [each.ravel() for each in np.broadcast_arrays(hits, drawn, all_hits, total)]
    kind = np.zeros(hits.size, np.int64)
    for column in tables:
        kind = pd.factorize(kind * (total.max() + 1) + column)[0]
    example = np.zeros(kind.max() + 1, np.int64)
    example[kind] = np.arange(len(kind))
    x, n, k, size = (column[example].astype(float) for column in tables)
    # Mirrored where need be, so that the tail runs upward and its terms shrink.
    is_low = x * size < n * k
    x, k = np.where(is_low, n - x, x), np.where(is_low, size - k, k)
    term = np.exp(_log_choose(k, x) + _log_choose(size - k, n - x) - _log_choose(size, n))
    tail = term.copy()
    while (term > 1e-12 * tail).any():
        term *= (k - x) * (n - x) / ((x + 1) * (size - k - n + x + 1))
        tail += term
        x += 1
    return np.minimum(2 * tail, 1)[kind].reshape(hits.shape)


def _log_choose(n: Floats, k: Floats) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
