"""Belief propagation over worker reliabilities (Liu, Peng and Ihler, NIPS 2012).

The paper integrates each reliability out exactly, in time that grows faster than a worker's
votes. Quadrature takes linear time, and is still exact for workers with up to 30 votes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.special import expit

from aggregation import references as cited
from aggregation.methods.base import Estimate, IterativeMethod
from aggregation.methods.numerics import softmax
from aggregation.methods.parameters import iterations
from aggregation.methods.scores import ByVote
from aggregation.votes import Floats, Ints, Votes

_NODES, _WEIGHTS = leggauss(16)
RELIABILITIES = (_NODES + 1) / 2
LOG_PRIOR = np.log(_WEIGHTS * RELIABILITIES)  # Beta(2, 1)
DAMPING = 0.2


@dataclass(kw_only=True, eq=False)
class VIBP(IterativeMethod):
    """Sum-product on the one-coin model. `workers_.accuracy` is the posterior mean reliability."""

    name = "vi-bp"
    title = "Belief propagation"
    references = (cited.VI_BP,)
    description = (
        "Judges each vote by how reliable its worker proved on all their other items, "
        "allowing for how little a few votes can show."
    )
    binary_only = True

    n_iter: int = iterations(200)

    def estimate(self, votes: Votes) -> Estimate:
        (probas, weight, accuracy), converged = self._converge(self._rounds(votes))
        cast = np.maximum(votes.worker_counts.sum(axis=1), 1)
        mean_weight = np.bincount(votes.worker, weight, votes.n_workers) / cast
        return Estimate(
            probas=probas,
            scores=ByVote(weight[:, None] * np.eye(2)[votes.label]),
            vote_weights=np.column_stack([mean_weight, mean_weight]),
            workers={"accuracy": accuracy},
            converged=converged,
            summary="Each vote was weighed by its worker's reliability on their other items.",
        )

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, Floats, Floats]]:
        task, worker = votes.task.astype(np.intp), votes.worker.astype(np.intp)
        sign = 2.0 * votes.label - 1
        certainty = np.zeros(votes.n_tasks)
        certainty[votes.checked] = np.where(votes.gold[votes.checked], np.inf, -np.inf)
        weight = np.full(len(votes), np.log(2))
        log_odds = certainty + np.bincount(task, sign * weight, votes.n_tasks)
        while True:
            right_by_others = expit(sign * log_odds[task] - weight)
            fresh, accuracy = _worker_messages(right_by_others, worker, votes.n_workers)
            weight = DAMPING * weight + (1 - DAMPING) * fresh
            log_odds = certainty + np.bincount(task, sign * weight, votes.n_tasks)
            yield np.column_stack([expit(-log_odds), expit(log_odds)]), weight, accuracy


def _worker_messages(right: Floats, worker: Ints, n_workers: int) -> tuple[Floats, Floats]:
    """Return each vote's log-odds of being right given its worker's others, and accuracies."""
    wrong, margin = 1 - right, 2 * right - 1
    evidence = [np.bincount(worker, np.log(wrong + q * margin), n_workers) for q in RELIABILITIES]
    posterior = softmax(np.transpose(evidence) + LOG_PRIOR)
    reliable, total = np.zeros((2, len(right)))
    for q, mass in zip(RELIABILITIES, posterior.T, strict=True):
        without_this_vote = mass[worker] / (wrong + q * margin)
        total += without_this_vote
        reliable += q * without_this_vote
    return np.log(reliable / (total - reliable)), posterior @ RELIABILITIES
