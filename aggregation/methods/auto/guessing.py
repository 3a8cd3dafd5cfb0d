"""Workers who either try, and confuse labels as the crowd does, or guess by their own habit.

    P(vote | truth) = effort * crowd[vote, truth] + (1 - effort) * habit[vote]

That is MACE with a shared confusion matrix. It needs few numbers for each worker, so it suits
many labels, where a worker's own matrix would be mostly empty.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from aggregation.methods.base import Estimate
from aggregation.methods.dawid_skene import class_posterior, confusion_counts, vote_rates
from aggregation.methods.numerics import log_likelihood_ratios, normalize, posterior
from aggregation.methods.resuming import ResumableMethod
from aggregation.methods.scores import ByWorker
from aggregation.votes import Floats, Votes

# Imaginary guesses of each label by each worker.
HABIT_PRIOR = 3


@dataclass(kw_only=True, eq=False)
class EffortOrGuess(ResumableMethod):
    """A worker's own record on a label outweighs the formula after `formula_votes` votes."""

    formula_votes: float = np.inf

    def estimate(self, votes: Votes) -> Estimate:
        (probas, confusion), converged = self._converge(self._rounds(votes))
        scores = ByWorker(np.log(confusion), -np.log(votes.n_labels))
        return Estimate(
            probas=probas,
            scores=scores,
            evidence=posterior(scores.totals(votes))[1],
            vote_weights=log_likelihood_ratios(confusion),
            converged=converged,
            summary="Votes were weighed by each worker's effort and the crowd's confusions.",
        )

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, Floats]]:
        """Arrays of three axes are (workers, vote, truth)."""
        classes, cast = votes.n_labels, votes.worker_counts
        crowd = 0.8 * np.eye(classes) + 0.2 / classes
        trying = np.full((votes.n_workers, 1, 1), 0.5) * crowd
        formula = trying + 0.5 / classes
        first = self.start.posterior(votes) if self.start else normalize(votes.task_counts)
        probas = votes.with_gold(first)
        # After a warm start the items are nearly settled, and the workers must catch up at once.
        for steps in chain([20 if self.start else 2], repeat(2)):
            counts = confusion_counts(votes, probas)
            for _ in range(steps):
                tried = counts * trying / formula
                tried_by_vote = tried @ np.ones(classes)
                effort = (tried_by_vote.sum(axis=1) + 1) / (cast.sum(axis=1) + 2)
                habit = normalize(cast - tried_by_vote + HABIT_PRIOR)
                crowd = tried.sum(axis=0) + 0.1 + classes * np.eye(classes)
                trying = effort[:, None, None] * (crowd / crowd.sum(axis=0))
                formula = trying + ((1 - effort[:, None]) * habit)[:, :, None]
            confusion = vote_rates(formula + counts / self.formula_votes)
            probas = class_posterior(votes, np.log(confusion), np.zeros(classes))
            yield probas, confusion
