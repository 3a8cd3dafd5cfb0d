"""Fit the crowd as a mixture of ordinary workers and three kinds of unusual ones.

Items have a hidden state and workers a hidden type, both on small grids, and a table gives each
type's chance of voting for the second label in each state. How the ordinary types are spread is
learned from the crowd, so a worker is unusual only by this crowd's standard.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from aggregation.methods.hidden_states import fit_of_each_type
from aggregation.methods.numerics import blocks, softmax
from aggregation.votes import Floats, Ints, Votes

KINDS = ("ordinary", "one-sided", "coin-flipper", "contrarian")
ORDINARY, ONE_SIDED, COIN_FLIPPER, CONTRARIAN = range(len(KINDS))
KIND_PSEUDO_COUNTS = np.array([5, 0.3, 0.3, 0.3])

# Each unusual kind's equally likely types: the chance of a vote for the second label when the
# first is true, and when the second is.
_TOWARD_SECOND = np.array([[0.8, 0.8], [0.87, 0.87], [0.74, 0.97], [0.93, 0.93], [0.99, 0.99]])
UNUSUAL = (
    np.vstack([_TOWARD_SECOND, 1 - _TOWARD_SECOND[:, ::-1]]),
    np.array([[rate, rate] for rate in (0.38, 0.5, 0.5, 0.5, 0.5, 0.5, 0.62)]),
    np.array(
        [
            [first, 1 - second]
            for first in (0.52, 0.67, 0.81, 0.95)
            for second in (0.52, 0.67, 0.81, 0.95)
            if first + second > 1.3
        ]
    ),
)

ROUNDS = 12
TOLERANCE = 2e-3


@dataclass(frozen=True)
class Hypothesis:
    """One description of how ordinary workers vote."""

    chances: Floats  # (types, states) chance of a vote for the second label
    traits: Ints  # (traits, types) each type's place on each trait's grid
    truth: Ints  # (states,) the true label


@dataclass(frozen=True)
class Mixture:
    """Each vote is judged against what the other votes on its item say, never against itself."""

    evidence: Floats  # (workers, kinds) log-likelihood of the worker's votes
    shares: Floats  # (kinds,) how common each kind is
    second: Floats  # (votes,) chance that the second label is true, leaving this vote out

    @property
    def score(self) -> float:
        """How well the fit predicts the whole crowd."""
        return float(logsumexp(self.evidence + np.log(self.shares), axis=1).sum())


def fit_mixture(votes: Votes, hypothesis: Hypothesis, items: Floats) -> Mixture:
    """Mean-field EM, from a first guess `items` at each item's state."""
    truth = hypothesis.truth
    tables = [hypothesis.chances, *(types[:, truth] for types in UNUSUAL)]
    sizes = [len(types) for types in tables]
    kind = np.repeat(np.arange(len(KINDS)), sizes)
    chances = np.vstack(tables)
    chances = np.stack([1 - chances, chances], axis=1).astype(np.float32)  # types, label, state
    table = np.log(chances).reshape(len(kind), -1)
    ruled_out = (truth != votes.gold[votes.checked, None]) * -1e9
    voted = votes.worker_counts.any(axis=1).astype(np.float32)

    within = 1 / np.repeat(sizes, sizes)
    shares = KIND_PSEUDO_COUNTS / KIND_PSEUDO_COUNTS.sum()
    for _ in range(ROUNDS):
        seen = votes.sum_by_answer(items).reshape(votes.n_workers, -1).astype(np.float32)
        prior = np.log(shares[kind] * within).astype(np.float32)
        workers = softmax((table @ seen.T).T + prior)
        members = voted @ workers
        shares = np.bincount(kind, members) + KIND_PSEUDO_COUNTS
        shares /= shares.sum()
        within[kind == ORDINARY] = _spread(hypothesis.traits, members[kind == ORDINARY])

        messages = (workers @ table).reshape(votes.n_workers, 2, len(truth))
        scores = votes.sum_by_task(messages) + np.log(votes.has_votes @ items + 0.5)
        scores[votes.checked] += ruled_out
        items, earlier = softmax(scores), items
        if np.abs(items - earlier).sum() < TOLERANCE * votes.n_tasks:
            break

    fits = fit_of_each_type(votes, items, messages, chances) + np.log(within)
    evidence = [logsumexp(fits[:, kind == one], axis=1) for one in range(len(KINDS))]
    second, undo = np.empty(len(votes)), np.exp(-messages).reshape(-1, len(truth))
    for rows in blocks(len(votes)):
        others = items[votes.task[rows]] * undo[votes.answer[rows]]
        second[rows] = others @ truth / others.sum(axis=1)
    return Mixture(np.stack(evidence, axis=1), shares, second)


def _spread(traits: Ints, members: Floats) -> Floats:
    """Smooth the counts of ordinary types into one histogram for each trait."""
    prior = np.ones(len(members))
    for place in traits:
        prior *= (np.bincount(place, members + 1 / len(members))[place]) / np.bincount(place)[place]
    return prior / prior.sum()
