"""Put votes that were collected adaptively on the footing of a random set of items.

An item is asked about again when its first vote is a surprising one, so workers who came early
seem to lean against those who came late. Each stage's lean is therefore taken out. Differences
also show more where votes split, so they are scaled to how far votes split on a random item.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from aggregation.adaptive import FEWEST_SAMPLED, FIRST, LATER, stages
from aggregation.groups.ballots import Ballots, Flags, count_pairs
from aggregation.groups.grouping import cannot_conclude
from aggregation.groups.leans import Design, Leans
from aggregation.votes import Floats, Ints, Votes

# Below this share of a contrast left, the stages have taken nearly all of it.
LEAST_LEFT = 0.1


@dataclass(frozen=True, eq=False)
class Footing:
    design: Design
    turns: Flags  # (n, shared votes) as `_turns` gives them
    even: Ints  # (tasks, labels) the groups' even votes

    @classmethod
    def of(cls, votes: Votes, design: Design) -> "Footing | None":
        """Return None where all the votes were collected evenly."""
        if (stage := stages(votes)) is None:
            return None
        cast, shared = (
            each.task.astype(np.int64) * votes.n_workers + each.worker
            for each in (votes, design.shared)
        )
        order = cast.argsort()
        turns = _turns(votes, stage)[:, order[cast[order].searchsorted(shared)]]
        even = votes.even
        is_grouped = design.shared.group_of[even.worker] < design.shared.n_groups
        counts = count_pairs(
            even.task[is_grouped], even.label[is_grouped], even.n_tasks, even.n_labels
        )
        return cls(design, turns, counts)

    @property
    def shared(self) -> Ballots:
        return self.design.shared

    def leans(self, scores: Floats) -> Leans:
        """Compare the groups on a score for each label, as on a random set of items."""
        usual, here = _scatter(self.even, scores), _scatter(self.shared.task_counts, scores)
        totals = (self.even if self.even.any() else self.shared.task_counts).sum(axis=0)
        mean = totals @ scores / totals.sum()
        apart = self._without_stages(self._within_items(scores[self.shared.label]))
        given = mean + apart * (usual / here if usual and here else 1)
        return self.design.of_votes(given, regrow=1 / self.left)

    @cached_property
    def left(self) -> Floats:
        """(groups,) the share of a group's difference that taking out the stages leaves."""
        members = (self._within_items(self.shared.group == g) for g in range(self.shared.n_groups))
        left = np.array([one @ self._without_stages(one) / (one @ one) for one in members])
        if left.max() < LEAST_LEFT:
            raise cannot_conclude(
                "the groups came at different stages of a vote budget, so a difference between "
                "them could as well be one between an item's first votes and its later ones."
            )
        return left.clip(1e-3)

    @property
    def is_staggered(self) -> bool:
        """Whether the stages tell most of what sets some group's votes apart."""
        return bool(self.left.min() < 1 / 2)

    def _within_items(self, values: Floats | Flags) -> Floats:
        task = self.shared.task
        return values - (np.bincount(task, values) / np.bincount(task).clip(1))[task]

    def _without_stages(self, within: Floats) -> Floats:
        return within - self._basis @ (self._basis.T @ within)

    @cached_property
    def _basis(self) -> Floats:
        """(shared votes, n) an orthonormal basis of the contrasts between stages within items."""
        contrasts = np.array([self._within_items(turn) for turn in self.turns])
        sizes, axes = np.linalg.eigh(contrasts @ contrasts.T)
        kept = sizes > 1e-6
        return contrasts.T @ (axes[:, kept] / np.sqrt(sizes[kept]))


def _turns(votes: Votes, stage: Ints) -> Flags:
    """(n, votes) the stages. Among an item's later votes, each but the last led to another."""
    later = pd.Series(stage == LATER).groupby(votes.task)
    place, count = later.cumsum().to_numpy(), later.transform("sum").to_numpy()
    among_later = [place > 0, place == 1, place == 2, place == count]
    return np.array([stage == FIRST, *((stage == LATER) & turn for turn in among_later)])


def _scatter(counts: Ints, scores: Floats) -> float:
    """The variance of the scores within an item, or 0 if too few items have two votes."""
    counts = counts[counts.sum(axis=1) > 1]
    size = counts.sum(axis=1)
    if size.sum() < FEWEST_SAMPLED:
        return 0
    squares = counts @ scores**2 - (counts @ scores) ** 2 / size
    return float((squares * size / (size - 1)).sum() / size.sum())
