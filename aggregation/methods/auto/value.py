"""What one more vote on each item is worth: its knowledge gradient (Frazier et al., 2008).

An item's lead is on its way to the one that endless votes would give. Since workers share mistakes,
each vote moves it less than the last, so an item that stays split is given up in time.
"""

import numpy as np
from scipy.special import ndtr

from aggregation.methods.auto.recipes import Recipe
from aggregation.votes import Floats, Ints, Votes

# One vote may be unable to turn a label that a few could, so runs of votes are valued too.
RUNS = (1, 2, 4, 8)
# Near an even split, the chance that a label is right rises by this much for each unit of lead.
CHANCE_PER_LEAD = 1 / 2


def vote_values(votes: Votes, probas: Floats, recipe: Recipe) -> Floats:
    """(tasks,) the expected gain, for each vote, in the chance that the label is right.

    A checked item gets 0. One that nobody has seen gets 1 more, and so comes first.
    """
    ranked = np.log(np.sort(probas, axis=1)[:, -2:].clip(1e-6))
    lead = np.diff(ranked, axis=1).sum(axis=1)
    received, asked = votes.task_counts.sum(axis=1), votes.times_asked

    def known(n: Ints) -> Floats:
        """The share of the final lead's variance that `n` votes have settled."""
        return recipe.correlation * n / recipe.redundancy(n)

    is_open = (received > 0) & (votes.gold < 0)
    variance = ((lead[is_open] ** 2).sum() + 1) / (known(received[is_open]).sum() + 1)
    gain = np.zeros(votes.n_tasks)
    for run in RUNS:
        move = np.sqrt(variance * (known(asked + run) - known(asked)))
        gain = np.maximum(gain, move * _beyond(lead / move) / run)
    answered = (received + 1) / (asked + 1)
    return ((CHANCE_PER_LEAD * gain * answered).clip(max=1) + (asked == 0)) * (votes.gold < 0)


def _beyond(gap: Floats) -> Floats:
    """The expected amount by which a standard normal variable exceeds `gap`."""
    return np.exp(-(gap**2) / 2) / np.sqrt(2 * np.pi) - gap * ndtr(-gap)
