"""The ways in which methods score an item's labels, each of which can be split vote by vote."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp

from aggregation.methods.numerics import blocks, widened
from aggregation.votes import Floats, Ints, Votes


@dataclass(frozen=True)
class Parts:
    """Amounts that add up to each item's scores."""

    votes: Floats  # (votes, labels)
    others: dict[str, Floats] = field(default_factory=dict)  # by name, each (tasks, labels)

    def totals(self, votes: Votes) -> Floats:
        by_label = [np.bincount(votes.task, column, votes.n_tasks) for column in self.votes.T]
        return np.reshape(by_label, (votes.n_labels, votes.n_tasks)).T + sum(self.others.values())


class Scores(ABC):
    """Log-probabilities, up to a constant for each item, unless the method shares out weight."""

    @abstractmethod
    def parts(self, votes: Votes) -> Parts: ...

    def totals(self, votes: Votes) -> Floats:
        """(tasks, labels) the sum of the parts."""
        return self.parts(votes).totals(votes)


@dataclass(frozen=True)
class ByVote(Scores):
    """Each vote adds its own amounts."""

    amounts: Floats  # (votes, labels)

    def parts(self, votes: Votes) -> Parts:
        return Parts(self.amounts)


@dataclass(frozen=True)
class ByWorker(Scores):
    """A vote adds the same amounts on whichever item its worker casts it."""

    table: Floats  # (workers, vote, labels)
    prior: Floats | float = 0.0  # (labels,)

    def parts(self, votes: Votes) -> Parts:
        prior = np.broadcast_to(self.prior, votes.task_counts.shape)
        return Parts(self.table[votes.worker, votes.label], {"prior": prior})

    def totals(self, votes: Votes) -> Floats:
        return votes.sum_by_task(self.table) + self.prior


@dataclass(frozen=True)
class ByHiddenState(Scores):
    """An item also has a hidden state, such as its slant, which is summed out.

    A label's score is then its prior, plus each vote's log-likelihood averaged over the states
    that would go with that label, less the divergence of those states from their prior.
    """

    table: Floats  # (workers, vote, labels or 1, states) log-likelihoods
    prior: Floats  # (labels, states) the log of their joint prior

    def parts(self, votes: Votes) -> Parts:
        seen = votes.sum_by_task(self.table)
        totals = logsumexp(seen + self.prior, axis=2)
        states = np.exp(seen + self.prior - totals[:, :, None])
        amounts = np.zeros((len(votes), votes.n_labels))
        for state in range(states.shape[2]):
            amounts += (
                states[votes.task, :, state] * self.table[votes.worker, votes.label, :, state]
            )
        prior = np.broadcast_to(logsumexp(self.prior, axis=1), totals.shape)
        divergence = (states * seen).sum(axis=2) + prior - totals
        return Parts(amounts, {"prior": prior, "item": -divergence})

    def totals(self, votes: Votes) -> Floats:
        seen, totals = votes.sum_by_task(self.table), np.empty(votes.task_counts.shape)
        for rows in blocks(votes.n_tasks):
            scores = np.add(seen[rows], self.prior, order="F")
            largest = scores.max(axis=2, keepdims=True)
            totals[rows] = largest[:, :, 0] + np.log(np.exp(scores - largest).sum(axis=2))
        return totals


@dataclass(frozen=True)
class Blend(Scores):
    """A weighted sum of other scores."""

    terms: Sequence[tuple[Floats | float, Scores]]  # a factor for all tasks, or as (tasks, 1)
    others: dict[str, Floats] = field(default_factory=dict)  # by name, each (tasks, labels)

    def parts(self, votes: Votes) -> Parts:
        amounts = np.zeros((len(votes), votes.n_labels))
        others = dict(self.others)
        for factor, scores in self.terms:
            parts, by_task = scores.parts(votes), np.broadcast_to(factor, (votes.n_tasks, 1))
            amounts += by_task[votes.task] * parts.votes
            for name, part in parts.others.items():
                others[name] = others.get(name, 0) + by_task * part
        return Parts(amounts, others)

    def totals(self, votes: Votes) -> Floats:
        terms = [factor * scores.totals(votes) for factor, scores in self.terms]
        return np.sum(terms, axis=0) + sum(self.others.values())


@dataclass(frozen=True)
class OnSomeTasks(Scores):
    """Scores that were fitted to the tasks at `rows`, which have all the votes."""

    scores: Scores
    rows: Ints

    def parts(self, votes: Votes) -> Parts:
        parts = self.scores.parts(votes.only(self.rows))
        others = {n: widened(part, self.rows, votes.n_tasks) for n, part in parts.others.items()}
        return Parts(parts.votes, others)
