"""`auto` on an ordered scale."""

import numpy as np
import pandas as pd
import pytest

from aggregation import Auto, InputError
from tests.aggregation.methods.test_explanations import assert_adds_up
from tests.aggregation.test_edge_cases import frame


def rated(seed, items=400, workers=40, each=5):
    """Simulate ratings from 1 to 5 by strict and lenient workers, and each item's crowd mean."""
    rng = np.random.default_rng(seed)
    seen = rng.normal(3, 1, (items, 1)) + rng.normal(0, 0.7, workers)
    everyone = (seen + rng.normal(0, 0.6, seen.shape)).round().clip(1, 5).astype(int)
    worker = rng.permuted(np.tile(np.arange(workers), (items, 1)), axis=1)[:, :each].ravel()
    task = np.arange(items).repeat(each)
    votes = pd.DataFrame({"task": task, "worker": worker, "label": everyone[task, worker]})
    return votes, pd.Series(everyone.mean(axis=1))


def test_the_rating_is_nearer_the_whole_crowds_mean_than_the_votes_mean_is():
    votes, whole = rated(0)

    rating = Auto(ordered=True).fit(votes).items_["rating"]

    plain = votes.groupby("task")["label"].mean()
    assert (rating - whole).std() < 0.8 * (plain - whole).std()


@pytest.mark.parametrize("each", [2, 5, 15])
def test_nine_in_ten_intervals_hold_the_whole_crowds_mean(each):
    held = []
    for seed in range(3):
        votes, whole = rated(seed, workers=100, each=each)
        items = Auto(ordered=True).fit(votes).items_
        held.append(whole.between(items["rating_low"], items["rating_high"]).mean())

    assert 0.85 < np.mean(held) < 0.96


def test_numbers_are_ordered_and_rated_as_numbers():
    votes, _ = rated(1, items=100)
    spelled = votes.assign(label=(votes["label"] * 5 - 5).astype(str))

    model, steps = Auto(ordered=True).fit(spelled), Auto(ordered=True).fit(votes)

    assert model.probas_.columns.tolist() == ["0", "5", "10", "15", "20"]
    assert model.items_["rating"].to_numpy() == pytest.approx(steps.items_["rating"] * 5 - 5)
    assert_adds_up(model)


def test_words_need_their_order_and_count_as_steps():
    votes = frame((task, worker, label) for task, label in enumerate("lmh") for worker in "abc")

    rating = Auto(ordered=True, labels=list("lmh")).fit(votes).items_["rating"]

    assert 1 <= rating[0] < rating[1] < rating[2] <= 3
    with pytest.raises(InputError, match="order of l, m, h is unknown"):
        Auto(ordered=True).fit(votes)


@pytest.mark.parametrize("labels", [None, ["4", "5"], ["3", "4", "5"]])
def test_an_item_with_no_votes_has_no_rating(labels):
    votes = frame([("a", "v", "4"), ("a", "w", "4"), ("b", "w", None)])

    rating = Auto(ordered=True, labels=labels).fit(votes).items_["rating"]

    assert rating["a"] == pytest.approx(4, abs=0.35)
    assert np.isnan(rating["b"])


def test_on_real_votes_the_order_leaves_fewer_steps_of_error(shared):
    folder, scale = shared / "data" / "mbic_three", ["factual", "mixed", "opinion"]
    votes, truth = (pd.read_csv(folder / name) for name in ("votes.csv", "truth.csv"))
    truth = truth.set_index("task")["label"].map(scale.index)

    def errors(**options):
        found = Auto(labels=scale, **options).fit_predict(votes)[truth.index]
        return (found.map(scale.index, na_action="ignore").fillna(1) - truth).abs()

    assert errors(ordered=True).eq(0).mean() >= 0.711
    assert errors(ordered=True).mean() < errors().mean()


def test_lenient_raters_are_not_taken_for_guessers_and_overruled(shared):
    votes = pd.read_csv(shared / "studies" / "popquorn" / "votes.csv")

    model = Auto(ordered=True).fit(votes)

    assert (model.labels_ >= 4).mean() < (votes["label"] >= 4).mean()
    assert model.model_weights_["an effort-or-guess model"] < 0.01
