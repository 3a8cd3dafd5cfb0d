"""A population of items and workers, to draw many studies from and know what they estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aggregation.votes import Floats, Ints


@dataclass(frozen=True)
class Population:
    """A vote is the item's value, plus the worker's habit and noise, cut into labels 0, 1, ..."""

    cuts: tuple[float, ...] = (0.0,)
    # Standard deviations, where that of the items' values is 1.
    noise: float = 0.8
    habits: float = 0.4
    # That of the logarithm of a worker's noise.
    skills: float = 0.4

    def study(
        self, items: int, workers: int, votes_per_item: int, *, seed: int, skew: float = 0
    ) -> pd.DataFrame:
        """Draw items, workers and votes. The nth worker takes part in proportion to n ** -skew."""
        rng = np.random.default_rng(seed)
        keys = rng.gumbel(size=(items, workers)) - skew * np.log(np.arange(1, workers + 1))
        worker = np.argpartition(-keys, votes_per_item - 1)[:, :votes_per_item].ravel()
        task = np.arange(items).repeat(votes_per_item)
        label = self._votes(rng, rng.normal(size=items)[task], worker)
        return pd.DataFrame({"task": task, "worker": worker, "label": label})

    def census(self, items: int = 500_000) -> Ints:
        """(items, labels) the votes of two new workers on each of very many items."""
        rng = np.random.default_rng(0)
        label = self._votes(rng, rng.normal(size=items).repeat(2), np.arange(2 * items))
        return np.eye(len(self.cuts) + 1, dtype=int)[label].reshape(items, 2, -1).sum(axis=1)

    def _votes(self, rng: np.random.Generator, values: Floats, worker: Ints) -> Ints:
        habit, skill = rng.normal(size=(2, worker.max() + 1))[:, worker]
        noise = self.noise * np.exp(self.skills * skill) * rng.normal(size=len(worker))
        return np.searchsorted(self.cuts, values + self.habits * habit + noise)
