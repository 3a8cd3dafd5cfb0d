"""The multidimensional model of Welinder, Branson, Belongie and Perona (NIPS 2010).

An item is a point drawn around (-1, 0) or (1, 0) by its class. A worker looks along their own
direction: P(second label) = Phi(direction . point - threshold). The paper estimates each point;
here the points are integrated out on a grid, so that a few votes cannot be explained away.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from aggregation import references as cited
from aggregation.methods.base import Estimate, IterativeMethod
from aggregation.methods.numerics import log_likelihood_ratios, normalize, softmax, softmax_in_place
from aggregation.methods.parameters import iterations, tolerance
from aggregation.methods.scores import ByHiddenState
from aggregation.votes import Floats, Votes

SPREAD = 0.8
POINTS = np.array([(x, y) for x in np.linspace(-2.8, 2.8, 8) for y in (-1.2, 0, 1.2)])
POINT_GIVEN_CLASS = softmax(-((POINTS - [[[-1, 0]], [[1, 0]]]) ** 2).sum(axis=2) / SPREAD**2 / 2)
CLASS_GIVEN_POINT = normalize(POINT_GIVEN_CLASS.T)

# A worker's traits are their direction's two parts and their threshold.
DESIGN = np.column_stack([POINTS, -np.ones(len(POINTS))])
PRIOR_MEAN = np.array([1.0, 0, 0])
PRIOR_PRECISION = np.array([1, 1, 1 / 9])
SIGNS = np.array([[-1], [1]])
MOMENTUM = 0.85


@dataclass(kw_only=True, eq=False)
class Multi(IterativeMethod):
    """EM with one Newton step a round.

    `workers_` has `competence` (the direction's part along the classes), `school` (its part across
    them) and `threshold` (positive leans to the first label); `items_.signal` is along the classes.
    """

    name = "multi"
    title = "Multidimensional wisdom of crowds"
    references = (cited.MULTI,)
    description = (
        "Learns what each worker looks at in an item and how much it takes to convince them, "
        "which separates skill from strictness."
    )
    binary_only = True

    n_iter: int = iterations(300)
    tol: float = tolerance(1e-4)

    def estimate(self, votes: Votes) -> Estimate:
        (probas, where, traits), converged = self._converge(self._rounds(votes))
        log_chances = log_ndtr(_margins(traits))
        confusion = np.exp(log_chances) @ POINT_GIVEN_CLASS.T
        return Estimate(
            probas=probas,
            scores=ByHiddenState(log_chances[:, :, None], np.log(POINT_GIVEN_CLASS / 2)),
            vote_weights=log_likelihood_ratios(confusion) * votes.has_voted[:, None],
            workers=dict(zip(("competence", "school", "threshold"), traits.T, strict=True)),
            items={"signal": where @ POINTS[:, 0]},
            converged=converged,
            summary="Votes were weighed by each worker's competence, viewpoint and threshold.",
        )

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, Floats, Floats]]:
        traits = np.tile(PRIOR_MEAN, (votes.n_workers, 1))
        # With all schools equal the second axis would never be used. Leans tell workers apart.
        traits[:, 1] = normalize(votes.worker_counts + 1)[:, 1] - 0.5
        log_prior = np.log(POINT_GIVEN_CLASS.mean(axis=0))
        gold_shift = np.log(CLASS_GIVEN_POINT.T)[votes.gold[votes.checked]]
        pace = np.zeros_like(traits)
        while True:
            margins = _margins(traits)
            log_chances = log_ndtr(margins)
            where = votes.sum_by_task(log_chances)
            where += log_prior
            where[votes.checked] += gold_shift
            softmax_in_place(where)
            yield votes.with_gold(where @ CLASS_GIVEN_POINT), where, traits
            step = _step(traits, votes.sum_by_answer(where), margins, log_chances)
            # EM creeps here, so it keeps its pace for as long as the steps agree with it.
            pace = step + MOMENTUM * pace * (np.vdot(step, pace) > 0)
            traits = traits + pace


def _margins(traits: Floats) -> Floats:
    """Return the probit of each vote as (workers, labels, points)."""
    return SIGNS * (traits @ DESIGN.T)[:, None, :]


def _step(traits: Floats, counts: Floats, margins: Floats, log_chances: Floats) -> Floats:
    """Return a Newton step of every worker's probit regression on their expected votes."""
    mills = np.exp(-(margins**2) / 2 - log_chances) / np.sqrt(2 * np.pi)
    gradient = (counts * mills * SIGNS).sum(axis=1) @ DESIGN
    gradient -= PRIOR_PRECISION * (traits - PRIOR_MEAN)
    curvature = (counts * mills * (mills + margins)).sum(axis=1)
    hessian = np.tensordot(curvature, DESIGN[:, :, None] * DESIGN[:, None, :], axes=1)
    return np.linalg.solve(hessian + np.diag(PRIOR_PRECISION), gradient[:, :, None])[:, :, 0]
