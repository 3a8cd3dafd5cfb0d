"""An even split is a tie unless the workers' other votes break it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import aggregation

MODELS = [name for name, method in aggregation.METHODS.items() if "tol" in method.parameters()]
SPLIT = [("split", "a", "yes"), ("split", "b", "no"), ("split", "c", "yes"), ("split", "d", "no")]


def labels_in_any_order(name, rows, gold=None, **options):
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"])
    first, *others = (
        aggregation.create(name, **options).fit_predict(
            votes.sample(frac=1, random_state=seed), gold
        )
        for seed in range(3)
    )
    assert all(first.equals(other) for other in others)
    return first


def unanimous(yes, no, workers="abcd"):
    labels = ["yes"] * yes + ["no"] * no
    return [(f"t{task}", worker, label) for task, label in enumerate(labels) for worker in workers]


@pytest.mark.parametrize("name", aggregation.METHODS)
def test_workers_with_the_same_record_tie(name):
    labels = labels_in_any_order(name, SPLIT + unanimous(3, 3))

    assert labels.index[labels.isna()].tolist() == ["split"]


@pytest.mark.parametrize("name", aggregation.METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_workers_who_mirror_each_other_tie(name, seed):
    rng = np.random.default_rng(seed)
    rows = list(SPLIT)
    for task in range(15):
        for worker, mirror in "ab", "ba", "cd", "dc", "ef":
            label, opposite = ("yes", "no") if rng.random() < 0.8 else ("no", "yes")
            rows += [(f"t{task}", worker, label), (f"m{task}", mirror, opposite)]

    assert pd.isna(labels_in_any_order(name, rows)["split"])


@pytest.mark.parametrize("name", MODELS)
def test_a_commoner_label_does_not_break_a_tie(name):
    second = [("second", worker, label) for _, worker, label in SPLIT]

    labels = labels_in_any_order(name, SPLIT + second + unanimous(7, 2))

    assert labels.index[labels.isna()].tolist() == ["second", "split"]


@pytest.mark.parametrize("name", ["auto", "confirmation-bias"])
@pytest.mark.parametrize("others", [[], unanimous(3, 3)], ids=["alone", "among others"])
def test_a_preferred_label_does_not_break_a_tie(name, others):
    assert pd.isna(labels_in_any_order(name, SPLIT + others, preferred_label="yes")["split"])


@pytest.mark.parametrize("name", ["auto", "dawid-skene"])
def test_two_of_three_labels_tie(name):
    rows = SPLIT + unanimous(5, 1) + [("other", worker, "maybe") for worker in "abcd"]

    assert pd.isna(labels_in_any_order(name, rows)["split"])


@pytest.mark.parametrize("name", MODELS)
def test_a_better_record_breaks_a_tie(name):
    rows = SPLIT + unanimous(6, 6, workers="acefg")
    rows += [(f"t{task}", w, ("yes", "no")[task % 2]) for task in range(12) for w in "bd"]

    assert labels_in_any_order(name, rows)["split"] == "yes"


@pytest.mark.parametrize("name", ["auto", "dawid-skene"])
def test_gold_on_like_splits_breaks_a_tie(name):
    rows, gold = list(SPLIT), {f"t{task}": ("yes", "no")[task % 2] for task in range(8)}
    for task, label in gold.items():
        wrong = "no" if label == "yes" else "yes"
        rows += [(task, "a", label), (task, "c", label), (task, "b", wrong), (task, "d", wrong)]

    assert labels_in_any_order(name, rows, gold)["split"] == "yes"


@pytest.mark.parametrize("name", aggregation.METHODS)
@pytest.mark.parametrize("labels", [["yes", "no"], ["no", "yes"]])
def test_where_a_fit_stopped_never_gives_a_label_that_nobody_chose(name, labels):
    for items, workers in product((1, 2, 3, 7), ("a", "ab", "abc")):
        found = labels_in_any_order(name, unanimous(items, 0, workers), labels=labels)

        assert set(found.dropna()) <= {"yes"}
