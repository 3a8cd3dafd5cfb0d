"""How far the votes bear out the hints: a text model's guesses, and outside models' labels.

The hints give each item a prior, by a logistic regression with one weight for each source. The
weights are those under which the votes are likeliest. That holds however the votes were chosen,
and sources that say the same thing share one weight between them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aggregation.methods.auto.folds import at_most
from aggregation.methods.numerics import softmax
from aggregation.votes import Floats, Votes

# A source counts only as far as it agrees with the votes by more than this many standard errors.
BY_CHANCE = 2.5
# Imaginary items on which the hints say nothing, for each real one, so that no trust is total.
DOUBT = 0.03
# A worker's mean is taken at half its size after this many votes.
HABIT_VOTES = 5
# A few weights need no more items than this.
MOST_ITEMS = 20_000


def weights(
    sources: Sequence[Floats], votes: Votes, probas: Floats, is_known: NDArray[np.bool_]
) -> Floats:
    """Return the weight, 0 or more, of each source (tasks, labels), given the votes' `probas`."""
    found, known = np.zeros(len(sources)), np.flatnonzero(is_known)
    usual = (probas[known].sum(axis=0) + 0.5) / (len(known) + votes.n_labels / 2)
    surprises = _within_workers(votes, probas - usual)[known]
    earned = np.array([_beyond_chance(source[known], surprises) for source in sources])
    if len(kept := np.flatnonzero(earned)):
        rows = at_most(known, MOST_ITEMS)
        features = np.stack([sources[each][rows] for each in kept.tolist()])
        scale = np.sqrt((features**2).mean(axis=(1, 2))).clip(1e-9)
        found[kept] = _likeliest(features / scale[:, None, None], probas[rows], usual) / scale
    return found * earned


def _within_workers(votes: Votes, values: Floats) -> Floats:
    """Take from each item's `values` the mean of its workers' other items.

    Where work was handed out in batches, a text can tell who voted, and so foretell their habits.
    """
    share = 1 / (votes.worker_counts.sum(axis=1) - 1 + HABIT_VOTES)[:, None]
    by_worker = np.hstack([votes.sum_by_answer(values).sum(axis=1), np.ones_like(share)]) * share
    totals = votes.sum_by_task(by_worker[:, None].repeat(votes.n_labels, axis=1))
    others = totals[:, :-1] - totals[:, -1:] * values
    return values - others / votes.task_counts.sum(axis=1, keepdims=True).clip(1)


def _beyond_chance(source: Floats, residuals: Floats) -> float:
    """The share of a source's agreement with the votes that chance could not have given."""
    agreement = np.einsum("ik,ik->i", source - source.mean(axis=0), residuals)
    if (total := agreement.sum()) <= 1e-9:
        return 0
    return max(1 - BY_CHANCE**2 * (agreement @ agreement) / total**2, 0)


def _likeliest(features: Floats, probas: Floats, usual: Floats) -> Floats:
    # Imported here, so that a fit without hints need not load it.
    from scipy.optimize import minimize

    n_sources, n_items, n_labels = features.shape
    likelihood, flat = (probas / usual).clip(1e-12), features.reshape(n_sources, -1)
    # The imaginary items' labels are certain, so they are cut down to what real items' votes tell.
    doubt = DOUBT * ((probas - usual) ** 2).sum(axis=1).mean() / (1 - usual @ usual)

    def cost(point: Floats) -> tuple[float, Floats]:
        shifts = np.log(usual) + point[n_sources:]
        prior = softmax((point[:n_sources] @ flat).reshape(n_items, -1) + shifts).clip(1e-300)
        joint = prior * likelihood
        chance = joint.sum(axis=1, keepdims=True)
        height = np.log(chance).sum() + doubt * (np.log(prior) @ usual).sum()
        pull = joint / chance - prior + doubt * (usual - prior)
        slope = np.append(flat @ pull.ravel(), pull.sum(axis=0))
        return (point @ point / 8 - height) / n_items, (point / 4 - slope) / n_items

    bounds = [(0, None)] * n_sources + [(None, None)] * n_labels
    start = np.zeros(n_sources + n_labels)
    return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x[:n_sources]
