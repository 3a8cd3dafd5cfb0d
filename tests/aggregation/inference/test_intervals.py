import numpy as np
import pandas as pd
import pytest

import aggregation
from aggregation.inference.alpha import _slopes, krippendorff_alpha
from aggregation.simulation.ratings import Population

STUDIES = 100
SCALE = Population(cuts=(-1.5, -0.5, 0.5, 1.5), habits=0.6)


@pytest.mark.parametrize(
    ("population", "sizes", "skew", "widest"),
    [
        (Population(habits=0, skills=0), (100, 50, 5), 0, 0.25),
        (Population(habits=0.6), (600, 8, 5), 0, 0.5),
        (SCALE, (600, 60, 3), 1.2, 0.6),
    ],
    ids=["items matter", "few workers", "a few cast most votes on a scale"],
)
def test_intervals_hold_the_populations_figures(population, sizes, skew, widest):
    census, ordered = population.census(100_000), population is SCALE
    truth = np.array([krippendorff_alpha(census, ordered=ordered), census[:, 0].mean() / 2])
    found = []
    for seed in range(STUDIES):
        votes = population.study(*sizes, seed=seed, skew=skew)
        alpha = aggregation.agreement(votes, ordered=ordered)
        found.append([(alpha.low, alpha.high), aggregation.label_shares(votes).iloc[0, 1:]])
    low, high = np.array(found).transpose(2, 0, 1)

    assert (((low <= truth) & (truth <= high)).mean(axis=0) >= 0.88).all()
    assert (np.median(high - low, axis=0) < widest).all()


@pytest.mark.parametrize("ordered", [False, True])
def test_the_slopes_are_those_of_alpha(ordered):
    # Items of two votes, so that a cell of the coincidence matrix is a count of items.
    first, second = np.triu_indices(4)
    items = np.random.default_rng(0).uniform(1e6, 5e6, len(first))
    counts = np.eye(4)[first] + np.eye(4)[second]
    pairs = np.zeros((4, 4))
    pairs[first, second] = items

    moved = [krippendorff_alpha(counts, items + more, ordered) for more in np.eye(len(items))]

    slopes = 2 * _slopes(pairs + pairs.T, ordered)[first, second]
    assert krippendorff_alpha(counts, items, ordered) - np.array(moved) == pytest.approx(
        slopes, rel=1e-3, abs=1e-12
    )


def test_perfect_agreement_on_a_few_items_is_not_certain():
    rows = [(task, worker, "AB"[task % 2]) for task in range(6) for worker in "uv"]

    alpha = aggregation.agreement(pd.DataFrame(rows, columns=["task", "worker", "label"]))

    assert (alpha.value, alpha.high) == (1, 1)
    assert alpha.low < 0.5


def test_lone_votes_give_shares_but_no_alpha():
    votes = pd.DataFrame({"task": [1, 2, 3, 4], "worker": "u", "label": ["A", "B", "B", None]})

    assert aggregation.agreement(votes) is None
    shares = aggregation.label_shares(votes, ["B", "A", "C"])
    assert shares["value"].tolist() == pytest.approx([2 / 3, 1 / 3, 0])
    assert (shares["high"] - shares["low"] > 0.5).all()
