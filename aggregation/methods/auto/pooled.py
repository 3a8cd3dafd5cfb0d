"""Dawid-Skene with each worker's error rates drawn toward the crowd's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aggregation.methods.base import Estimate
from aggregation.methods.dawid_skene import (
    class_posterior,
    class_prior,
    confusion_counts,
    vote_rates,
)
from aggregation.methods.numerics import log_likelihood_ratios, normalize, softmax
from aggregation.methods.resuming import ResumableMethod
from aggregation.methods.scores import Blend, ByWorker, Scores
from aggregation.votes import Floats, Votes


def pooled_counts(votes: Votes, probas: Floats, crowd_votes: float) -> Floats:
    """Return each worker's expected votes as (workers, vote, truth), plus a few of the crowd's."""
    counts = confusion_counts(votes, probas)
    crowd = counts.sum(axis=0) + 1 + np.eye(votes.n_labels)
    return counts + crowd_votes * crowd / crowd.sum(axis=0)


@dataclass(kw_only=True, eq=False)
class PooledDawidSkene(ResumableMethod):
    """Learns from gold, but gives each checked item the probabilities it would have unchecked.

    A worker's own record outweighs the crowd's after `crowd_votes` votes on a class.
    """

    crowd_votes: float

    def estimate(self, votes: Votes) -> Estimate:
        (probas, counts, prior), converged = self._converge(self._rounds(votes))
        confusion = vote_rates(counts)
        scores: Scores = ByWorker(np.log(confusion), np.log(prior))
        if len(votes.checked):
            # Take each checked item's own votes back out of its workers' records.
            without = np.maximum(counts - 1, 1e-9) / (counts.sum(axis=1, keepdims=True) - 1)
            known = votes.checked, votes.gold[votes.checked]
            removed = np.zeros(votes.task_counts.shape)
            removed[known] = votes.sum_by_task(np.log(without / confusion))[known]
            scores = Blend([(1, scores)], {"checks": removed})
            probas = softmax(scores.totals(votes))
        return Estimate(
            probas=probas,
            scores=scores,
            vote_weights=log_likelihood_ratios(confusion),
            converged=converged,
            summary="Votes were weighed by error rates drawn toward the crowd's.",
        )

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, Floats, Floats]]:
        probas = normalize(votes.task_counts)
        # Class shares stay halfway to the vote shares, so that no class can wither away.
        anchor = class_prior(votes, probas)
        if len(votes.checked):
            probas = _judged_by_gold(votes)
        elif self.start:
            probas = self.start.posterior(votes)
        while True:
            counts = pooled_counts(votes, probas, self.crowd_votes)
            prior = (class_prior(votes, probas) + anchor) / 2
            probas = class_posterior(votes, np.log(vote_rates(counts)), np.log(prior))
            yield probas, counts, prior


def _judged_by_gold(votes: Votes) -> Floats:
    """Weigh workers by the checked items alone, which can overrule a mistaken majority."""
    known = votes.with_gold(np.zeros((votes.n_tasks, votes.n_labels)))
    counts = votes.sum_by_answer(known) + 1 + np.eye(votes.n_labels)
    return class_posterior(votes, np.log(vote_rates(counts)), np.zeros(votes.n_labels))
