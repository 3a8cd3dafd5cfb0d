"""Label items from drawn votes: the same number for each, or as a vote budget would buy them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aggregation.methods.auto.recipes import Recipe
from aggregation.methods.auto.value import vote_values
from aggregation.methods.numerics import TIE_TOLERANCE, normalize, softmax
from aggregation.planning.pilot import Pilot, text_share
from aggregation.votes import Floats, Ints, Votes

# A budget's own default for the most votes that an item gets.
MOST_VOTES = 10
ROUNDS_PER_VOTE = 4


def decided(scores: Floats) -> Floats:
    """(items, labels) 1 for the label that leads, shared among those that tie."""
    columns = np.asfortranarray(scores)
    return normalize(columns >= columns.max(axis=1, keepdims=True) - TIE_TOLERANCE)


def fixed(pilot: Pilot, drawn: Ints) -> Iterator[Floats]:
    """Yield what is `decided` at each number of votes an item, from 1 to `MOST_VOTES`."""
    scores = pilot.prior
    for turn in drawn.T:
        scores = scores + pilot.evidence[turn]
        yield decided(scores)


def chosen(pilot: Pilot, drawn: Ints, text: Floats, recipe: Recipe) -> Iterator[Floats]:
    """The same at each average, with votes bought in rounds by the values of `suggest_votes`."""
    count = len(drawn)
    bought, total = np.ones(count, int), pilot.prior + pilot.evidence[drawn[:, 0]]

    def scores() -> Floats:
        received = bought[:, None]
        return total / recipe.redundancy(received) + text * text_share(recipe, received)

    for average in range(1, MOST_VOTES + 1):
        while (left := average * count - bought.sum()) > 0:
            values = vote_values(_as_votes(pilot, drawn, bought), softmax(scores()), recipe)
            rows = np.flatnonzero(bought < MOST_VOTES)
            wanted = min(left, -(-count // ROUNDS_PER_VOTE))
            rows = rows[np.argsort(-values[rows], kind="stable")[:wanted]]
            total[rows] += pilot.evidence[drawn[rows, bought[rows]]]
            bought[rows] += 1
        yield decided(scores())


def _as_votes(pilot: Pilot, drawn: Ints, bought: Ints) -> Votes:
    """Each turn stands for a worker."""
    task, turn = np.nonzero(np.arange(MOST_VOTES) < bought[:, None])
    return Votes(
        tasks=pd.RangeIndex(len(drawn)),
        workers=pd.RangeIndex(MOST_VOTES),
        labels=pd.RangeIndex(len(pilot.prior)),
        task=task,
        worker=turn,
        label=pilot.label[drawn[task, turn]],
        abstentions=np.zeros(MOST_VOTES, int),
        gold=np.full(len(drawn), -1),
        abstained_on=np.zeros(0, int),
    )
