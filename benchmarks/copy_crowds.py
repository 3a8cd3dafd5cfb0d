"""Simulated crowds of independent workers that could be taken for copies."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from aggregation.methods.bias_grid import distance, preferred_chance
from aggregation.simulation import simulate

# A crowd's votes from a seed, items, workers and votes an item.
Draw = Callable[[int, int, int, int], pd.DataFrame]
Answers = Callable[[np.random.Generator, int, int], np.ndarray]


def simulated(unusual: float = 0, **options) -> Draw:
    """`unusual` is the share of one-sided voters, and that of contrarians."""

    def draw(seed: int, items: int, workers: int, per_item: int) -> pd.DataFrame:
        odd = dict.fromkeys(["one_sided", "contrarians"], int(unusual * workers))
        shape = {"items": items, "workers": workers, "votes_per_item": per_item}
        return simulate(seed=seed, **shape, **odd, **options).votes

    return draw


def sampled(answers: Answers) -> Draw:
    """Keep some of each item's votes from an items x workers table of answers."""

    def draw(seed: int, items: int, workers: int, per_item: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        table = answers(rng, items, workers)
        task, worker = np.nonzero(rng.random(table.shape).argsort(axis=1) < per_item)
        return pd.DataFrame({"task": task, "worker": worker, "label": table[task, worker]})

    return draw


def with_experts(
    rng: np.random.Generator, items: int, workers: int, labels: int, traps: str = ""
) -> np.ndarray:
    """A fifth of the workers are right 98% of the time, and the rest 60% to 90%.

    With `traps`, 15% of items lead "everyone", or only "the rest", to one wrong label three times
    in four.
    """
    expert = np.arange(workers) < max(2, workers // 5)
    accuracy = np.where(expert, 0.98, rng.uniform(0.6, 0.9, workers))
    misled = {"": False, "everyone": True, "the rest": ~expert}[traps]
    trapped = (rng.random((items, 1)) < 0.15) & misled
    wrong = rng.random((items, workers)) > np.where(trapped, 0.25, accuracy)
    shift = np.where(trapped, 1, rng.integers(1, labels, wrong.shape))
    return (rng.integers(labels, size=(items, 1)) + wrong * shift) % labels


def on_a_scale(rng: np.random.Generator, items: int, workers: int) -> np.ndarray:
    noise = rng.uniform(0.15, 1, workers) * rng.normal(size=(items, workers))
    return np.digitize(rng.normal(size=(items, 1)) + noise, [-1, -0.3, 0.3, 1])


def with_constants(rng: np.random.Generator, items: int, workers: int) -> np.ndarray:
    return with_experts(rng, items, workers, 2) * (np.arange(workers) < 0.6 * workers)


def with_partisans(rng: np.random.Generator, items: int, workers: int) -> np.ndarray:
    """Four workers in ten have a bias of 0.9, all on one side, and items are slanted."""
    bias = np.where(rng.random(workers) < 0.4, 0.9, 0.05)
    slant, truth = rng.choice([0.05, 0.95], (items, 1)), rng.integers(2, size=(items, 1))
    chance = preferred_chance(distance(np.full(workers, 0.05), bias, slant, truth), 2, lapse=0.06)
    return (rng.random(chance.shape) > chance).astype(int)


def with_fair_pair(
    rng: np.random.Generator, items: int, workers: int, values: tuple[float, float]
) -> np.ndarray:
    """Two workers have no bias, and the rest have 0.8 on average. Sides are Beta(*values)."""
    bias = rng.beta(4, 1, workers) * (np.arange(workers) >= 2)
    slant, truth = rng.random((items, 1)), rng.integers(2, size=(items, 1))
    chance = preferred_chance(distance(rng.beta(*values, workers), bias, slant, truth), 2)
    return (rng.random(chance.shape) > chance).astype(int)


INDEPENDENT: dict[str, Draw] = {
    "varied skill": simulated(sides=False),
    "all experts": simulated(sides=False, accuracy=(0.93, 0.995)),
    "a few experts": sampled(partial(with_experts, labels=2)),
    "a few experts, 10 labels": sampled(partial(with_experts, labels=10)),
    "a five-point scale": sampled(on_a_scale),
    "one label in 20": simulated(sides=False, accuracy=(0.8, 0.995), first_label_share=0.95),
    "hard items, habits and abstentions": simulated(
        sides=False, difficulty_spread=0.7, threshold_spread=0.6, abstention_rate=0.2
    ),
    "one-sided voters and contrarians": simulated(unusual=0.2, sides=False),
    "workers who give only one label": sampled(with_constants),
    "polarised": simulated(bias=0.8, values=(0.2, 0.2)),
    "small minority": simulated(bias=0.8, values=(0.1, 0.4)),
    "items that mislead everyone": sampled(partial(with_experts, labels=3, traps="everyone")),
    "items that mislead all but experts": sampled(
        partial(with_experts, labels=2, traps="the rest")
    ),
    "two fair workers in a lopsided crowd": sampled(partial(with_fair_pair, values=(0.1, 0.4))),
    "two fair workers in a polarised crowd": sampled(partial(with_fair_pair, values=(0.2, 0.2))),
    "strong partisans, unopposed": sampled(with_partisans),
}
