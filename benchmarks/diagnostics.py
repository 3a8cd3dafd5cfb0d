"""Measure the error rates and the speed of `aggregation.diagnose` on simulated crowds.

python benchmarks/diagnostics.py [SUITE ...] [--seeds N] [--first-seed N] [--data FOLDER]

The real-copies suite needs FOLDER, laid out as for aggregation_accuracy.py.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial, update_wrapper
from pathlib import Path

import pandas as pd
from aggregation_accuracy import data_sets, score
from aggregation_speed import CASES, crowd_of
from copy_crowds import INDEPENDENT
from scipy.special import ndtr, ndtri

from aggregation import Auto, ConfirmationBias, diagnose
from aggregation.copies import find_copies
from aggregation.simulation import add_copies, simulate
from aggregation.votes import encode

NO_SIDES: dict[str, dict] = {
    "varied skill": {},
    "weak workers": {"accuracy": (0.6, 0.8)},
    "varied difficulty": {"difficulty_spread": 0.7},
    "varied thresholds": {"threshold_spread": 0.4},
    "both, with lapses": {"difficulty_spread": 0.7, "threshold_spread": 0.4, "lapse": 0.1},
    "skewed classes": {"first_label_share": 0.85},
}
SIDES: dict[str, dict] = {
    "moderate bias": {},
    "strong bias": {"bias": 0.8},
    "polarised": {"bias": 0.8, "values": (0.2, 0.2)},
    "small minority": {"bias": 0.8, "values": (0.1, 0.4)},
}
CROWDS = {name: {"sides": False} | options for name, options in NO_SIDES.items()} | SIDES
# Each worker casts 100 votes in the first two shapes, and 20 and 12 in the others.
SHAPES: dict[str, dict] = {
    "dense": {"items": 100, "workers": 30},
    "sparse": {"items": 1200, "workers": 60, "votes_per_item": 5},
    "brief": {"items": 400, "workers": 200, "votes_per_item": 10},
    "few items": {"items": 12, "workers": 110},
}
LARGE = {"large": {"items": 2500, "workers": 20}}
PLANTED = ("one-sided", "coin-flipper", "contrarian")

# Items, workers, votes an item.
COPY_SHAPES = {
    "five workers": (500, 5, 5),
    "dense": (100, 30, 30),
    "sparse": (1200, 60, 5),
    "three votes": (2000, 20, 3),
    "brief": (400, 200, 10),
    "large": (2500, 20, 20),
}
COPIES: dict[str, dict] = {
    "3 copies": {},
    "2 copies": {"copies": 2},
    "5 copies": {"copies": 5},
    "no slips": {"slips": 0},
    "10% slips": {"slips": 0.1},
    "source 55% right": {"accuracy": 0.55},
    "source 80% right": {"accuracy": 0.8},
    "source 90% right": {"accuracy": 0.9},
    "30% of the items": {"coverage": 0.3},
}


def diagnoses(seeds: range, **options) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Yield each crowd's workers, with their planted kind, and whether sides were found."""
    for seed in seeds:
        crowd = simulate(seed=seed, **options)
        found = diagnose(crowd.votes, preferred_label="Factual")
        known = crowd.workers.filter(["kind", "accuracy", "threshold"])
        yield found.workers.join(known), found.campaign.two_sides


