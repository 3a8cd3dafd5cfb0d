"""Predict the votes on each item from its text, by a regression that never saw those votes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from aggregation.methods.auto.folds import splits
from aggregation.votes import Floats, Ints

RIDGE = 3.0
# With fewer voted texts than this, no regression could earn any trust.
FEWEST_TEXTS = 10
# More folds leave more texts to learn from, which matters only while they are few.
FOLDS, FOLDS_OF_MANY, MANY_FEATURES = 10, 3, 1_500_000


@dataclass(eq=False)
class TextModel:
    """Keeps the features of `texts`, which are by the task's position, for any number of fits."""

    texts: pd.Series

    def predict(self, shares: Floats, is_known: NDArray[np.bool_]) -> Floats:
        """Return (tasks, labels) how far each text is expected to move its item's vote `shares`.

        The regression learns from plain shares. Votes weighed by a fitted model would carry an
        item's own votes back to it, through what they say about its workers.
        """
        moved = np.zeros(shares.shape)
        if np.count_nonzero(is_known[self.texts.index]) < FEWEST_TEXTS:
            return moved
        rows, features = self._features
        if not features.nnz or np.count_nonzero(is_known[rows]) < FEWEST_TEXTS:
            return moved
        # Imported here, since scikit-learn takes longer to load than most fits take.
        from sklearn.linear_model import Ridge

        ridge = Ridge(RIDGE, fit_intercept=False, copy_X=False, solver="sparse_cg", tol=0.01)
        n_folds = FOLDS_OF_MANY if features.nnz > MANY_FEATURES else FOLDS
        for seen, unseen in splits(is_known[rows], n_folds):
            # Shares sum to 1, so the first label needs no regression of its own.
            target = shares[rows[seen], 1:]
            ridge.fit(features[seen], (target - target.mean(axis=0)).astype(np.float32))
            found = ridge.predict(features[unseen])
            moved[rows[unseen], 1:] = found.reshape(len(unseen), -1)
        moved[:, 0] = -moved.sum(axis=1)
        return moved

    @cached_property
    def _features(self) -> tuple[Ints, sparse.csr_array]:
        """The tasks whose text is not blank, and their features."""
        from aggregation.methods.auto import words

        texts = words.readable(self.texts)
        # The folds follow this order, which must not change when the tasks are named otherwise.
        texts = texts.sort_values(kind="stable")
        return texts.index.to_numpy(), words.features(texts)
