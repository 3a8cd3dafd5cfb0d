"""What texts and models' labels add to `auto`, what bad ones cost, and how long texts take.

    pip install ".[benchmark]"
    export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    python benchmarks/hints.py quality FOLDER [--preferred LABEL]
    python benchmarks/hints.py speed

FOLDER is as for fewer_votes.py. Apart from a set's own texts, all hints here are simulated.
"""

import argparse
import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from aggregation_accuracy import SMALLEST_SET, DataSet, data_sets, score
from aggregation_speed import crowd_of
from aggregators import create

from aggregation.simulation.hints import simulate_predictions, simulate_texts

# Words in each text, and the first character of its alphabet.
TEXTS = {"sentences": (25, "a"), "documents": (500, "a"), "Chinese sentences": (20, "一")}
# A weak hint tips close calls both ways, so on a small set one draw of it shows mostly luck.
DRAWS = 8


def hints_for(data: DataSet) -> Iterator[tuple[str, dict[str, Any]]]:
    truth, rng = data.truth, np.random.default_rng(0)
    shuffled = truth.set_axis(rng.permutation(truth.index))
    by_task = data.votes.groupby("task")
    commonest = data.fit("majority").probas_.idxmax(axis=1)

    if data.texts is not None:
        texts = data.texts[truth.index]
        yield "own texts", {"texts": texts}
        yield "own texts, shuffled", {"texts": texts.set_axis(shuffled.index)}
    yield "texts about other items", {"texts": simulate_texts(shuffled)}
    for seed in range(DRAWS):
        misleading = simulate_texts(truth, accuracy=0.6, seed=seed)
        yield "texts that mislead on 40%", {"texts": misleading}
        weak = simulate_predictions(truth, [0.6], DRAWS + seed).set_index("task")["label"]
        copies = simulate_predictions(weak, [0.97] * 5, seed)
        yield "five copies of a model, 60% right", {"predictions": copies}
    yield "texts that name a voter", {"texts": by_task["worker"].first()}
    yield "one text for all", {"texts": pd.Series("The same words", truth.index)}
    for name, source, accuracy in [
        ("a model, 97% right", truth, [0.97]),
        ("a model, 90% right", truth, [0.9]),
        ("a model, always wrong", truth, [0]),
        ("six shuffled models", shuffled, [0.9] * 6),
        ("a model that repeats one vote", by_task["label"].first(), [1]),
        ("a model that repeats the majority", commonest, [0.98]),
    ]:
        yield name, {"predictions": simulate_predictions(source, accuracy)}


def measures(model: Any, truth: pd.Series) -> pd.Series:
    """The calibration error is the mean gap between confidence and accuracy, over fifths."""
    probas = model.probas_.loc[truth.index]
    sure = probas.max(axis=1)
    gaps = sure - probas.idxmax(axis=1).eq(truth)
    error = gaps.groupby(pd.qcut(sure.rank(method="first"), 5)).mean().abs().mean()
    return pd.Series(score(model, truth) | {"calibration error": error})


def quality(folder: Path, preferred: list[str]) -> pd.DataFrame:
    rows = defaultdict(list)
    for whole in data_sets(folder, preferred):
        if len(whole.truth) < SMALLEST_SET:
            continue
        votes = whole.votes[whole.votes["task"].isin(whole.truth.index)]
        for most in 1, 3, 10:
            mixed = votes.sample(frac=1, random_state=most)
            data = replace(whole, votes=mixed.groupby("task").head(most))
            alone = measures(data.fit("auto"), data.truth)
            for name, hints in hints_for(data):
                found = measures(data.fit("auto", **hints), data.truth)
                rows[name, most, data.name].append(found - alone)
    means = {case: sum(draws) / len(draws) for case, draws in rows.items()}
    changes = pd.DataFrame(means).T.rename_axis(["hint", "votes", "set"]).groupby(["hint", "votes"])
    worst = changes["accuracy"].agg(least="min", where=lambda each: each.idxmin()[2])
    return changes.mean().join(worst).add_prefix("change: ")


def speed(case: str) -> dict[str, float]:
    """Run in a process of its own, so that the peak of memory is this case's."""
    crowd = crowd_of(100_000, 2_500, 5)
    length, letter = TEXTS[case]
    texts = simulate_texts(crowd.truth, words=length, first_letter=letter)
    ours, peer = create("auto"), create("crowd-kit:dawid-skene")
    started = time.process_time()
    ours.fit(crowd.votes, texts=texts)
    fitted, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peer.fit(crowd.votes)
    theirs = time.process_time() - fitted
    return {
        "MB of text": texts.memory_usage(index=False, deep=True) / 1e6,
        "seconds": fitted - started,
        "crowd-kit's, votes alone": theirs,
        "ratio": (fitted - started) / theirs,
        "peak GB": peak / 2**20,
        "accuracy": ours.labels_.eq(crowd.truth).mean(),
        "from votes": ours.items_["label_from_votes"].eq(crowd.truth).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    suites = parser.add_subparsers(dest="suite", required=True)
    suites.add_parser("speed")
    on_sets = suites.add_parser("quality")
    on_sets.add_argument("folder", type=Path)
    on_sets.add_argument("--preferred", action="append", default=[])
    args = parser.parse_args()
    if args.suite == "quality":
        table = quality(args.folder, args.preferred)
    else:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            table = pd.DataFrame(list(pool.map(speed, TEXTS)), list(TEXTS))
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
