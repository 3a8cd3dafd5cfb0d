"""What one more vote on each item is worth."""

import numpy as np

from aggregation.votes import Floats, Votes


def vote_values(votes: Votes, probas: Floats) -> Floats:
    """(tasks,) from 0 to 1. A checked item needs no vote."""
    ranked = np.log(np.sort(probas, axis=1)[:, -2:].clip(1e-12))
    lead, received = np.diff(ranked, axis=1).sum(axis=1), votes.task_counts.sum(axis=1)
    return np.where(received, np.exp(-lead - 0.1 * received), 1) * (votes.gold < 0)
