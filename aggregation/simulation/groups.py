"""Crowds of several groups, whose differences are known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class GroupedCrowd:
    votes: pd.DataFrame  # task, worker, label
    groups: pd.Series  # by worker: g0, g1, ...
    labels: list[int]
    dividing: pd.Index  # the tasks on which the groups really differ
    difference: float  # the first group's mean chance, less the others'
    chances: pd.Series  # the first group's chance, by task


def simulate_groups(
    *,
    sizes: Sequence[int] = (30, 30),
    items: int = 300,
    votes_per_item: int = 5,
    labels: int = 2,
    ordered: bool = False,
    seed: int = 0,
    lean: float = 0.0,
    split: float = 0.0,
    split_items: float = 1.0,
    spreads: Sequence[float] | None = None,
    hidden_sides: float = 0.0,
    own_items: float = 0.5,
    unevenness: float = 0.0,
    is_balanced: bool = False,
    stop_at_lead: int | None = None,
) -> GroupedCrowd:
    """Simulate votes whose chance of the last label is the sum of an item's and a worker's parts.

    The first group's chance is `lean` above the others', and on a share of `split_items` also
    `split` above or below. A group's workers are uniform within its `spreads` (0.15) of its mean,
    and each takes one of two `hidden_sides` whatever their group.

    The first group casts `own_items` of its votes on the items with the higher chances, and the
    others as many on the rest. `unevenness` is the deviation of the logarithm of workers' activity.
    `is_balanced` gives each group as many votes on each item. With `stop_at_lead`, an item gets no
    more votes once one of two labels is so far ahead.
    """
    random = np.random.default_rng(seed)
    group = np.repeat(range(len(sizes)), sizes)
    is_first, chance = group == 0, random.uniform(0.25, 0.75, items)

    is_own = (chance > 0.5)[:, None] == is_first
    activity = random.lognormal(0, unevenness, len(group))
    arrival = random.exponential(size=is_own.shape) / activity
    arrival /= np.where(is_own, own_items, 1 - own_items)
    if is_balanced:
        for each in range(len(sizes)):
            arrival[:, group == each] = arrival[:, group == each].argsort().argsort()
    worker = arrival.argsort()[:, :votes_per_item]

    habit = random.uniform(-1, 1, len(group)) * np.array(spreads or [0.15] * len(sizes))[group]
    divide = split * random.choice([-1, 1], items) * (np.arange(items) < split_items * items)
    side, slant = random.choice([-1, 1], len(group)), random.uniform(-1, 1, (items, 1))
    chances = chance[:, None] + habit[worker] + hidden_sides * side[worker] * slant
    chances = (chances + (lean + divide[:, None]) * (is_first[worker] - 0.5)).clip(0, 1)
    if ordered:
        label = random.binomial(labels - 1, chances)
    else:
        others = random.integers(labels - 1, size=chances.shape)
        label = np.where(random.random(chances.shape) < chances, labels - 1, others)

    is_cast = np.ones(label.shape, bool)
    if stop_at_lead:
        is_settled = np.abs((2 * label - 1).cumsum(axis=1)) >= stop_at_lead
        is_cast[:, 1:] = ~np.logical_or.accumulate(is_settled, axis=1)[:, :-1]
    votes = {"task": np.nonzero(is_cast)[0], "worker": worker[is_cast], "label": label[is_cast]}
    return GroupedCrowd(
        pd.DataFrame(votes),
        pd.Series(group, name="group").map("g{}".format),
        list(range(labels)),
        pd.Index(np.flatnonzero(lean + divide)),
        lean + divide.mean(),
        pd.Series(chance + (lean + divide) / 2),
    )
