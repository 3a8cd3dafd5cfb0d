"""Splits that keep an item's own votes away from whatever predicts it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from aggregation.votes import Ints


def splits(is_known: NDArray[np.bool_], n_folds: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield known rows to learn from and other rows to predict, until all are predicted.

    The known rows are dealt out evenly, in an order that no pattern in the ids can line up with.
    """
    order = np.lexsort([np.random.default_rng(0).random(len(is_known)), is_known])
    folds = order.argsort() % n_folds
    for fold in np.unique(folds):
        yield np.flatnonzero(is_known & (folds != fold)), np.flatnonzero(folds == fold)


def at_most(rows: Ints, size: int) -> Ints:
    """A fixed sample of `rows`."""
    return rows if len(rows) <= size else np.random.default_rng(0).choice(rows, size, replace=False)
