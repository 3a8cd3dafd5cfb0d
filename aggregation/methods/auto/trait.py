"""A latent-trait model for two labels: items lie on a scale, from one clear case to the other.

    logit P(vote = second label) = sensitivity[worker] * position[item] + lean[worker]

Workers who err together on borderline items are expected here, where Dawid-Skene takes their
agreement as proof. Positions are integrated out on a grid; each worker has a Gaussian posterior.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from aggregation.methods.base import Estimate
from aggregation.methods.hidden_states import update_items
from aggregation.methods.logistic import determinants, logistic_step
from aggregation.methods.numerics import softmax
from aggregation.methods.resuming import ResumableMethod, Start
from aggregation.methods.scores import ByHiddenState
from aggregation.votes import Floats, Votes

POSITIONS = np.linspace(-2.25, 2.25, 7)
DESIGN = np.stack([POSITIONS, np.ones_like(POSITIONS)])  # (sensitivity and lean, positions)
FIRST_SENSITIVITY = 1.5
# The prior on how much workers differ, and how many imaginary workers it is worth.
USUAL_SPREAD = np.diag([0.75, 1.0]) ** 2
USUAL_SPREAD_WORKERS = 5


@dataclass(kw_only=True, eq=False)
class LatentTrait(ResumableMethod):
    """An item's probabilities are those of the average worker's vote on it."""

    def estimate(self, votes: Votes) -> Estimate:
        (_, scores, workers, evidence), converged = self._converge(_rounds(votes, self.start))
        return Estimate(
            probas=softmax(scores.totals(votes)),
            scores=scores,
            vote_weights=workers[:, [0, 0]],
            converged=converged,
            evidence=evidence,
            summary="Items were placed on a scale of difficulty.",
        )


def _rounds(
    votes: Votes, start: Start | None
) -> Iterator[tuple[Floats, ByHiddenState, Floats, float]]:
    voted = votes.worker_counts.any(axis=1)
    totals = votes.worker_counts.sum(axis=0) + 1
    average = np.array([FIRST_SENSITIVITY, np.log(totals[1] / totals[0])])
    workers = np.tile(average, (votes.n_workers, 1))
    precision = np.linalg.inv(USUAL_SPREAD)
    sizes = np.exp(-(POSITIONS**2) / 2)
    if start:
        workers = (start.table[:, 1] - start.table[:, 0]) @ np.linalg.pinv(DESIGN)
        sizes = np.exp(start.prior).reshape(2, -1).sum(axis=0)
        average = workers[voted].mean(axis=0)
    worker_cost = np.inf
    while True:
        second = expit(workers @ DESIGN).clip(1e-6, 1 - 1e-6)
        messages, prior = (
            np.log(np.stack([1 - second, second], axis=1)),
            np.log(sizes / sizes.sum()),
        )
        items, item_evidence = update_items(votes, messages, prior)
        evidence = item_evidence - worker_cost
        sizes = votes.has_votes @ items + 1

        seen = votes.sum_by_answer(items)
        step, uncertainty = logistic_step(seen, second, DESIGN, workers - average, precision)
        workers = workers + step
        average = workers[voted].mean(axis=0)
        apart = workers[voted] - average
        scatter = apart.T @ apart
        spread = scatter + uncertainty[voted].sum(axis=0) + USUAL_SPREAD_WORKERS * USUAL_SPREAD
        precision = np.linalg.inv(spread / (voted.sum() + USUAL_SPREAD_WORKERS))
        # Laplace's approximation: what the evidence pays for fitting each worker.
        narrowing = -np.log(determinants(uncertainty[voted]) * np.linalg.det(precision))
        worker_cost = ((scatter * precision).sum() + narrowing.sum()) / 2
        usual = expit(np.outer([-1, 1], average @ DESIGN))
        scores = ByHiddenState(messages[:, :, None], prior + np.log(usual))
        yield items @ usual[1].astype(np.float32), scores, workers, evidence
