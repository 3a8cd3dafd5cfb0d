"""Choose the constants of `auto`, and measure that choice on data sets that it did not see.

    python benchmarks/auto_constants.py FOLDER [--preferred LABEL] [--checks]

FOLDER is as for aggregation_accuracy.py. Each set is left out in turn.
The recipe with the best accuracy less Brier score on the rest is then scored on the one left out.
A set counts once, as the mean over all its votes and over 3 and 5 votes an item.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from aggregation_accuracy import SMALLEST_SET, DataSet, after_checks, check_pools, data_sets

from aggregation import CBCC, MACE, Auto
from aggregation.copies import find_copies
from aggregation.methods.auto import recipes
from aggregation.methods.auto.panel import Panel, pool
from aggregation.methods.auto.recipes import Model, Recipe, dawid_skene, effort_or_guess
from aggregation.methods.numerics import softmax
from aggregation.votes import encode

CORRELATIONS = (0.1, 0.2, 0.3, 0.4, 0.6)


def candidates(is_binary: bool) -> Iterator[Recipe]:
    """Every blend of Dawid-Skene or its community form with two or three other models."""
    first = [dawid_skene(2), dawid_skene(5), dawid_skene(20), Model("CBCC", CBCC)]
    others = [Model("MACE", MACE), recipes.SUBTYPES, effort_or_guess(20), effort_or_guess(np.inf)]
    priors = [(0.0, 0.0)]
    if is_binary:
        others.append(recipes.DIFFICULTY)
        priors = [*product((0.25, 0.5, 0.75), (0.05, 0.25))]
    blends = [*combinations(others, 2), *combinations(others, 3)]
    for lead, blend, correlation, prior in product(first, blends, CORRELATIONS, priors):
        yield Recipe((lead, *blend), correlation, *prior)


def thinned(data: DataSet) -> Iterator[pd.DataFrame]:
    """Yield all the votes, then fewer for each item where the set has clearly more."""
    yield data.votes
    for each, seed in product((3, 5), range(2)):
        if len(data.votes) > 1.3 * each * data.votes["task"].nunique():
            yield data.votes.sample(frac=1, random_state=seed).groupby("task").head(each)


def score_recipes(data: DataSet, options: list[Recipe]) -> pd.DataFrame:
    """By recipe: accuracy and Brier score on all the votes, and the merit that chooses."""
    tables = []
    for frame in thinned(data):
        votes = encode(frame)
        voices = votes.as_one_voice(find_copies(votes).group)
        panel = Panel(voices, data.preferred_label, Auto.n_iter, Auto.tol, lambda done: None)
        rows = votes.tasks.get_indexer(data.truth.index)
        truth = np.eye(votes.n_labels)[votes.labels.get_indexer(data.truth)]
        scores = []
        for recipe in options:
            probas = softmax(pool(panel.opinions(recipe))[0][rows])
            accuracy = np.mean(probas.argmax(axis=1) == truth.argmax(axis=1))
            scores.append((accuracy, ((probas - truth) ** 2).sum(axis=1).mean() / 2))
        tables.append(pd.DataFrame(scores, columns=["accuracy", "Brier score"]))
    return tables[0].assign(merit=np.mean([t["accuracy"] - t["Brier score"] for t in tables], 0))


def score_checks(data: DataSet, options: list[Recipe]) -> pd.DataFrame:
    accuracy = []
    for recipe in options:
        with patch("aggregation.methods.auto.method.recipe_for", return_value=recipe):
            accuracy.append(np.mean([after_checks(data, each) for each in check_pools(data)]))
    return pd.DataFrame({"accuracy": accuracy, "merit": accuracy})


def report(scores: dict[str, pd.DataFrame], options: list[Recipe]) -> None:
    merit = pd.DataFrame({name: table.pop("merit") for name, table in scores.items()})
    chosen = merit.mean(axis=1).argmax()
    rows = {}
    for name, table in scores.items():
        seen = merit.drop(columns=name)
        left_out = table.iloc[seen.mean(axis=1).argmax()]
        rows[name] = pd.concat([left_out.add_suffix(", left out"), table.iloc[chosen]])
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())
    print(f"Best of {len(options)} on all these sets: {options[chosen]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preferred", action="append", default=[])
    parser.add_argument("--checks", action="store_true", help="choose the spot checks' constants")
    args = parser.parse_args()
    sets = [s for s in data_sets(args.folder, args.preferred) if len(s.truth) >= SMALLEST_SET]
    for is_binary in (True,) if args.checks else (True, False):
        options, score = [*candidates(is_binary)], score_recipes
        if args.checks:
            spreads = product((0.1, 0.2, 0.4), (0.1, 0.2, 0.35))
            options = [
                replace(recipes.TWO_LABELS, check_scale=a, check_shift=b) for a, b in spreads
            ]
            score = score_checks
        scores = {s.name: score(s, options) for s in sets if s.is_binary == is_binary}
        report(scores, options)


if __name__ == "__main__":
    main()
