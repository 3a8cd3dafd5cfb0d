"""The people's votes, in the shapes that every model is measured against."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aggregation.groups.ballots import Ballots
from aggregation.votes import Floats, Ints


@dataclass(frozen=True, eq=False)
class Panel:
    ballots: Ballots
    labels: pd.Index
    # What each label is worth, if they are a scale.
    values: Floats | None
    gold: Ints  # (tasks,) or -1

    @cached_property
    def counts(self) -> Floats:
        """(tasks, labels)"""
        return self.ballots.task_counts.astype(float)

    @cached_property
    def voters(self) -> Floats:
        """(tasks,)"""
        return self.ballots.task_size.astype(float)

    @cached_property
    def apart(self) -> Floats:
        """(labels, labels) the distance on a scale, and otherwise 1 for labels that differ."""
        if self.values is None:
            return 1 - np.eye(len(self.labels))
        return np.abs(np.subtract.outer(self.values, self.values))

    @cached_property
    def distances(self) -> Floats:
        """(tasks, labels) how far each label is from the item's votes, added up."""
        return self.counts @ self.apart

    @cached_property
    def squared_distances(self) -> Floats:
        return self.distances if self.values is None else self.counts @ self.apart**2

    @cached_property
    def agreeing(self) -> Floats:
        """(tasks,) the sum over an item's votes of the share of its other votes that agree."""
        return (self.counts * (self.counts - 1)).sum(axis=1) / np.maximum(self.voters - 1, 1)

    @cached_property
    def spread(self) -> Floats:
        """(tasks,) the sum over an item's votes of their mean distance from its other votes."""
        return (self.counts * self.distances).sum(axis=1) / np.maximum(self.voters - 1, 1)

    @cached_property
    def leanings(self) -> list[tuple[Any, Floats, Any]]:
        """Each way to lean: its label (None on a scale), each label's score, each item's sum."""
        if self.values is not None:
            return [(None, self.values, self.counts @ self.values)]
        scores: Floats = np.eye(len(self.labels))
        each = zip(self.labels, scores, self.counts.T, strict=True)
        # Of two labels, a lean to one is a lean from the other.
        return list(each)[-1 if len(self.labels) <= 2 else 0 :]
