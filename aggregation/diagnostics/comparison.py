"""Compare each worker with the others on the same items, for any number of labels.

No model is fitted: every figure is a mean or a correlation over the worker's votes, and so can be
checked by hand. Each pass over the votes handles one label, which bounds the memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aggregation.adaptive import SAMPLED, clarity, stage_means, stages
from aggregation.intervals import Z
from aggregation.votes import Floats, Ints, Votes


class Measure(NamedTuple):
    """A figure for each worker, and its standard error. NaN without votes to compare."""

    value: Floats
    error: Floats

    def interval(self, bound: float) -> tuple[Floats, Floats, Floats]:
        low, high = (self.value + sign * Z * self.error for sign in (-1, 1))
        return self.value, low.clip(-bound), high.clip(max=bound)


class Gap(NamedTuple):
    """Each worker's mean of something, and the others' mean on the same items."""

    own: Floats
    others: Floats
    difference: Measure


@dataclass(frozen=True, eq=False)
class Comparison:
    """The votes that can be compared: those on an item with another vote or a gold label."""

    votes: Votes
    task: Ints
    worker: Ints
    label: Ints
    stage: Ints | None  # if some votes are adaptive

    @classmethod
    def of(cls, votes: Votes) -> "Comparison":
        kept = ((votes.task_counts.sum(axis=1) > 1) | (votes.gold >= 0))[votes.task]
        stage = stages(votes)
        columns = votes.task[kept], votes.worker[kept], votes.label[kept]
        return cls(votes, *columns, None if stage is None else stage[kept])

    @cached_property
    def count(self) -> Ints:
        """(workers,) their votes that can be compared."""
        return np.bincount(self.worker, minlength=self.votes.n_workers)

    def gap(self, worth: Floats) -> Gap:
        """Compare means, where a vote for each label counts as its `worth` (labels,)."""
        own, others = worth[self.label], self._others(worth)
        apart = own - others
        if self.stage is not None:
            # A surprising first vote is the likelier to have others beside it.
            apart = apart - stage_means(self.stage, apart)[self.stage]
        scatter = self._mean(self._centred(apart) ** 2)
        # One imaginary vote that is a whole step off keeps a few like votes from seeming certain.
        error = np.sqrt((scatter + 1 / self._size) / (self._size - 1).clip(1))
        return Gap(self._mean(own), self._mean(others), Measure(self._mean(apart), error))

    def correlation(self, worths: Floats) -> Measure:
        """How closely each worker's votes follow the others', or gold where there is some.

        Each row of `worths` (dimensions, labels) is one way in which labels differ. A habit plays
        no part, since each worker's own means are taken out first.
        """
        products, own, others = self._moments(worths)
        # Someone who always gives one label follows nothing: their correlation is 0.
        own_spread, others_spread = (self._mean(part) + 1e-9 for part in (own, others))
        together = products / np.sqrt(own_spread * others_spread)[self.worker]
        value = self._mean(together)
        spreads = own / own_spread[self.worker] + others / others_spread[self.worker]
        influence = together - value[self.worker] * spreads / 2
        error = np.sqrt((self._mean(influence**2) + 3 / self._size) / self._size)
        if self.stage is not None:
            sample = Comparison.of(self.votes.as_even(np.asarray(stages(self.votes) == SAMPLED)))
            standard = _pooled(*sample._moments(worths).sum(axis=1))
            skill = _pooled(*(stage_means(self.stage, part) for part in (products, own, others)))
            shown = self._mean(clarity(skill, float(standard))[self.stage])
            value, error = (value / shown).clip(-1, 1), error / shown
        # Where the others never vary, nothing shows whether the worker would follow them.
        return Measure(np.where(others_spread > 1e-6, value, np.nan), error)

    def _moments(self, worths: Floats) -> Floats:
        """(3, votes) the product of a vote's deviation and the others', and the square of each."""
        moments = np.zeros((3, len(self.label)))
        for x, y in self._deviations(worths):
            moments[0] += x * y
            moments[1] += x * x
            moments[2] += y * y
        return moments

    def _deviations(self, worths: Floats) -> Iterator[tuple[Floats, Floats]]:
        for worth in worths:
            standard = np.where(self._gold < 0, self._others(worth), worth[self._gold])
            yield self._centred(worth[self.label]), self._centred(standard)

    def _others(self, worth: Floats) -> Floats:
        """The mean of the other votes on each vote's item. Gold stands in where there are none."""
        total = (self.votes.task_counts @ worth)[self.task] - worth[self.label]
        return np.where(self._rest, total / self._rest.clip(1), worth[self._gold])

    def _mean(self, values: Floats) -> Floats:
        return np.bincount(self.worker, values, minlength=self.votes.n_workers) / self._size

    def _centred(self, values: Floats) -> Floats:
        return values - self._mean(values)[self.worker]

    @cached_property
    def _size(self) -> Floats:
        return np.where(self.count, self.count, np.nan)

    @cached_property
    def _rest(self) -> Ints:
        return self.votes.task_counts.sum(axis=1)[self.task] - 1

    @cached_property
    def _gold(self) -> Ints:
        return self.votes.gold[self.task]


def _pooled(products: Floats, own: Floats, others: Floats) -> Floats:
    return products / np.sqrt(own * others + 1e-12)
