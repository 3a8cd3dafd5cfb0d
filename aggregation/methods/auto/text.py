"""Predict each item's scores from its text, by a regression that never saw its votes."""

import numpy as np
import pandas as pd

from aggregation.votes import Floats, Votes

FOLDS = 5


def predict(texts: pd.Series, votes: Votes, scores: Floats) -> Floats:
    # Imported here, since scikit-learn takes a second to load.
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sklearn.linear_model import Ridge

    predicted = np.zeros_like(scores)
    rows = texts.index.to_numpy()
    voted = votes.has_votes[rows] > 0
    if voted.sum() < 4 * FOLDS:
        return predicted
    counts = HashingVectorizer(n_features=2**16, alternate_sign=False, norm=None).transform(texts)
    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    folds = np.random.default_rng(0).permutation(voted.cumsum().max())[voted.cumsum() - 1] % FOLDS
    for fold in range(FOLDS):
        seen = voted & (folds != fold)
        ridge = Ridge(alpha=3).fit(features[seen], scores[rows[seen]])
        predicted[rows[folds == fold]] = ridge.predict(features[folds == fold]) - ridge.intercept_
    return predicted
