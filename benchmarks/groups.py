"""False alarms, coverage, power and speed of `compare_groups`.

    export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    python -m benchmarks.groups simulated [--crowds 400] [--case NAME ...]
    python -m benchmarks.groups real FOLDER [--crowds 400]   # votes.csv, on a scale
    python -m benchmarks.groups speed                        # needs the benchmark extra

`simulated` draws new items and workers for each crowd. `real` deals real workers into groups at
random. `speed` gives CPU time as a ratio to crowd-kit's majority vote in the same run.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aggregation import compare_groups
from aggregation.groups.comparison import ALPHA
from aggregation.groups.leans import HALF_WEIGHT_VOTES
from aggregation.simulation.groups import GroupedCrowd, simulate_groups
from benchmarks.aggregators import create

NO_DIFFERENCE: dict[str, dict[str, Any]] = {
    "plain": {},
    "two votes an item": {"votes_per_item": 2},
    "three of each group": {"votes_per_item": 6, "is_balanced": True},
    "everyone sees everything": {"sizes": (10, 10), "items": 100, "votes_per_item": 20},
    "different items": {"own_items": 0.9},
    "uneven vote counts": {"unevenness": 1.5},
    "small group, wide spread": {"sizes": (6, 100), "spreads": (0.2, 0.04), "votes_per_item": 15},
    "small group, narrow spread": {"sizes": (6, 100), "spreads": (0.04, 0.2), "votes_per_item": 15},
    "five against a uniform hundred": {"sizes": (5, 100), "spreads": (0.25, 0)}
    | {"items": 200, "votes_per_item": 40},
    "vote budget": {"votes_per_item": 9, "stop_at_lead": 2},
    "sides that cut across groups": {"hidden_sides": 0.15, "votes_per_item": 10},
    "strong sides across groups": {"hidden_sides": 0.25, "spreads": (0, 0), "sizes": (10, 10)}
    | {"items": 1500},
    "five groups": {"sizes": (6, 10, 15, 30, 60), "votes_per_item": 12},
    "four labels": {"labels": 4, "votes_per_item": 8},
    "scale": {"labels": 5, "ordered": True, "votes_per_item": 8},
    "scale, small wide group": {"labels": 5, "ordered": True, "votes_per_item": 15}
    | {"sizes": (6, 100), "spreads": (0.2, 0.04)},
    "few items, many voters": {"sizes": (50, 50), "items": 40, "votes_per_item": 100},
}
DIFFERENCE: dict[str, dict[str, Any]] = {
    "5 points apart": {"lean": 0.05},
    "10 points apart": {"lean": 0.1},
    "15 points apart": {"lean": 0.15},
    "15 points, different items": {"lean": 0.15, "own_items": 0.9},
    "15 points, vote budget": {"lean": 0.15, "votes_per_item": 9, "stop_at_lead": 2},
    "20 points either way": {"split": 0.2, "votes_per_item": 6, "is_balanced": True},
    "30 points either way": {"split": 0.3, "votes_per_item": 6, "is_balanced": True},
    "40 points on a tenth of the items": {"split": 0.4, "split_items": 0.1}
    | {"sizes": (50, 50), "items": 40, "votes_per_item": 100},
}
# Items, workers, votes per item.
MILLION = {"sparse": (200_000, 5_000, 5), "dense": (10_000, 100, 100)}


def simulated(options: argparse.Namespace) -> None:
    rows = {}
    for name, settings in (NO_DIFFERENCE | DIFFERENCE).items():
        if not options.case or name in options.case:
            trials = [_trial(seed, **settings) for seed in range(options.crowds)]
            rows[name] = pd.DataFrame(trials).astype(float).mean()
    print(pd.DataFrame(rows).T.round(3).to_string())


def _trial(seed: int, **settings: Any) -> dict[str, Any]:
    crowd = simulate_groups(seed=seed, **settings)
    found = compare_groups(crowd.votes, crowd.groups, crowd.labels, settings.get("ordered", False))
    first, named = found.groups.iloc[0], found.items.index[found.items["p_value"] < ALPHA]
    scale = len(crowd.labels) - 1 if settings.get("ordered") else 1
    last = crowd.labels[-1]
    low, high = first[["mean_low", "mean_high"] if scale > 1 else [f"low_{last}", f"high_{last}"]]
    return {
        "differ": found.p_value < ALPHA,
        **{name: p is not None and p < ALPHA for name, p in found.tests.items()},
        "covered": first.difference_low <= crowd.difference * scale <= first.difference_high,
        "level covered": low <= _true_level(crowd) * scale <= high,
        "false item": not named.isin(crowd.dividing).all(),
        "items found": crowd.dividing.isin(named).mean() if len(crowd.dividing) else None,
    }


def _true_level(crowd: GroupedCrowd) -> float:
    """The first group's mean chance on the shared items, weighted as the estimate is."""
    votes = crowd.votes.assign(group=crowd.votes["worker"].map(crowd.groups))
    shared = votes[votes.groupby("task")["group"].transform("nunique") > 1]
    cast = shared.groupby("worker")["task"].transform("size")
    return np.average(crowd.chances[shared["task"]], weights=1 / (cast + HALF_WEIGHT_VOTES))


def real(options: argparse.Namespace) -> None:
    votes = pd.read_csv(options.folder / "votes.csv")
    workers, random = votes["worker"].unique(), np.random.default_rng(0)
    for sizes in ([len(workers) // 2], [34], [7], [5, 6, 19, 34]):
        names = np.repeat(range(len(sizes) + 1), [*sizes, len(workers) - sum(sizes)])
        alarms, covered = [], []
        for _ in range(options.crowds):
            found = compare_groups(votes, pd.Series(random.permutation(names), workers), None, True)
            alarms.append(found.p_value < ALPHA)
            covered.append(found.groups.eval("difference_low <= 0 <= difference_high").iloc[0])
        print(f"{sizes} and the rest: differ {np.mean(alarms):.3f}, covered {np.mean(covered):.3f}")


def speed(options: argparse.Namespace) -> None:
    random = np.random.default_rng(0)
    for name, (items, workers, each) in MILLION.items():
        for labels, count in ((2, 2), (5, 5)):
            task = np.repeat(np.arange(items), each)
            stride = np.tile(np.arange(each), items) * random.choice([1, 3, 7, 9, 11], items)[task]
            worker = (random.integers(workers, size=items)[task] + stride) % workers
            groups = pd.Series(random.integers(count, size=workers))
            # Groups that differ take longest, since the bootstrap cannot stop early.
            chances = random.random((items, count))[task, groups.to_numpy()[worker]]
            label = random.binomial(labels - 1, chances)
            votes = pd.DataFrame({"task": task, "worker": worker, "label": label}).astype("str")
            votes = votes.sample(frac=1, random_state=0)
            peer = create("crowd-kit:majority")
            theirs = _seconds(peer.fit_predict, votes)
            ours = _seconds(compare_groups, votes, groups.rename(str), None, labels > 2)
            print(f"{name}, {labels} labels, {count} groups: {ours:.2f} s, {ours / theirs:.2f} x")


def _seconds(action: Any, *arguments: Any) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        action(*arguments)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["simulated", "real", "speed"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--crowds", type=int, default=400)
    parser.add_argument("--case", nargs="+", choices=NO_DIFFERENCE | DIFFERENCE)
    asked = parser.parse_args()
    {"simulated": simulated, "real": real, "speed": speed}[asked.part](asked)