def planted(shape: dict) -> dict[str, int]:
    return dict.fromkeys(["one_sided", "coin_flippers", "contrarians"], shape["workers"] // 15)


def measure_workers(seeds: range) -> pd.DataFrame:
    """Percent flagged where nobody is planted, and percent of the planted named rightly."""
    rows = {}
    for name, options in CROWDS.items():
        row = rows[name] = {}
        for shape, size in SHAPES.items():
            workers = pd.concat(w for w, _ in diagnoses(seeds, **options, **size))
            row["flagged", shape] = (workers["verdict"] != "").mean()
        for shape in "dense", "sparse":
            size = SHAPES[shape]
            workers = pd.concat(w for w, _ in diagnoses(seeds, **options, **size, **planted(size)))
            for kind in PLANTED:
                row[shape, kind] = (workers["verdict"][workers["kind"] == kind] == kind).mean()
    return 100 * pd.DataFrame(rows).T


def measure_sides(seeds: range) -> pd.DataFrame:
    """Percent of crowds said to have two sides."""
    rows: dict[str, dict[str, float]] = {}
    for shape, size in (SHAPES | LARGE).items():
        unusual = {"unusual workers": {"sides": False, "difficulty_spread": 0.5} | planted(size)}
        for name, options in (unusual | CROWDS).items():
            found = sum(two_sides for _, two_sides in diagnoses(seeds, **options, **size))
            rows.setdefault(name, {})[shape] = 100 * found / len(seeds)
    return pd.DataFrame(rows).T


def measure_intervals(seeds: range) -> pd.DataFrame:
    """Percent of 90% intervals that hold the true value."""
    rows: dict[str, dict[tuple[str, str], float]] = {}
    for name in "varied skill", "varied thresholds", "skewed classes":
        for shape, size in (SHAPES | LARGE).items():
            workers = pd.concat(w for w, _ in diagnoses(seeds[:10], **CROWDS[name], **size))
            skill = ndtri(workers["accuracy"])
            hit, slip = ndtr(skill - workers["threshold"]), ndtr(-skill - workers["threshold"])
            for trait, true in ("lean", hit + slip - 1), ("discrimination", hit - slip):
                inside = true.between(workers[f"{trait}_low"], workers[f"{trait}_high"])
                rows.setdefault(name, {})[trait, shape] = 100 * inside.mean()
    return pd.DataFrame(rows).T


def measure_speed(seeds: range) -> pd.DataFrame:
    """Milliseconds of CPU, given a fitted bias model, at 5 votes an item."""
    rows: dict[int, dict[str, float]] = {}
    for count in 5_000, 50_000, 1_000_000:
        for each in 10, 100:
            shape = {"items": count // 5, "workers": count // each, "votes_per_item": 5}
            votes = simulate(seed=seeds[0], **shape).votes
            model = ConfirmationBias(preferred_label="Factual").fit(votes)
            start = time.process_time()
            diagnose(votes, bias_model=model)
            rows.setdefault(count, {})[f"{each} votes each"] = 1000 * (time.process_time() - start)
    return pd.DataFrame(rows).T


def groups_in(frame: pd.DataFrame) -> list[set[str]]:
    votes = encode(frame)
    return [set(votes.workers[group.members]) for group in find_copies(votes).groups]


def measure_false_copies(seeds: range) -> pd.DataFrame:
    """Percent of crowds of independent workers in which a group of copies is found."""
    rows: dict[str, dict[str, float]] = {}
    for name, draw in INDEPENDENT.items():
        for shape, size in COPY_SHAPES.items():
            found = sum(bool(groups_in(draw(seed, *size))) for seed in seeds)
            rows.setdefault(name, {})[shape] = 100 * found / len(seeds)
    return pd.DataFrame(rows).T


def measure_copies(seeds: range) -> pd.DataFrame:
    """Percent of crowds in which the added copies, and nobody else, are grouped."""
    rows: dict[str, dict[str, float]] = {name: dict.fromkeys(COPY_SHAPES, 0) for name in COPIES}
    for shape, (items, workers, per_item) in COPY_SHAPES.items():
        size = {"items": items, "workers": workers, "votes_per_item": per_item}
        for seed in seeds:
            crowd = simulate(seed=seed, **CROWDS["both, with lapses"], **size)
            for name, options in COPIES.items():
                votes = add_copies(crowd.votes, crowd.truth, seed=seed, **options)
                added = set(votes["worker"][len(crowd.votes) :])
                rows[name][shape] += 100 * (groups_in(votes) == [added]) / len(seeds)
    return pd.DataFrame(rows).T


def measure_copy_speed(seeds: range) -> pd.DataFrame:
    """Milliseconds of CPU to look for copies in encoded votes, at best of three."""
    rows: dict[str, dict[str, float]] = {}
    for case, size in (CASES | {"1M, 1,000 an item": (1000, 1000, 1000)}).items():
        crowd = crowd_of(*size)
        for copies in 0, 3:
            frame = add_copies(crowd.votes, crowd.truth, copies, seed=seeds[0])
            votes, times = encode(frame.sample(frac=1, random_state=0)), []
            for _ in range(3):
                start = time.process_time()
                find_copies(votes)
                times.append(time.process_time() - start)
            rows.setdefault(case, {})[f"{copies} copies added"] = 1000 * min(times)
    return pd.DataFrame(rows).T


def measure_real_copies(folder: Path, seeds: range) -> pd.DataFrame:
    """Percent accuracy of auto on real votes, as they are and with simulated copies added."""
    rows = {}
    for data in data_sets(folder, preferred=[]):
        if len(data.truth) < 100:
            continue
        row = rows[data.name] = {"groups as they are": len(groups_in(data.votes))}
        for copies, merge in (0, True), (3, True), (5, True), (5, False):
            votes = add_copies(data.votes, data.truth, copies, seed=seeds[0])
            accuracy = score(Auto(merge_copies=merge).fit(votes), data.truth)["accuracy"]
            row[f"{copies} added{'' if merge else ', not merged'}"] = 100 * accuracy
    table = pd.DataFrame(rows)
    return table.assign(mean=table.mean(axis=1)).T


def main() -> None:
    suites = {
        "workers": measure_workers,
        "sides": measure_sides,
        "intervals": measure_intervals,
        "speed": measure_speed,
        "false-copies": measure_false_copies,
        "copies": measure_copies,
        "copy-speed": measure_copy_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", help=", ".join([*suites, "real-copies"]))
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    if args.data:
        measure = partial(measure_real_copies, args.data)
        suites["real-copies"] = update_wrapper(measure, measure_real_copies)
    if unknown := set(args.suites) - set(suites):
        parser.error(f"{min(unknown)} is not a suite, or needs --data")
    for name in args.suites or suites:
        table = suites[name](range(args.first_seed, args.first_seed + args.seeds))
        print(f"{suites[name].__doc__}\n{table.round(1).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
