"""Simulated people and models who label the same items."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd


class Labelled(NamedTuple):
    votes: pd.DataFrame
    predictions: pd.DataFrame
    truth: pd.Series


def simulate_models(
    accuracies: Sequence[float] = (0.9, 0.6),
    *,
    items: int = 200,
    workers: int = 10,
    votes_per_item: int = 3,
    labels: int = 2,
    people_accuracy: float = 0.8,
    seed: int = 0,
) -> Labelled:
    """The models m0, m1 and so on have these `accuracies`. A wrong label is any of the others."""
    random = np.random.default_rng(seed)
    truth = random.integers(labels, size=items)

    def table(task: np.ndarray, worker: np.ndarray, accuracy: float | np.ndarray) -> pd.DataFrame:
        slips = random.integers(1, labels, len(task)) * (random.random(len(task)) > accuracy)
        return pd.DataFrame(
            {"task": task, "worker": worker, "label": (truth[task] + slips) % labels}
        )

    # Steps that add up to less than a full circle give an item distinct workers.
    steps = random.integers(1, workers // votes_per_item + 1, (items, votes_per_item))
    voters = (random.integers(workers, size=(items, 1)) + steps.cumsum(axis=1)) % workers
    votes = table(np.repeat(np.arange(items), votes_per_item), voters.ravel(), people_accuracy)
    names = np.array([f"m{number}" for number in range(len(accuracies))], object).repeat(items)
    tasks = np.tile(np.arange(items), len(accuracies))
    return Labelled(votes, table(tasks, names, np.repeat(accuracies, items)), pd.Series(truth))
