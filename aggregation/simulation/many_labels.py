"""Draw votes on three labels or more, with unusual workers planted among ordinary ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from aggregation.simulation.crowd import Crowd, _assign, _ids

# How often a planted one-sided worker gives their label whatever the item, and how far a planted
# high or low rater is shifted, in standard deviations of the items.
HABIT, SHIFT = 0.6, 1.3


def simulate_many_labels(
    *,
    labels: int = 5,
    ordered: bool = False,
    items: int = 100,
    workers: int = 30,
    votes_per_item: int | None = None,
    planted: Sequence[str] = (),
    noise: float = 1.0,
    habit_spread: float = 0.25,
    skew: float = 1.0,
    seed: int = 0,
) -> Crowd:
    """The labels are 1, 2, 3 and so on, each `skew` times as common as the one before.

    The first workers are of the `planted` kinds, which are named as the verdicts are. Ordinary
    ones differ in skill and, by `habit_spread`, in their lean or their liking for each label.
    """
    rng = np.random.default_rng(seed)
    kinds = np.array([*planted, *["ordinary"] * (workers - len(planted))])
    worker = _assign(rng, items, workers, votes_per_item or workers).ravel()
    task, kind = np.repeat(np.arange(items), len(worker) // items), kinds[worker]
    shares = skew ** np.arange(labels) / (skew ** np.arange(labels)).sum()
    cuts, position = ndtri(shares.cumsum()[:-1]), rng.normal(size=items)
    truth = np.searchsorted(cuts, position)
    blur = noise * rng.uniform(0.4, 1, workers)[worker] * rng.uniform(0.6, 1.4, items)[task]

    if ordered:
        lean = rng.normal(0, habit_spread, workers)[worker]
        lean = np.select([kind == "rates-high", kind == "rates-low"], [SHIFT, -SHIFT], lean)
        seen = np.where(kind == "contrarian", -1, 1) * position[task]
        label = np.searchsorted(cuts, seen + lean + rng.normal(0, blur))
    else:
        appeal = rng.normal(0, habit_spread, (workers, labels))[worker] + np.log(shares) / 2
        # Each item has its own tempting wrong labels, so workers err together.
        appeal += rng.normal(0, 0.5, (items, labels))[task] + rng.gumbel(size=appeal.shape)
        appeal[np.arange(len(task)), truth[task]] += (0.6 + np.log(labels) / 2) / blur
        label = appeal.argmax(axis=1)
    by_habit = (kind == "one-sided") & (rng.random(len(task)) < HABIT)
    label = np.where(by_habit, rng.integers(labels, size=workers)[worker], label)
    label = np.where(kind == "coin-flipper", rng.integers(labels, size=len(task)), label)

    tasks, names = _ids("t", items, "task"), _ids("w", workers, "worker")
    return Crowd(
        votes=pd.DataFrame({"task": tasks[task], "worker": names[worker], "label": label + 1}),
        truth=pd.Series(truth + 1, tasks, name="label"),
        workers=pd.DataFrame({"kind": kinds}, names),
        items=pd.DataFrame({"position": position}, tasks),
    )
