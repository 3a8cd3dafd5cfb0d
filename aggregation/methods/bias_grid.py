"""Mean-field inference for the confirmation-bias model, on a grid.

An item has a slant s and a truth z, which is 0 for the preferred label. A worker who takes a side
c has a confirmation bias b. With a shared strictness a, and a lapse rate for slips:

    P(vote = preferred) = (1 - lapse) * exp(-a * (b * (s - c)^2 + (1 - b) * z)) + lapse / 2

One free slant per item could explain away its votes, so none of the four is a point estimate:
each item keeps a posterior over (z, s) and each worker over their types, updated in turn.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aggregation.methods import worker_types
from aggregation.methods.hidden_states import fit_of_each_type, update_items
from aggregation.methods.numerics import log_likelihood_ratios, posterior, softmax
from aggregation.methods.scores import ByHiddenState
from aggregation.methods.worker_types import AXIS, BIAS, SIDE, SIDED
from aggregation.votes import Floats, Votes


def distance(side: Floats, bias: Floats, slant: Floats, truth: np.ndarray) -> Floats:
    """How far an item is from earning the preferred label. `truth` is 0 where that is true."""
    return bias * (slant - side) ** 2 + (1 - bias) * truth


def preferred_chance(apart: Floats, strictness: Floats | float, lapse: float = 0) -> Floats:
    """P(vote = preferred) at a `distance`."""
    return (1 - lapse) * np.exp(-strictness * apart) + lapse / 2


TRUTH, SLANT = np.repeat([0, 1], len(AXIS)), np.tile(AXIS, 2)
# (sided types, item cells)
DISTANCE = distance(SIDE[:, None], BIAS[:, None], SLANT, TRUTH)

# The centres of wide priors, which matter only when there are few votes.
USUAL_STRICTNESS, USUAL_LAPSE = 2.0, 0.02


class BiasFit(NamedTuple):
    means: Floats  # (2, tasks) the posterior means of z and s
    items: Floats  # (tasks, item cells) posterior
    messages: Floats  # (workers, vote, item cells) expected log-likelihoods
    prior: Floats  # (item cells,) in logs
    members: Floats  # (types,) the expected number of workers
    agreement: Floats  # (sided types, item cells) the chance of a vote for the preferred label
    preferred: int
    evidence: float  # a lower bound on the log-probability of the votes

    @property
    def scores(self) -> ByHiddenState:
        table = self.messages.reshape(len(self.messages), 2, 2, len(AXIS))
        by_label = _by_label(self.preferred)
        return ByHiddenState(table[:, :, by_label], self.prior.reshape(2, -1)[by_label])

    def judge_workers(self, votes: Votes, allow_noise: bool) -> "Judgement":
        """Weigh each type for each worker, given the others' votes alone.

        While fitting, a worker's own votes shape the slants that then seem to explain them.
        """
        chances = _chances(self.agreement, allow_noise, self.preferred)
        fits = fit_of_each_type(votes, self.items, self.messages, chances)
        members = np.pad(self.members, (0, len(chances) - len(self.members)))
        workers, score = posterior(fits, np.log(worker_types.population(members)))
        by_truth = chances.reshape(-1, 2, 2, len(AXIS)).mean(axis=3)
        confusion = np.tensordot(workers, by_truth, axes=1)[:, :, _by_label(self.preferred)]
        return Judgement(workers, log_likelihood_ratios(confusion), score)


class Judgement(NamedTuple):
    workers: Floats  # (workers, types) posterior
    vote_weights: Floats
    score: float  # how well the others' votes predict each worker's


def rounds(votes: Votes, preferred: int, sides: Floats, allow_noise: bool) -> Iterator[BiasFit]:
    """Yield ever better fits from `first_sides`, with the label coded `preferred` as z = 0."""
    share = vote_share = (votes.worker_counts[:, preferred].sum() + 1) / (len(votes) + 2)
    # An item's first vote cannot tell a rare label from a strict crowd, so the share of items
    # leaves the share of votes only as far as items have further votes.
    anchor = votes.has_votes.sum() / len(votes)
    strictness, lapse = _first_strictness(share), USUAL_LAPSE
    # Only a tilt toward each worker's side: a firm start locks in the wrong axis.
    start = (1 - sides if preferred else 1 + sides) / 2
    workers = softmax(-((SIDE - start[:, None]) ** 2))
    workers = np.pad(workers, [(0, 0), (0, len(worker_types.noisy_rates(allow_noise)))])
    members: Floats = np.zeros(workers.shape[1])
    worker_cost = np.inf
    while True:
        agreement = preferred_chance(DISTANCE, strictness, lapse)
        chances = _chances(agreement, allow_noise, preferred)
        table = np.log(chances).reshape(len(chances), -1)

        messages = (workers @ table).reshape(votes.n_workers, 2, -1)
        prior = np.log(_item_prior(share))
        items, item_evidence = update_items(votes, messages, prior, truth=TRUTH ^ preferred)
        means = np.array([TRUTH, SLANT], dtype=np.float32) @ items.T
        evidence = item_evidence - worker_cost
        yield BiasFit(means, items, messages, prior, members, agreement, preferred, evidence)

        seen = votes.sum_by_answer(items).reshape(votes.n_workers, -1)
        fits = (table @ seen.T).T
        workers, worker_evidence = posterior(fits, np.log(worker_types.population(members)))
        worker_cost = np.einsum("wc,wc->", workers, fits) - worker_evidence
        counts = (workers[:, SIDED].T @ seen).reshape(chances[SIDED].shape)
        strictness, lapse = _refit(strictness, lapse, counts[:, preferred], counts.sum(axis=1))
        share = ((1 - means[0]) @ votes.has_votes + 1) / (votes.has_votes.sum() + 2)
        share += anchor * (vote_share - share)
        members = votes.has_voted @ workers


def _chances(agreement: Floats, allow_noise: bool, preferred: int) -> Floats:
    """P(vote) as (types, vote, item cells)."""
    agree = np.vstack([agreement, worker_types.noisy_rates(allow_noise)[:, TRUTH]])
    return np.stack([agree, 1 - agree][_by_label(preferred)], axis=1)


def _by_label(preferred: int) -> slice:
    """Reorders an axis that starts with the preferred label into the labels' own order."""
    return slice(None, None, -1 if preferred else 1)


