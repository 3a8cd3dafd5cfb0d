"""The 90% intervals that every diagnostic carries, and two-parameter fits for each worker."""

import numpy as np

from aggregation.votes import Floats


def with_interval(name: str, value: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def invert(a: Floats, b: Floats, d: Floats) -> Floats:
    """(2, 2, workers) the inverse of each worker's [[a, b], [b, d]], faster than LAPACK's."""
    return np.array([[d, -b], [-b, a]]) / (a * d - b * b)


def solve(inverse: Floats, right: Floats) -> Floats:
    """(workers, 2) each worker's `inverse` applied to their row of `right`."""
    return np.einsum("ijw,wj->wi", inverse, right)
