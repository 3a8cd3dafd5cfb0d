"""Accuracy of each method on real votes, beside crowd-kit's.

    pip install ".[benchmark]"
    python benchmarks/aggregation_accuracy.py FOLDER [METHOD ...] [--preferred LABEL] [--checks]

FOLDER holds one folder per data set, each with votes.csv (task, worker, label) and truth.csv
(task, label). A tied item earns the chance that a guess among its tied labels is right.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from aggregators import PEERS, create

import aggregation
from aggregation.errors import InputError

# In a set with fewer known labels than this, one item is worth more than a point.
SMALLEST_SET = 100


@dataclass
class DataSet:
    name: str
    votes: pd.DataFrame
    truth: pd.Series
    preferred_label: str | None
    texts: pd.Series | None = None

    @property
    def is_binary(self) -> bool:
        return self.votes["label"].nunique() == 2

    def fit(self, method: str, *gold: pd.Series, **hints: Any) -> Any:
        model = create(method)
        if hasattr(model, "preferred_label"):
            model.preferred_label = self.preferred_label
        return model.fit(self.votes, *gold, **hints)


def data_sets(folder: Path, preferred: list[str]) -> Iterator[DataSet]:
    for path in sorted(folder.glob("*/truth.csv")):
        votes, truth = (
            pd.read_csv(file, dtype=str, keep_default_na=False)
            for file in (path.with_name("votes.csv"), path)
        )
        known = truth[truth["task"].isin(votes["task"])].set_index("task")["label"]
        label = min(set(preferred) & set(votes["label"]), default=None)
        print(path.parent.name, file=sys.stderr)
        items, texts = path.with_name("items.csv"), None
        if items.exists():
            texts = pd.read_csv(items, dtype=str, keep_default_na=False).set_index("task")["text"]
        yield DataSet(path.parent.name, votes, known, label, texts)


def score(model: Any, truth: pd.Series) -> dict[str, float]:
    probas = model.probas_.loc[truth.index]
    shares = probas.to_numpy(dtype=float)
    is_true = probas.columns.to_numpy()[None, :] == truth.to_numpy()[:, None]
    is_best = shares >= shares.max(axis=1, keepdims=True) - 1e-9
    return {
        "accuracy": np.mean((is_best & is_true).sum(axis=1) / is_best.sum(axis=1)),
        "Brier score": ((shares - is_true) ** 2).sum(axis=1).mean() / 2,
    }


def measure_methods(sets: Iterator[DataSet], methods: list[str]) -> pd.DataFrame:
    rows = []
    for data in sets:
        for method in methods:
            labels = "two labels" if data.is_binary else "more labels"
            about = {"set": data.name, "labels": labels, "method": method, "size": len(data.truth)}
            try:
                rows.append(about | score(data.fit(method), data.truth))
            except InputError as error:
                print(f"{method}: {error}", file=sys.stderr)
    scores = pd.DataFrame(rows)
    by_set = scores.pivot(index="method", columns="set", values="accuracy")
    large = scores[scores["size"] >= SMALLEST_SET]
    means = large.pivot_table(["accuracy", "Brier score"], "method", "labels")
    return by_set.join(means.set_axis(means.columns.map(", ".join), axis=1)).reindex(methods)


def after_checks(data: DataSet, pool: pd.Index) -> float:
    """Answer four rounds of five checks from `pool`, and score the items outside it."""
    model, asked = data.fit("auto"), []
    for _ in range(4):
        asked += model.suggest_gold(5, among=pool)
        model = data.fit("auto", data.truth[asked])
    return score(model, data.truth.drop(pool))["accuracy"]


def check_pools(data: DataSet) -> list[pd.Index]:
    halves = [data.truth.sample(frac=0.5, random_state=seed).index for seed in range(3)]
    return [*halves, *map(data.truth.index.difference, halves)]


def measure_checks(sets: Iterator[DataSet]) -> pd.DataFrame:
    columns = {}
    for data in sets:
        if data.is_binary and len(data.truth) >= SMALLEST_SET:
            columns[data.name] = {
                "no checks": score(data.fit("auto"), data.truth)["accuracy"],
                "20 checks": np.mean([after_checks(data, pool) for pool in check_pools(data)]),
            }
    table = pd.DataFrame(columns)
    return table.assign(mean=table.mean(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("methods", nargs="*", default=[*aggregation.METHODS, *PEERS])
    parser.add_argument(
        "--preferred", action="append", default=[], help="the preferred label of sets that have it"
    )
    parser.add_argument("--checks", action="store_true", help="measure auto's spot checks")
    args = parser.parse_args()
    if not any(args.folder.glob("*/truth.csv")):
        parser.error(f"{args.folder} has no folder with a truth.csv")
    sets = data_sets(args.folder, args.preferred)
    table = measure_checks(sets) if args.checks else measure_methods(sets, args.methods)
    print(table.round(3).to_string(na_rep="-"))


if __name__ == "__main__":
    main()