def _item_prior(share: float) -> Floats:
    return np.where(TRUTH, 1 - share, share) / len(AXIS)


def _first_strictness(share: float) -> float:
    """The strictness at which the preferred label gets `share` of the votes and of the items."""
    options = np.geomspace(0.2, 20, 60)
    rates = np.array([preferred_chance(DISTANCE, a, USUAL_LAPSE).mean(axis=0) for a in options])
    return options[np.abs(rates @ _item_prior(share) - share).argmin()]


def _refit(strictness: float, lapse: float, agreed: Floats, cast: Floats) -> tuple[float, float]:
    """Take one Fisher scoring step on the log of the strictness and the log-odds of a lapse."""
    agree = preferred_chance(DISTANCE, strictness, lapse)
    by_strictness = -(agree - lapse / 2) * strictness * DISTANCE
    by_lapse = lapse * (0.5 - agree)
    slopes = np.stack([by_strictness.ravel(), by_lapse.ravel()])
    scaled = slopes / (agree * (1 - agree)).ravel()
    current = np.log([strictness, lapse / (1 - lapse)])
    usual = np.log([USUAL_STRICTNESS, USUAL_LAPSE / (1 - USUAL_LAPSE)])
    gradient = scaled @ (agreed - cast * agree).ravel() - (current - usual)
    information = (scaled * cast.ravel()) @ slopes.T + np.eye(2)
    strictness, odds = np.exp(current + np.linalg.solve(information, gradient).clip(-0.5, 0.5))
    return strictness, odds / (1 + odds)
