"""Leads that a fitted model has no grounds for."""

import numpy as np
from numpy.typing import NDArray

from aggregation.votes import Floats, Ints, Votes

# Sums of these stay exact in a float64 for millions of votes a worker.
KEY_LIMIT = 2**30
# A fit stops short of its limit, so a smaller lead may be no more than where it stopped.
SMALLEST_LEAD = 1e-3


def level_ties(
    votes: Votes, probas: Floats, hinted: NDArray[np.bool_] | bool = False
) -> NDArray[np.bool_]:
    """Give tied labels equal probabilities, in place. Return which, as (tasks, labels).

    Where something besides the votes `hinted` at a label, that may break a dead heat.
    """
    dead_heats = _dead_heats(votes)
    dead_heats[hinted] = False
    return _level(probas, dead_heats) | _level(probas, _too_close(probas))


def _level(probas: Floats, tied: NDArray[np.bool_]) -> NDArray[np.bool_]:
    rows = np.flatnonzero(tied.any(axis=1))
    means = probas[rows].mean(axis=1, where=tied[rows], keepdims=True)
    probas[rows] = np.where(tied[rows], means, probas[rows])
    return tied


def _too_close(probas: Floats) -> NDArray[np.bool_]:
    leading = probas > probas.max(axis=1, keepdims=True, initial=0) - SMALLEST_LEAD
    return leading & (leading.sum(axis=1, keepdims=True) > 1)


def _dead_heats(votes: Votes) -> NDArray[np.bool_]:
    """Find the labels of an item that are backed by workers with the same records.

    A model would settle such an item by the labels' overall shares, or by rounding error.
    """
    counts = votes.task_counts
    backed = counts > 0
    split = _is_level(counts, backed) & (votes.gold < 0)
    if not split.any():
        return np.zeros_like(backed)
    # A record is the sum of a random key for each vote. Which way a worker went on an even split
    # says nothing about who was right, so those votes count only as having been cast.
    rng = np.random.default_rng(0)
    keys = rng.integers(KEY_LIMIT, size=counts.shape).astype(float)
    keys[split] = keys[split, :1]
    records = np.einsum("wkk->w", votes.sum_by_answer(keys))
    kinds = np.unique(records, return_inverse=True)[1]
    kind_keys = rng.integers(KEY_LIMIT, size=votes.n_workers)[kinds]
    backing = votes.sum_by_task(kind_keys[:, None, None] * np.eye(votes.n_labels))
    return backed & (split & _is_level(backing, backed))[:, None]


def _is_level(totals: Floats | Ints, backed: np.ndarray) -> np.ndarray:
    """Whether each row has several backed labels, all with the same total."""
    is_top = totals == totals.max(axis=1, keepdims=True, initial=0)
    return (backed.sum(axis=1) > 1) & (is_top == backed).all(axis=1)
