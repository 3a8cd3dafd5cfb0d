"""Samejima's graded response model: items lie on a scale that each worker reads in their own way.

    logit P(vote is above step k) = slope * position[item] + offset - spread * threshold[k]

A lenient or strict worker has an offset, one who keeps to the middle a wide spread, and one who
guesses no slope. Items and workers each keep a posterior over a grid, updated in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from aggregation.methods.base import Estimate
from aggregation.methods.hidden_states import update_items
from aggregation.methods.numerics import cell_widths, grid_interval, normalize, softmax
from aggregation.methods.resuming import ResumableMethod, Start
from aggregation.methods.scores import ByHiddenState
from aggregation.scales import values_of
from aggregation.votes import Floats, Votes

POSITIONS = np.linspace(-3, 3, 25)
USUAL_POSITIONS = np.log(softmax(-(POSITIONS[None] ** 2) / 2)[0])
GRIDS = np.array([0, 0.6, 1.2, 2, 3, 4.5]), np.linspace(-4, 4, 13), np.array([0.5, 1, 1.7])
SLOPE, OFFSET, SPREAD = (cells.ravel() for cells in np.meshgrid(*GRIDS, indexing="ij"))
# (types, positions)
READING = SLOPE[:, None] * POSITIONS + OFFSET[:, None]
LAPSE = 0.01


class Round(NamedTuple):
    steps: Floats  # (tasks,) the expected place on the scale, from 0 to 1
    items: Floats  # (tasks, positions) posterior
    messages: Floats  # (workers, vote, positions) expected log-likelihoods
    # (vote, positions) how the average worker votes, and how those who read the scale best do.
    typical: Floats
    keen: Floats
    evidence: float


@dataclass(kw_only=True, eq=False)
class GradedResponse(ResumableMethod):
    """Learns `items_.rating`: the mean that an item would get if every worker rated it."""

    def estimate(self, votes: Votes) -> Estimate:
        fit, converged = self._converge(_rounds(votes, self.start))
        ratings = values_of(votes.labels) @ fit.typical
        low, high = (
            np.interp(end, np.linspace(0, 1, len(ratings)), ratings)
            for end in grid_interval(fit.items, cell_widths(len(POSITIONS)))
        )
        scores = ByHiddenState(fit.messages[:, :, None], USUAL_POSITIONS + np.log(fit.keen))
        return Estimate(
            probas=softmax(scores.totals(votes)),
            scores=scores,
            vote_weights=np.zeros(votes.worker_counts.shape),
            items=rating_columns(votes, fit.items @ ratings, low, high),
            converged=converged,
            evidence=fit.evidence,
            summary="Items were placed on the scale, allowing for how each worker uses it.",
        )


def rating_columns(votes: Votes, mean: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    columns = {"rating": mean, "rating_low": low.clip(max=mean), "rating_high": high.clip(mean)}
    return {name: np.where(votes.has_votes, column, np.nan) for name, column in columns.items()}


def _rounds(votes: Votes, start: Start | None) -> Iterator[Round]:
    cast = votes.worker_counts.sum(axis=0) + 0.5
    above = 1 - cast.cumsum()[:-1] / cast.sum()
    thresholds = -1.5 * logit(above)
    population = softmax(-((SLOPE - 1.5) ** 2 + OFFSET**2 + 4 * np.log(SPREAD) ** 2)[None] / 2)[0]
    workers = np.tile(population, (votes.n_workers, 1))
    if start:
        table = np.log(_chances(thresholds)).reshape(len(population), -1)
        seen = votes.sum_by_answer(update_items(votes, start.table, USUAL_POSITIONS)[0])
        workers = softmax(seen.reshape(votes.n_workers, -1) @ table.T + np.log(population))
    steps = np.linspace(0, 1, votes.n_labels)
    while True:
        chances = _chances(thresholds)
        table = np.log(chances).reshape(len(chances), -1)
        messages = (workers @ table).reshape(votes.n_workers, votes.n_labels, -1)
        items, evidence = update_items(votes, messages, USUAL_POSITIONS)
        informative = votes.worker_counts.sum(axis=1) @ workers * SLOPE**2
        crowds = normalize(np.array([votes.has_voted @ workers, informative]))
        typical, keen = np.tensordot(crowds, chances, axes=1)
        yield Round(items @ (steps @ typical), items, messages, typical, keen, evidence)

        seen = votes.sum_by_answer(items)
        workers = softmax(seen.reshape(votes.n_workers, -1) @ table.T + np.log(population))
        population = _population(votes.has_voted @ workers)
        thresholds = _refit(thresholds, workers.T @ seen.sum(axis=1), above)


def _above(thresholds: Floats) -> Floats:
    """(types, steps, positions) the chance of a vote above each step."""
    return expit(READING[:, None] - np.outer(SPREAD, thresholds)[:, :, None])


def _chances(thresholds: Floats) -> Floats:
    """(types, vote, positions)"""
    between = -np.diff(_above(thresholds), axis=1, prepend=1, append=0)
    return (1 - LAPSE) * between + LAPSE / between.shape[1]


def _refit(thresholds: Floats, met: Floats, above: Floats) -> Floats:
    """Take a Newton step toward the thresholds at which `above` of all votes lie above each step.

    `met` (types, positions) is how many votes each type of worker cast at each position.
    """
    chances, weights = _above(thresholds), met / met.sum()
    expected = np.einsum("tp,tkp->k", weights, chances)
    slope = np.einsum("tp,t,tkp->k", weights, SPREAD, chances * (1 - chances))
    return np.sort(thresholds + ((expected - above) / slope.clip(1e-9)).clip(-1, 1))


def _population(members: Floats) -> Floats:
    """Smoothed, independent priors over slope, offset and spread."""
    cells = members.reshape([len(grid) for grid in GRIDS])
    slopes, offsets, spreads = (np.einsum(f"abc->{axis}", cells) + 0.2 for axis in "abc")
    prior = np.einsum("a,b,c->abc", slopes, offsets, spreads).ravel()
    return prior / prior.sum()
