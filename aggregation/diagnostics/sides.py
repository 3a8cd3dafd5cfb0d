"""Test whether workers fall into sides that disagree about particular items.

The hypothesis without sides is generous: items lie anywhere on one scale, and each worker has their
own threshold and their own skill, which may be zero or negative. Sides are what it leaves over. A
side for each worker is learned from some items and tested on the others, so chance patterns fail.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aggregation.methods.logistic import invert, logistic_step, solve
from aggregation.methods.numerics import normalize, softmax
from aggregation.votes import Floats, Ints, Votes

SCALE = np.linspace(-2.5, 2.5, 11)
ROUNDS = 20
FOLDS = 4
POWER_STEPS = 20
PRIOR_PRECISION = np.eye(2)
SMALLEST_EFFECT = 0.05


@dataclass(frozen=True)
class SidesTest:
    z: float
    effect: float  # by how much a worker's side typically moves their chance of giving a label
    position: Floats  # (tasks,) on the one scale
    slant: Floats  # (tasks,) on the second dimension, whether or not it is real

    @property
    def found(self) -> bool:
        # A sum over few items has a long right tail.
        needed = min(3, 1.5 + 10 / len(self.position) ** 0.5)
        return self.z >= needed and self.effect >= SMALLEST_EFFECT


def look_for_sides(votes: Votes) -> SidesTest:
    """A cross-validated score test for a second dimension."""
    items, chances = _fit_one_scale(votes)
    misses = np.stack([-chances, 1 - chances], axis=1)  # (workers, label, scale)
    expected = np.einsum("vk,vk->v", items[votes.task], chances[votes.worker])
    position = items @ SCALE
    fold = _folds(position)
    slant = np.zeros(votes.n_tasks)
    total = variance = reach = 0.0
    for held_out in range(FOLDS):
        tested = fold == held_out
        residual = _residuals(votes, ~tested[votes.task], expected, position)
        side = _leading_side(residual)
        loading = residual @ side
        slant += loading if loading @ slant >= 0 else -loading
        cast, where = votes.matrix[tested], items[tested]
        pulls = (side[:, None, None] * misses).reshape(-1, len(SCALE))
        alone = cast @ pulls**2
        # Products of two workers' pulls on one item average zero unless there are sides.
        total += (where * ((cast @ pulls) ** 2 - alone)).sum()
        variance += 2 * (where * (alone**2 - cast @ pulls**4)).sum()
        weights = np.repeat(side**2, 2)
        pairs = ((cast @ weights) ** 2 - cast @ weights**2).sum()
        reach += pairs / max((cast @ weights).sum() / max(cast.sum(), 1), 1e-12)
    if min(variance, reach) <= 1e-12:
        return SidesTest(0, 0, position, slant)
    # Two folds each serve to test the other, which can double the variance.
    z = total / np.sqrt(2 * variance)
    return SidesTest(float(z), float(np.sqrt(max(total, 0) / reach)), position, slant)


def _fit_one_scale(votes: Votes) -> tuple[Floats, Floats]:
    """Fit a two-parameter logistic model by EM.

    Return each item's posterior over the scale, and each worker's chance of voting for the second
    label at each point of it.
    """
    share = normalize(votes.task_counts)[:, 1]
    standard = (share - share.mean()) / (share.std() + 1e-9)
    items = softmax(-((standard[:, None] - SCALE) ** 2))
    design = np.stack([np.ones(len(SCALE)), SCALE])
    traits = np.zeros((votes.n_workers, 2))  # intercept, slope
    chances = np.full((votes.n_workers, len(SCALE)), 0.5)
    for _ in range(ROUNDS):
        seen, apart = votes.sum_by_answer(items), traits - traits.mean(axis=0)
        traits += logistic_step(seen, chances, design, apart, PRIOR_PRECISION)[0]
        chances = 1 / (1 + np.exp(-(traits @ design).clip(-9, 9)))
        logs = np.log(np.stack([1 - chances, chances], axis=1))
        items = softmax(votes.sum_by_task(logs) + np.log(votes.has_votes @ items + 0.1))
    return items, chances


def _residuals(
    votes: Votes, used: np.ndarray, expected: Floats, position: Floats
) -> sparse.csr_array:
    """(tasks, workers) how far each of the `used` votes is from what the one scale expects.

    Each worker's line is fitted again to these votes, or their residuals would mirror the rest.
    """
    task, worker, expected = votes.task[used], votes.worker[used], expected[used]
    residual, weight, x = votes.label[used] - expected, expected * (1 - expected), position[task]
    a, b, d, first, second = (
        np.bincount(worker, values, minlength=votes.n_workers).astype(float)
        for values in (weight, weight * x, weight * x * x, residual, residual * x)
    )
    inverses = invert(np.array([[a + 0.01, b], [b, d + 0.01]]).T)
    intercept, slope = solve(inverses, np.stack([first, second], axis=1)).T
    residual -= weight * (intercept[worker] + slope[worker] * x)
    return sparse.csr_array((residual, (task, worker)), shape=(votes.n_tasks, votes.n_workers))


def _folds(positions: Floats) -> Ints:
    """Deal items out at random, in an order that owes nothing to their ids."""
    fold = np.empty(len(positions), dtype=int)
    dealt = np.random.default_rng(0).permutation(len(positions)) % FOLDS
    fold[np.argsort(positions, kind="stable")] = dealt
    return fold


def _leading_side(residual: sparse.csr_array) -> Floats:
    """Return the weighting of workers whose residuals most move together."""
    own = (residual**2).sum(axis=0)
    scale = 1 / np.sqrt(own + own.mean() + 1e-9)
    diagonal = own * scale**2
    transposed = residual.T
    side = np.sin(1e3 * own)
    for _ in range(POWER_STEPS):
        side = scale * (transposed @ (residual @ (scale * side))) + (0.5 - diagonal) * side
        side /= np.linalg.norm(side) + 1e-12
    side *= scale
    return side / (np.sqrt(np.mean(side**2)) + 1e-12)
