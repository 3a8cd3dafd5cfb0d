"""Draw a crowd's votes from a model with known parameters."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from aggregation.errors import InputError
from aggregation.methods.bias_grid import distance, preferred_chance

ONE_SIDED_RATE = 0.9


@dataclass(frozen=True)
class Crowd:
    """Simulated votes, and what they were drawn from."""

    votes: pd.DataFrame  # task, worker, label (missing for an abstention)
    truth: pd.Series  # true label by task
    workers: pd.DataFrame  # by worker: kind, then side and confirmation_bias, or accuracy
    items: pd.DataFrame  # by task: slant, or clarity


def simulate(
    *,
    items: int = 100,
    workers: int = 25,
    votes_per_item: int | None = None,
    labels: Sequence[Hashable] = ("Factual", "Opinion"),
    seed: int = 0,
    first_label_share: float = 0.5,
    abstention_rate: float = 0.0,
    lapse: float = 0.0,
    one_sided: int = 0,
    coin_flippers: int = 0,
    contrarians: int = 0,
    sides: bool = True,
    bias: float = 2 / 3,
    values: tuple[float, float] = (1.0, 1.0),
    a: float = 2.0,
    accuracy: tuple[float, float] = (0.65, 0.95),
    difficulty_spread: float = 0.0,
    threshold_spread: float = 0.0,
) -> Crowd:
    """Simulate a crowd that chooses between two labels, of which the first is the preferred one.

    Every worker sees every item unless `votes_per_item` is given. `lapse` is the share of votes
    cast at random. The last `one_sided + coin_flippers + contrarians` workers are planted: they
    give one label nine times in ten, vote at random, or give the opposite of an unbiased judgement.

    With `sides`, votes follow Gemalmaz and Yin (IJCAI 2021). `bias` is the workers' mean
    confirmation bias, their values are Beta(*values), and a larger `a` makes the first label rarer.

    Without, they follow signal detection theory. Each worker's accuracy on a typical item is
    uniform over `accuracy`; the two spreads are the standard deviations of the items' clarity
    (mean 1) and of the workers' thresholds (mean 0, in probits).
    """
    require(len(set(labels)) == len(labels) == 2, "labels", labels, "two different labels")
    require(items >= 1, "items", items, "at least 1")
    require(workers >= 1, "workers", workers, "at least 1")
    require(seed >= 0, "seed", seed, "0 or more")
    per_item = workers if votes_per_item is None else votes_per_item
    require(1 <= per_item <= workers, "votes_per_item", per_item, f"from 1 to {workers}")
    shares = {
        "first_label_share": first_label_share,
        "abstention_rate": abstention_rate,
        "lapse": lapse,
        "bias": bias,
    }
    for name, share in shares.items():
        require(0 <= share <= 1, name, share, "from 0 to 1")
    scales = {"a": a, "difficulty_spread": difficulty_spread, "threshold_spread": threshold_spread}
    planted = {"one_sided": one_sided, "coin_flippers": coin_flippers, "contrarians": contrarians}
    for name, value in (scales | planted).items():
        require(0 <= value < np.inf, name, value, "0 or more")
    ordinary = workers - sum(planted.values())
    require(ordinary >= 0, "workers", workers, f"at least the {workers - ordinary} planted")
    require(min(values) > 0, "values", values, "two positive numbers")
    require(0 < accuracy[0] <= accuracy[1] < 1, "accuracy", accuracy, "a range inside 0 to 1")

    rng = np.random.default_rng(seed)
    truth = (rng.random(items) >= first_label_share).astype(np.int8)
    task = np.repeat(np.arange(items), per_item)
    worker = _assign(rng, items, workers, per_item).ravel()

    if sides:
        side, slant = rng.beta(*values, workers), rng.random(items)
        # 1 - bias is Beta(1, b), whose mean is 1 / (1 + b).
        biases = rng.beta(bias / (1 - bias), 1, workers) if 0 < bias < 1 else np.full(workers, bias)
        biases[ordinary:] = 0
        apart = distance(side[worker], biases[worker], slant[task], truth[task])
        second = 1 - preferred_chance(apart, a)
        worker_traits = {"side": side, "confirmation_bias": biases}
        item_traits = {"slant": slant}
    else:
        skill, threshold = rng.uniform(*accuracy, workers), rng.normal(0, threshold_spread, workers)
        clarity = rng.normal(1, difficulty_spread, items)
        signal = clarity * (2 * truth - 1)
        probits = scipy.special.ndtri(skill)[worker] * signal[task] - threshold[worker]
        second = scipy.special.ndtr(probits)
        worker_traits = {"accuracy": skill, "threshold": threshold}
        item_traits = {"clarity": clarity}

    counts = [ordinary, *planted.values()]
    # A worker's chance of the second label is `fixed + follows * second`.
    follows = np.repeat([1 - lapse, 0, 0, lapse - 1], counts)
    fixed = np.repeat([lapse / 2, ONE_SIDED_RATE, 0.5, 1 - lapse / 2], counts)
    fixed[ordinary + 1 : ordinary + one_sided : 2] = 1 - ONE_SIDED_RATE
    vote = (rng.random(len(task)) < fixed[worker] + follows[worker] * second).astype(np.int8)
    vote[rng.random(len(task)) < abstention_rate] = -1

    task_ids, worker_ids = _ids("t", items, "task"), _ids("w", workers, "worker")
    names = pd.Index(list(labels))
    kind = np.repeat(["ordinary", "one-sided", "coin-flipper", "contrarian"], counts)
    label = pd.Series(names.take(vote)).where(vote >= 0)
    return Crowd(
        votes=pd.DataFrame(
            {"task": task_ids.take(task), "worker": worker_ids.take(worker), "label": label}
        ),
        truth=pd.Series(names.take(truth), index=task_ids, name="label"),
        workers=pd.DataFrame({"kind": kind, **worker_traits}, index=worker_ids),
        items=pd.DataFrame(item_traits, index=task_ids),
    )


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def _ids(prefix: str, count: int, name: str) -> pd.Index:
    return (prefix + pd.RangeIndex(1, count + 1).astype(str)).rename(name)


def _assign(rng: np.random.Generator, items: int, workers: int, per_item: int) -> np.ndarray:
    """Choose `per_item` different workers for each item, as an items x per_item array."""
    if 4 * per_item > workers:
        everyone = np.tile(np.arange(workers, dtype=np.int32), (items, 1))
        return np.sort(rng.permuted(everyone, axis=1)[:, :per_item], axis=1)
    chosen = rng.integers(workers, size=(items, per_item), dtype=np.int32)
    while True:
        chosen.sort(axis=1)
        repeated = chosen[:, 1:] == chosen[:, :-1]
        if not repeated.any():
            return chosen
        chosen[:, 1:][repeated] = rng.integers(workers, size=repeated.sum())
