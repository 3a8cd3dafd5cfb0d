"""GLAD (Whitehill, Ruvolo, Wu, Bergsma and Movellan, NIPS 2009): ability against difficulty.

P(vote is right) = sigmoid(ability * ease), and wrong votes fall evenly on the other labels.
Abilities and the logs of eases have the paper's priors, both Normal(1, 1).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aggregation import references as cited
from aggregation.methods.base import Estimate, IterativeMethod
from aggregation.methods.numerics import normalize, softmax
from aggregation.methods.parameters import iterations
from aggregation.methods.scores import ByVote
from aggregation.votes import Floats, Ints, Votes

PRIOR_MEAN = 1.0
LONGEST_STEP = 0.5


@dataclass(kw_only=True, eq=False)
class GLAD(IterativeMethod):
    """EM with one Newton step a round. Learns `workers_.ability` and `items_.difficulty`."""

    name = "glad"
    title = "GLAD"
    references = (cited.GLAD,)
    description = (
        "Learns how able each worker is and how hard each item is, "
        "and trusts able workers on easy items most."
    )

    n_iter: int = iterations(500)

    def estimate(self, votes: Votes) -> Estimate:
        (probas, ability, ease), converged = self._converge(self._rounds(votes))
        cast = np.maximum(votes.worker_counts.sum(axis=1), 1)
        mean_ease = votes.sum_by_answer(ease).sum(axis=1) / cast
        weight = (ability * mean_ease + np.log(votes.n_labels - 1)) * (mean_ease > 0)
        strength = ability[votes.worker] * ease[votes.task] + np.log(votes.n_labels - 1)
        return Estimate(
            probas=probas,
            scores=ByVote(strength[:, None] * np.eye(votes.n_labels)[votes.label]),
            vote_weights=np.repeat(weight[:, None], votes.n_labels, axis=1),
            workers={"ability": ability},
            items={"difficulty": 1 / ease},
            converged=converged,
            summary="Votes were weighed by each worker's ability and each item's difficulty.",
        )

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, Floats, Floats]]:
        task, worker = votes.task.astype(np.intp), votes.worker.astype(np.intp)
        cell = votes.label.astype(np.intp) * votes.n_tasks + task
        odds_of_chance = votes.task_counts * np.log(votes.n_labels - 1)
        ability: Floats = np.full(votes.n_workers, PRIOR_MEAN)
        log_ease: Floats = np.zeros(votes.n_tasks)
        ease_of_vote = np.ones(len(votes))
        probas = votes.with_gold(normalize(votes.task_counts))
        while True:
            right = probas.T.take(cell)
            logit = ability[worker] * ease_of_vote
            ability = _improved(ability, worker, right, logit, slope=ease_of_vote)
            logit = ability[worker] * ease_of_vote
            log_ease = _improved(log_ease, task, right, logit, slope=logit)
            ease = np.exp(log_ease)
            ease_of_vote = ease[task]
            support = np.bincount(cell, ability[worker], probas.size).reshape(probas.T.shape)
            probas = votes.with_gold(softmax((support * ease).T + odds_of_chance))
            yield probas, ability, ease


def _improved(values: Floats, owner: Ints, right: Floats, logit: Floats, slope: Floats) -> Floats:
    """Take a Fisher scoring step. `slope` is each vote's d logit / d `values[owner]`."""
    expected = (1 + np.tanh(logit / 2)) / 2
    gradient = np.bincount(owner, (right - expected) * slope, len(values)) + PRIOR_MEAN - values
    curvature = np.bincount(owner, expected * (1 - expected) * slope**2, len(values)) + 1
    return values + np.clip(gradient / curvature, -LONGEST_STEP, LONGEST_STEP)
