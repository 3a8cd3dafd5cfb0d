"""Fit two parameters for every worker at once."""

import numpy as np

from aggregation.votes import Floats


def logistic_step(
    seen: Floats, second: Floats, design: Floats, apart: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """Return Newton's step (workers, 2) for a two-parameter logistic model, and its covariance.

    `seen` (workers, vote, positions) counts votes, and `second` (workers, positions) is the chance
    of the second label, whose logit is the parameters times `design` (2, positions). The parameters
    lie `apart` from the mean of a Gaussian prior with this `precision`.
    """
    cast = seen[:, 0] + seen[:, 1]
    gradient = (seen[:, 1] - cast * second) @ design.T - apart @ precision
    covariance = invert(information(cast * second * (1 - second), design) + precision)
    return solve(covariance, gradient).clip(-1, 1), covariance


def information(weights: Floats, design: Floats) -> Floats:
    """(workers, 2, 2) the products of the rows of `design`, summed with each worker's weights."""
    return np.tensordot(weights, np.einsum("ig,jg->gij", design, design), axes=1)


def determinants(matrices: Floats) -> Floats:
    return matrices[:, 0, 0] * matrices[:, 1, 1] - matrices[:, 0, 1] ** 2


def invert(matrices: Floats) -> Floats:
    """Invert symmetric 2 x 2 matrices, without a LAPACK call for each."""
    return matrices[:, ::-1, ::-1] * [[1, -1], [-1, 1]] / determinants(matrices)[:, None, None]


def solve(inverses: Floats, right: Floats) -> Floats:
    return np.einsum("wij,wj->wi", inverses, right)
