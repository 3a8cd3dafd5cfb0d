"""A model for crowds in which most items have one vote, so that few votes can be compared.

Such votes cannot show how good the crowd is, and a model that tries to learn it ends wherever it
started or drifted to: certain of every vote, or deaf to all of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aggregation.methods.auto.pooled import PooledDawidSkene
from aggregation.methods.dawid_skene import (
    class_posterior,
    class_prior,
    confusion_counts,
    vote_rates,
)
from aggregation.methods.numerics import normalize
from aggregation.votes import Floats, Votes

# The prior on agreement beyond chance, and how many imaginary items it is worth.
USUAL_AGREEMENT, USUAL_AGREEMENT_ITEMS = 0.3, 10


@dataclass(kw_only=True, eq=False)
class CautiousDawidSkene(PooledDawidSkene):
    """Draws each worker toward one who is as accurate as the crowd's agreement implies."""

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, Floats, Floats]]:
        knows = np.sqrt(_agreement(votes))
        usual = knows * np.eye(votes.n_labels) + (1 - knows) / votes.n_labels
        # A common label may be the crowd's habit as well as the truth, so it counts by half.
        log_prior = np.log(class_prior(votes, normalize(votes.task_counts))) / 2
        counts = np.broadcast_to(usual, (votes.n_workers, *usual.shape))
        probas = class_posterior(votes, np.log(counts), log_prior)
        while True:
            counts = confusion_counts(votes, probas) + self.crowd_votes * usual
            probas = class_posterior(votes, np.log(vote_rates(counts)), log_prior)
            yield probas, counts, np.exp(log_prior)


def share_of_caution(votes: Votes) -> float:
    """This model's weight: all of it with one vote an item, and none from two on."""
    comparisons = len(votes) + votes.has_votes[votes.checked].sum() - votes.has_votes.sum()
    return float(max(1 - comparisons / votes.has_votes.sum(), 0) ** 2)


def _agreement(votes: Votes) -> float:
    """How often two votes on an item agree, from 0 for chance to 1 for always."""
    counts = votes.task_counts[votes.task_counts.sum(axis=1) > 1]
    received, chance = counts.sum(axis=1), 1 / votes.n_labels
    agreed = (counts * (counts - 1)).sum(axis=1) / (received * (received - 1))
    beyond = max((agreed - chance).sum() / (1 - chance), 0)
    found = (beyond + USUAL_AGREEMENT * USUAL_AGREEMENT_ITEMS) / (
        len(counts) + USUAL_AGREEMENT_ITEMS
    )
    return float(np.clip(found, 0.05, 0.9))
