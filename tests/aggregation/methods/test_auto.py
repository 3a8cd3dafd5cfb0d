"""`auto`: what it chooses, what it says, and what checked items do to it."""

import numpy as np
import pandas as pd
import pytest

from aggregation import Auto, DawidSkene, InputError, MajorityVote
from aggregation.methods.auto.panel import BIAS_MODEL
from aggregation.simulation import simulate


def accuracy(model, truth):
    return model.labels_[truth.index].eq(truth).mean()


@pytest.fixture(scope="module")
def plain():
    return simulate(items=1500, workers=30, votes_per_item=5, sides=False, accuracy=(0.55, 0.9))


@pytest.mark.parametrize("preferred", ["Factual", None])
def test_a_biased_crowd_gets_the_bias_model_and_a_sentence_that_says_so(preferred):
    crowd = simulate(items=200, bias=0.8, values=(0.2, 0.2))

    model = Auto(preferred_label=preferred).fit(crowd.votes)

    assert accuracy(model, crowd.truth) > 0.9
    assert model.summary_ == "The labels come from a model of bias and carelessness (100%)."


def test_a_crowd_with_habits_and_no_sides_gets_a_blend():
    crowd = simulate(items=1500, votes_per_item=5, sides=False, threshold_spread=0.7)

    model = Auto().fit(crowd.votes)

    assert accuracy(model, crowd.truth) > accuracy(MajorityVote().fit(crowd.votes), crowd.truth)
    assert model.model_weights_.sum() == pytest.approx(1)
    assert f"Dawid-Skene ({model.model_weights_['Dawid-Skene']:.0%})" in model.summary_
    assert model.model_weights_[BIAS_MODEL] < 0.1


def test_a_rare_label_is_not_pulled_toward_an_even_split():
    crowd = simulate(items=1000, votes_per_item=5, sides=False, first_label_share=0.92)

    model = Auto().fit(crowd.votes)

    assert accuracy(model, crowd.truth) > accuracy(MajorityVote().fit(crowd.votes), crowd.truth)


def test_with_many_labels_and_few_votes_each_it_beats_dawid_skene():
    rng = np.random.default_rng(0)
    truth, effort, habit = rng.integers(8, size=800), rng.uniform(0.1, 0.9, 150), rng.random(150)
    task, worker = np.arange(800).repeat(5), rng.integers(150, size=4000)
    guess = np.where(rng.random(4000) < 0.5, habit[worker] * 8, rng.random(4000) * 8).astype(int)
    label = np.where(rng.random(4000) < effort[worker], truth[task], guess)
    votes = pd.DataFrame({"task": task, "worker": worker, "label": label})

    found, rival = (accuracy(m().fit(votes), pd.Series(truth)) for m in (Auto, DawidSkene))

    assert found > rival + 0.02


def test_thousands_of_votes_for_a_label_leave_no_more_doubt_than_a_hundred():
    def certainty(workers):
        task, worker = np.indices((4, workers)).reshape(2, -1)
        votes = pd.DataFrame({"task": task, "worker": worker, "label": task % 2})
        return Auto().fit(votes).probas_.max(axis=1).min()

    assert certainty(3000) > max(certainty(100) - 0.01, 0.9)


def test_probabilities_match_how_often_labels_are_right():
    crowd = simulate(items=4000, votes_per_item=5, sides=False, difficulty_spread=0.7)
    model = Auto().fit(crowd.votes)
    claimed, right = model.probas_.max(axis=1), model.labels_.eq(crowd.truth)

    gaps = (right - claimed).groupby(pd.qcut(claimed, 4)).mean()

    assert gaps.abs().max() < 0.06


def test_suggestions_are_the_closest_unchecked_calls(plain):
    checked = Auto().fit(plain.votes).suggest_gold(3)
    model = Auto().fit(plain.votes, gold=plain.truth[checked])
    certainty = model.probas_.max(axis=1)

    suggested = model.suggest_gold(5)

    assert certainty[suggested].tolist() == pytest.approx(certainty.nsmallest(5).tolist())
    assert model.suggest_gold(5, among=[*checked, "t1", "unknown"]) == ["t1"]
    assert model.suggest_gold(0) == model.suggest_gold(5, among=[]) == []
    assert model.summary_.endswith("and were corrected by 3 checked items.")
    with pytest.raises(InputError, match="n must be at least 0"):
        model.suggest_gold(-1)


def test_suggested_checks_move_a_threshold_that_the_whole_crowd_gets_wrong():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=600)
    task, worker = np.indices((600, 15)).reshape(2, -1)
    said = signal[task] + rng.normal(0, 0.7, len(task)) > 0
    votes = pd.DataFrame({"task": task, "worker": worker, "label": said})
    truth = pd.Series(signal > 0.6)
    model = unchecked = Auto().fit(votes)

    asked = []
    for _ in range(4):
        asked += model.suggest_gold(5)
        model = Auto().fit(votes, gold=truth[asked])

    rest = truth.drop(asked)
    assert accuracy(model, rest) > accuracy(unchecked, rest) + 0.04


def test_checks_that_find_nothing_wrong_do_no_harm(plain):
    unchecked = Auto().fit(plain.votes)
    asked = unchecked.suggest_gold(20)

    model = Auto().fit(plain.votes, gold=plain.truth[asked])

    rest = plain.truth.drop(asked)
    assert accuracy(model, rest) > accuracy(unchecked, rest) - 0.01


def test_checks_overrule_a_majority_of_contrarians():
    crowd = simulate(items=200, workers=10, contrarians=7, sides=False)

    model = Auto().fit(crowd.votes, gold=crowd.truth[:20])

    assert accuracy(Auto().fit(crowd.votes), crowd.truth) < 0.1
    assert accuracy(model, crowd.truth[20:]) > 0.9
