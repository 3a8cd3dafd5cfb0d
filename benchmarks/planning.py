"""How often a plan's 80% range holds what the whole data set then gives.

    python benchmarks/planning.py FOLDER [--preferred LABEL] [--pilots N]

FOLDER is as for fewer_votes.py. A pilot is 200 random items with 5 random votes each. A set's
items are those with a known answer and 9 votes or, if these are too few, 5. Stability is measured
between two halves of each item's votes, and so needs 6 and 10.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from aggregation_accuracy import DataSet, data_sets, score
from fewer_votes import auto, by_value, replay

import aggregation

PILOT_ITEMS, PILOT_VOTES, FEWEST_ITEMS = 200, 5, 350
SHUFFLES = 3

# The measure, how votes are spent, and the votes per item.
Point = tuple[str, str, int]


def usable(data: DataSet) -> DataSet | None:
    received = data.votes.groupby("task").size().reindex(data.truth.index)
    for needed in 9, PILOT_VOTES:
        if len(tasks := received.index[received >= needed]) >= FEWEST_ITEMS:
            votes = data.votes[data.votes["task"].isin(tasks)]
            texts = None if data.texts is None else data.texts[tasks]
            return replace(data, votes=votes, truth=data.truth[tasks], texts=texts)
    return None


def measured(data: DataSet, seed: int) -> Iterator[tuple[Point, float]]:
    votes = data.votes.sample(frac=1, random_state=seed)
    turn, received = votes.groupby("task").cumcount(), votes.groupby("task").size()
    fit, has_nine = auto(data), received.min() >= 9
    for count in (3, 9) if has_nine else (3,):
        yield ("accuracy", "fixed", count), score(fit(votes[turn < count]), data.truth)["accuracy"]
    if not has_nine:
        return
    for count, model in replay(votes, auto(data, texts=data.texts), by_value, (3, 9)):
        yield ("accuracy", "chosen", int(count)), score(model, data.truth)["accuracy"]
    for count in 3, 5:
        tasks = received.index[received >= 2 * count]
        if len(tasks) >= 0.9 * len(received):
            first, second = (fit(votes[turn // count == half]).labels_[tasks] for half in (0, 1))
            yield ("stability", "fixed", count), (first == second).mean()


def forecast(data: DataSet, measures: set[str], seed: int) -> pd.DataFrame:
    gold = data.truth.sample(PILOT_ITEMS, random_state=seed)
    votes = data.votes[data.votes["task"].isin(gold.index)].sample(frac=1, random_state=seed)
    tables = {}
    for measure in measures:
        has_gold = measure == "accuracy"
        found = aggregation.plan(
            votes.groupby("task").head(PILOT_VOTES),
            gold if has_gold else None,
            None if data.texts is None else data.texts[gold.index],
            labels=sorted(set(data.votes["label"])),
            preferred_label=data.preferred_label,
            can_choose=has_gold,
        )
        table = found.quality.rename(columns={measure: "forecast"})
        tables[measure] = table.set_index(["spending", "votes_per_item"])
    return pd.concat(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preferred", action="append", default=[])
    parser.add_argument("--pilots", type=int, default=15)
    args = parser.parse_args()
    rows = []
    for data in filter(None, map(usable, data_sets(args.folder, args.preferred))):
        truths = [dict(measured(data, seed)) for seed in range(SHUFFLES)]
        for pilot in range(args.pilots):
            truth = truths[pilot % SHUFFLES]
            table = forecast(data, {measure for measure, _, _ in truth}, 100 + pilot)
            for point, found in truth.items():
                value, low, high = np.asarray(table.loc[point])
                rows.append((*point, data.name, found, value, low <= found <= high, high - low))
    by = ["measure", "spending", "votes"]
    table = pd.DataFrame(rows, columns=[*by, "set", "measured", "forecast", "held", "width"])
    print(table.groupby([*by, "set"]).mean().round(3).to_string(), end="\n\n")
    print(table.drop(columns="set").groupby(by).mean().round(3).to_string())


if __name__ == "__main__":
    main()
