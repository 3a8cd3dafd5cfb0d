"""The DLA paper's six measures, with bootstrap intervals.

The tests compare them with sklearn.metrics, whose checks of its input make the bootstrap 60 times
slower.
"""

import numpy as np
import pandas as pd

RESAMPLES = 1000


def measure(actual: np.ndarray, probas: np.ndarray, seed: int) -> pd.DataFrame:
    """Score probabilities (items x classes) against class codes: measure, value, low, high.

    The bootstrap reweights items (Rubin 1981), so that no resample loses a rare class.
    """
    predicted = probas.argmax(axis=1)
    ranks = [np.unique(column, return_inverse=True)[1] for column in probas.T]
    rng = np.random.default_rng(seed)
    values = _scores(actual, predicted, ranks, np.ones(len(actual)))
    resampled = pd.DataFrame(
        _scores(actual, predicted, ranks, rng.exponential(size=len(actual)))
        for _ in range(RESAMPLES)
    )
    table = pd.DataFrame(
        {"value": values, "low": resampled.quantile(0.025), "high": resampled.quantile(0.975)}
    )
    return table.loc[list(values)].rename_axis("measure").reset_index()


def _scores(
    actual: np.ndarray, predicted: np.ndarray, ranks: list[np.ndarray], weights: np.ndarray
) -> dict[str, float]:
    """All but accuracy are plain means over the classes in `actual`."""
    hits, real, called = (
        np.bincount(codes, mass, minlength=len(ranks))
        for codes, mass in (
            (actual, weights * (actual == predicted)),
            (actual, weights),
            (predicted, weights),
        )
    )
    present = np.flatnonzero(real)
    hits, real, called = hits[present], real[present], called[present]
    scores = {"accuracy": hits.sum() / real.sum()}
    if len(present) > 1:
        scores["AUC"] = np.mean([_auc(actual == k, ranks[k], weights) for k in present])
    scores |= {
        "precision": np.mean(hits / np.where(called > 0, called, 1)),
        "recall": np.mean(hits / real),
        "F1": np.mean(2 * hits / (real + called)),
        "Jaccard": np.mean(hits / (real + called - hits)),
    }
    return {name: float(score) for name, score in scores.items()}


def _auc(is_positive: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> float:
    positive = np.bincount(ranks, weights * is_positive)
    negative = np.bincount(ranks, weights * ~is_positive)
    return positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum())
