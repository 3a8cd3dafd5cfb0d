"""Speed and memory of each method, as ratios to crowd-kit's in the same run.

    pip install ".[benchmark]"
    export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    python benchmarks/aggregation_speed.py ratios [METHOD ...] [--case NAME ...]
    python benchmarks/aggregation_speed.py memory [METHOD ...]
    python benchmarks/aggregation_speed.py start-up

Times are CPU seconds from a frame of simulated votes, shuffled and with text ids, to labels.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from aggregators import PEERS, create

import aggregation
from aggregation.simulation import Crowd, simulate

# Items, workers, votes per item.
CASES = {
    "1k": (200, 20, 5),
    "20k-sparse": (4_000, 200, 5),
    "20k-dense": (400, 50, 50),
    "1M-sparse": (200_000, 5_000, 5),
    "1M-dense": (10_000, 100, 100),
}
TEN_MILLION = (2_000_000, 50_000, 5)
# crowd-kit's GLAD and MACE need many minutes for a million votes.
SLOW_PEERS, SLOW_PEER_LIMIT = {"crowd-kit:glad", "crowd-kit:mace"}, 20_000


def crowd_of(items: int, workers: int, per_item: int) -> Crowd:
    return simulate(
        items=items,
        workers=workers,
        votes_per_item=per_item,
        sides=False,
        accuracy=(0.55, 0.9),
        difficulty_spread=0.3,
        threshold_spread=0.3,
    )


def peer_of(name: str) -> str:
    """The same method in crowd-kit; failing that, the one its users would reach for."""
    if f"crowd-kit:{name}" in PEERS:
        return f"crowd-kit:{name}"
    return "crowd-kit:majority" if name.startswith("dla") else "crowd-kit:dawid-skene"


def timed(name: str, votes: pd.DataFrame, truth: pd.Series) -> tuple[float, float]:
    """Return the best time of up to five fits, within about three seconds, and the accuracy."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3:
        model = create(name)
        started = time.process_time()
        labels = model.fit_predict(votes)
        times.append(time.process_time() - started)
    labels = labels.reindex(truth.index)
    return min(times), (labels == truth).mean() + labels.isna().mean() / 2


def ratios(names: list[str], cases: list[str]) -> None:
    for case in cases:
        crowd = crowd_of(*CASES[case])
        votes = crowd.votes.sample(frac=1, random_state=0, ignore_index=True)
        peers = {peer_of(name) for name in names}
        if len(votes) > SLOW_PEER_LIMIT:
            peers -= SLOW_PEERS
        results = pd.DataFrame.from_dict(
            {name: timed(name, votes, crowd.truth) for name in [*names, *sorted(peers)]},
            orient="index",
            columns=["seconds", "accuracy"],
        )
        table = results.loc[names].assign(peer=[peer_of(name) for name in names])
        table = table.join(results.add_prefix("peer "), on="peer")
        table["times faster"] = (table["peer seconds"] / table["seconds"]).round(1)
        print(f"{case}\n{table.round(4).to_string(na_rep='-')}\n", flush=True)


def fit_once(name: str, size: tuple[int, int, int]) -> tuple[float, float]:
    votes = crowd_of(*size).votes
    started = time.process_time()
    create(name).fit(votes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def memory(names: list[str]) -> None:
    """Each fit gets a process of its own, whose peak includes the frame of votes."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in names:
            (small, _), (large, peak) = (
                min(pool.map(fit_once, [name] * 3, [size] * 3))
                for size in (CASES["1M-sparse"], TEN_MILLION)
            )
            print(
                f"{name}: 10,000,000 votes in {large:.1f} s, {large / small:.1f} times as long as"
                f" 1,000,000, peak {peak:.2f} GB",
                flush=True,
            )


def start_up() -> None:
    command = shutil.which("labelhub", path=sysconfig.get_path("scripts")) or "labelhub"
    wall, runs = [], 7
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "votes.csv")
        crowd_of(*CASES["1k"]).votes.to_csv(path, index=False)
        for _ in range(runs):
            started = time.perf_counter()
            subprocess.run([command, "aggregate", path], check=True, capture_output=True)
            wall.append(time.perf_counter() - started)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"labelhub aggregate on 1,000 votes: {(used.ru_utime + used.ru_stime) / runs:.2f} s of CPU,"
        f" {statistics.median(wall):.2f} s by the clock"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", choices=["ratios", "memory", "start-up"])
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--case", action="append", choices=CASES)
    args = parser.parse_args()
    if args.suite == "ratios":
        ratios(args.methods or list(aggregation.METHODS), args.case or list(CASES))
    elif args.suite == "memory":
        memory(args.methods or ["dla", "dawid-skene", "confirmation-bias"])
    else:
        start_up()


if __name__ == "__main__":
    main()
