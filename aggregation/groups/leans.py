"""How high each group scores the same items, with the worker as the unit.

A worker's lean is their votes' mean distance from their items' means. An item's mean holds the
group's own votes, which pulls the group's mean lean toward zero by a known linear map; undoing it
gives the groups' effects. Every estimate is then a weighted sum of votes, whose variance is
estimated by clustering on workers, with Satterthwaite's degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from aggregation.groups.ballots import Ballots
from aggregation.votes import Floats

# A worker with this many votes counts half as much as one with very many, and nobody counts more.
HALF_WEIGHT_VOTES = 5

_TINY = 1e-12


@dataclass(frozen=True)
class Estimates:
    """A value for each group, with two standard errors of which the less favourable counts.

    One rests on the group's own workers, and holds where groups differ in spread. The other rests
    on everyone, and holds where a few workers happen to be alike.
    """

    value: Floats  # (groups,)
    errors: Floats  # (2, groups)
    freedom: Floats  # (2, groups)

    def p_values(self) -> Floats:
        size = np.where(np.abs(self.value) > 1e-9, np.abs(self.value), 0)
        return 2 * stdtr(self.freedom, -size / np.maximum(self.errors, _TINY)).max(axis=0)

    def interval(self, miss: float = 0.05) -> tuple[Floats, Floats]:
        half = (stdtrit(self.freedom, 1 - miss / 2) * self.errors).max(axis=0)
        return self.value - half, self.value + half


@dataclass(frozen=True)
class Leans:
    level: Estimates  # the group's mean score, had it seen all the shared items
    difference: Estimates  # that, less the other groups'
    of_workers: Floats  # (workers,) each one's lean
    spread: float  # the standard deviation of those within groups


class Design:
    """All that depends on who saw what, and not on what they said."""

    def __init__(self, shared: Ballots) -> None:
        self.shared, count = shared, shared.n_groups
        self.votes = np.maximum(shared.worker_size, 1)
        self.weight = shared.worker_size / (shared.worker_size + HALF_WEIGHT_VOTES)
        self.member = np.eye(count + 1)[shared.group_of, :count] * (self.weight > 0)[:, None]
        total = self.weight @ self.member
        self.share = total / total.sum()
        # (workers, groups) each worker's part in their group's mean.
        self.part = self.member * self.weight[:, None] / total
        self.voters = np.maximum(shared.task_size, 1)
        self.left_out_factor = (self.voters / np.maximum(self.voters - 1, 1))[shared.task]

        seen = self._by_vote(np.ones(len(shared)))
        self.make_up = seen @ self.member / self.voters[:, None]
        self.pull = seen @ (self.part / self.votes[:, None]) / self.voters[:, None]
        shrinking = np.eye(count) - self.part.T @ (seen.T @ self.make_up / self.votes[:, None])
        root = np.sqrt(self.share)
        undo = np.linalg.pinv(root[:, None] * shrinking, rcond=1e-10) * root
        self.effects = (np.eye(count) - self.share) @ undo

        # How much of each estimate's variance a worker would bring, if all were alike.
        reach = self._influence(self.votes, seen)
        self.expected = reach**2 / np.maximum(self.weight, _TINY)[:, None]
        alike = (self.member.T @ self.expected) ** 2 / (self.member.T @ self.expected**2 + 1e-300)
        self.freedom = np.maximum(alike - 1, 1)

    def leans(self, scores: Floats) -> Leans:
        """Compare the groups on a score for each label."""
        return self.of_votes(scores[self.shared.label])

    def of_votes(self, given: Floats, regrow: Floats | float = 1) -> Leans:
        """Compare the groups on a score for each of the shared votes.

        `regrow` (groups,) undoes any shrinking of the groups' effects in those scores.
        """
        shared, count = self.shared, self.shared.n_groups
        means = np.bincount(shared.task, given, shared.n_tasks) / self.voters
        of_workers = self._sum_by_worker(given - means[shared.task]) / self.votes
        effects = self.effects @ (of_workers @ self.part)
        overall = self.weight @ (self._sum_by_worker(given) / self.votes) / self.weight.sum()

        left = given - effects[shared.group] - (means - self.make_up @ effects)[shared.task]
        left *= self.left_out_factor
        sums = self._sum_by_worker(left)
        squares = self._influence(sums, self._by_vote(left)) ** 2
        # As in a jackknife: a worker draws their group's mean toward themselves, too.
        by_group = self.member.T @ (squares / (1 - self.part.sum(axis=1, keepdims=True)) ** 2)
        own = by_group.sum(axis=0)
        own_freedom = own**2 / ((by_group**2 / self.freedom).sum(axis=0) + 1e-300)
        spare = max(self.member.sum() - count, 1)
        pooled = self.weight @ (sums / self.votes) ** 2 / spare * self.expected.sum(axis=0)

        means = of_workers @ self.member / self.member.sum(axis=0)
        within = of_workers - self.member @ means
        effects = effects * regrow
        errors = np.sqrt([own, pooled]) * np.resize(regrow, 2 * count)
        freedom = np.array([np.maximum(own_freedom, 1), np.full(2 * count, spare)])
        return Leans(
            Estimates(overall + effects, errors[:, :count], freedom[:, :count]),
            Estimates(effects / (1 - self.share), errors[:, count:], freedom[:, count:]),
            of_workers,
            float(np.sqrt(within @ within / spare)),
        )

    def _influence(self, sums: Floats, by_vote: sparse.csr_array) -> Floats:
        """(workers, 2 * groups) what each worker's amounts add to the levels and differences."""
        means = (sums / self.votes)[:, None]
        effects = (self.part * means - by_vote.T @ self.pull) @ self.effects.T
        overall = means * self.weight[:, None] / self.weight.sum()
        return np.hstack([overall + effects, effects / (1 - self.share)])

    def _by_vote(self, amounts: Floats) -> sparse.csr_array:
        starts = np.append(0, self.shared.task_size.cumsum())
        shape = self.shared.n_tasks, len(self.votes)
        return sparse.csr_array((amounts, self.shared.worker, starts), shape=shape)

    def _sum_by_worker(self, amounts: Floats) -> Floats:
        return np.bincount(self.shared.worker, amounts, len(self.votes)).astype(float, copy=False)
