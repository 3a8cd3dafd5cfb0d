"""`auto` with texts and models' labels: what they add, and what they must never do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from aggregation import Auto, InputError
from aggregation.methods.auto import method, prior, words
from aggregation.methods.auto.recipes import TWO_LABELS
from aggregation.simulation import simulate
from aggregation.simulation.hints import simulate_predictions, simulate_texts
from aggregation.simulation.many_labels import simulate_many_labels
from aggregation.simulation.models import simulate_models
from tests.aggregation.methods.test_auto import accuracy

CROWD = simulate(items=600, workers=30, votes_per_item=3, sides=False, accuracy=(0.55, 0.85))
VOTES, TRUTH = CROWD.votes, CROWD.truth
TEXTS = simulate_texts(TRUTH)
SHUFFLED = TRUTH.set_axis(np.random.default_rng(0).permutation(TRUTH.index))


@pytest.fixture(scope="module")
def alone():
    return Auto().fit(VOTES)


def lean(model, part):
    return model.explain().others[part].diff(axis=1).iloc[:, 1]


@pytest.mark.parametrize(
    "letter", ["a", "ب", "ก", "一"], ids=["latin", "arabic", "thai", "chinese"]
)
@pytest.mark.parametrize("are_many", [False, True])
def test_similar_items_inform_each_other(alone, letter, are_many, monkeypatch):
    if are_many:
        monkeypatch.setattr(words, "MOST_BYTES_FOR_PAIRS", 0)
        monkeypatch.setattr(words, "MOST_BYTES_FOR_PIECES", 0)

    model = Auto().fit(VOTES, texts=simulate_texts(TRUTH, telling=0.4, first_letter=letter))

    assert accuracy(model, TRUTH) > accuracy(alone, TRUTH) + 0.05
    assert model.items_["label_from_votes"].equals(alone.labels_)
    assert f"text counted for about {model.text_weight_:.1f} votes." in model.summary_


@pytest.mark.parametrize("ordered", [False, True])
def test_with_many_labels_hints_help_and_the_explanation_adds_up(ordered):
    crowd = simulate_many_labels(labels=4, ordered=ordered, items=400, votes_per_item=2, noise=1.5)
    votes = crowd.votes[crowd.votes["task"].isin(crowd.truth.index[20:])]
    copies = [votes[votes["worker"] == "w1"].assign(worker=name) for name in "xyz"]
    votes = pd.concat([votes, *copies, votes.head(5).assign(worker="unsure", label=None)])
    hints = simulate_texts(crowd.truth), simulate_predictions(crowd.truth, [0.7])
    gold, rest = crowd.truth[15:25], crowd.truth[25:]
    before = Auto(ordered=ordered).fit(votes, gold)

    model = Auto(ordered=ordered).fit(votes, gold, *hints)

    assert accuracy(model, rest) > accuracy(before, rest) + 0.1
    assert model.labels_[gold.index].eq(gold).all()
    assert model.items_.loc[before.items_.index, before.items_.columns].equals(before.items_)
    explanation = model.explain()
    assert {"text", "models"} <= set(explanation.others)
    totals = sum(explanation.others.values()).add(
        explanation.votes.groupby(level="task").sum(), fill_value=0
    )
    totals = totals.drop(gold.index)
    expected = model.probas_.loc[totals.index].to_numpy()
    assert softmax(totals.to_numpy(), axis=1) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("twins", [0, 8])
def test_an_items_own_votes_never_come_back_through_its_text(twins, monkeypatch):
    # The trust is one number for all items. With it held still, nothing may move at all.
    monkeypatch.setattr(prior.trust, "weights", lambda sources, *_: np.ones(len(sources)))
    monkeypatch.setattr(prior, "_centred", lambda part, *_: part)
    monkeypatch.setattr(method, "recipe_for", lambda *_: replace(TWO_LABELS, hint_overlap=0))
    texts = TEXTS.copy()
    texts.iloc[1 : 1 + twins] = texts.iloc[0]
    task, is_own = texts.index[0], VOTES["task"] == texts.index[0]

    first, second = (
        lean(Auto().fit(VOTES.assign(label=VOTES["label"].mask(is_own, said)), None, texts), "text")
        for said in TRUTH.unique()
    )

    assert first[task] == pytest.approx(second[task], abs=1e-12)
    assert (first - second).abs().max() > 0.01


def test_an_items_own_votes_hardly_move_the_trust_in_its_hints():
    hints = TEXTS, simulate_predictions(TRUTH, [0.8])
    first, second = (
        Auto().fit(
            VOTES.assign(label=VOTES["label"].mask(VOTES["task"] == "t1", said)), None, *hints
        )
        for said in TRUTH.unique()
    )

    for part in "text", "models":
        assert lean(first, part)["t1"] == pytest.approx(lean(second, part)["t1"], abs=0.06)


def test_hints_under_other_ids_are_said_to_be_so():
    predictions = simulate_predictions(TRUTH.reset_index(drop=True), [1])

    summary = Auto().fit(VOTES, None, TEXTS.reset_index(drop=True), predictions).summary_

    assert "No task that has a text has a vote" in summary
    assert "No task that has a model's label has a vote" in summary


USELESS = {
    "shuffled texts": {"texts": simulate_texts(SHUFFLED)},
    "one text": {"texts": pd.Series("the same words", TRUTH.index)},
    "unique texts": {"texts": TRUTH.index.to_series()},
    "texts in pairs": {"texts": pd.Series(np.arange(600) // 2, SHUFFLED.index).map("w{}".format)},
    "blank texts": {"texts": pd.Series([" ", "", None] * 200, TRUTH.index)},
    "shuffled models": {"predictions": simulate_predictions(SHUFFLED, [0.9] * 4)},
    "a constant model": {"predictions": VOTES[::3].assign(worker="m", label="Factual")},
    "one of the votes": {"predictions": VOTES.drop_duplicates("task").assign(worker="m")},
    "the majority": {
        "predictions": simulate_predictions(
            pd.crosstab(VOTES["task"], VOTES["label"]).idxmax(axis=1), [0.98]
        )
    },
}


@pytest.mark.parametrize("kind", USELESS)
def test_a_hint_that_adds_nothing_changes_nothing(alone, kind):
    model = Auto().fit(VOTES, **USELESS[kind])

    assert model.probas_.to_numpy() == pytest.approx(alone.probas_.to_numpy())
    assert model.summary_.endswith("so they were not used.")


def test_a_text_that_only_tells_who_voted_is_not_trusted():
    votes = simulate(items=1500, votes_per_item=1, sides=False, threshold_spread=1.5).votes

    assert Auto().fit(votes, texts=votes.set_index("task")["worker"]).text_weight_ == 0


def test_each_model_is_trusted_as_far_as_the_votes_bear_it_out(alone):
    predictions = simulate_predictions(TRUTH, [0.9, 0.7, 0.5])
    is_left_out = predictions["worker"].eq("m1") & predictions["task"].isin(TRUTH.index[300:])

    model = Auto().fit(VOTES, predictions=predictions[~is_left_out])

    weights = model.prediction_weights_
    assert weights["m1"] > weights["m2"] > weights["m3"] == 0
    assert accuracy(model, TRUTH[:300]) > accuracy(alone, TRUTH[:300]) + 0.05
    assert model.workers_.equals(alone.workers_)


@pytest.mark.parametrize("seed", range(6))
def test_a_very_good_model_counts_in_a_small_study(seed):
    votes, said, truth = simulate_models([0.97, 0.4], items=120, people_accuracy=0.75, seed=seed)

    model = Auto().fit(votes, predictions=said)

    assert model.prediction_weights_["m0"] > 0.8
    assert accuracy(model, truth) > model.items_["label_from_votes"].eq(truth).mean()


def test_copies_of_a_model_count_as_one():
    one = simulate_predictions(TRUTH, [0.75])
    five = pd.concat(one.assign(worker=name) for name in "abcde")

    once, repeated = (Auto().fit(VOTES, predictions=each).probas_ for each in (one, five))

    assert (once - repeated).abs().max(axis=None) < 0.02


def test_a_model_is_not_counted_again_where_a_worker_pasted_from_it():
    predictions = simulate_predictions(TRUTH, [0.8])
    pasted = predictions.head(200).assign(worker="paster")

    leans = lean(Auto().fit(pd.concat([VOTES, pasted]), predictions=predictions), "models")

    assert set(leans.index[leans == 0]) == set(pasted["task"])


def test_probabilities_stay_calibrated():
    crowd = simulate(items=3000, votes_per_item=3, sides=False, difficulty_spread=0.7)
    texts = simulate_texts(crowd.truth, accuracy=0.8)
    model = Auto().fit(crowd.votes, None, texts, simulate_predictions(crowd.truth, [0.7], seed=1))
    claimed, right = model.probas_.max(axis=1), model.labels_.eq(crowd.truth)

    gaps = (right - claimed).groupby(pd.qcut(claimed, 4)).mean()

    assert gaps.abs().max() < 0.07


@pytest.mark.parametrize("seed", range(3))
def test_a_good_model_beside_single_votes_is_not_much_underrated(seed):
    votes, said, truth = simulate_models(
        [0.9], items=3000, votes_per_item=1, labels=4, people_accuracy=0.66, seed=seed
    )

    model = Auto().fit(votes, predictions=said)

    # It stays on the modest side, since a real model may share the crowd's mistakes.
    assert 0 < accuracy(model, truth) - model.probas_.max(axis=1).mean() < 0.1


def test_items_without_votes_are_labelled_only_if_a_hint_speaks_of_them():
    texts = TEXTS.mask(TEXTS.index.isin(TRUTH.index[:10]), "")

    model = Auto().fit(VOTES[VOTES["task"].isin(TRUTH.index[100:])], texts=texts)

    assert accuracy(model, TRUTH[10:100]) > 0.7
    assert model.labels_[TRUTH.index[:10]].isna().all()
    assert model.items_["label_from_votes"][TRUTH.index[:100]].isna().all()


def test_a_model_that_always_agrees_still_labels_the_items_without_votes():
    votes = pd.concat(simulate_predictions(TRUTH[100:], [1]).assign(worker=w) for w in "ab")

    model = Auto().fit(votes, predictions=simulate_predictions(TRUTH, [1]))

    assert accuracy(model, TRUTH) == 1


def test_long_documents_are_read_in_part_and_short_ones_whole(monkeypatch):
    monkeypatch.setattr(words, "MOST_BYTES", 2000)
    texts = pd.Series(["a" * 5000, "b" * 400, None, "c" * 3000, " "], dtype="str")

    assert words.readable(texts).str.len().to_dict() == {0: 799, 1: 400, 3: 799}


@pytest.mark.parametrize("n_votes", [0, 1, 4, 40])
def test_a_few_votes_get_what_they_would_alone(n_votes):
    votes = VOTES.head(n_votes)
    texts = TEXTS.astype(object).mask(TEXTS.index == "t1", "half a pair \ud83d")

    model = Auto().fit(votes, None, texts, simulate_predictions(SHUFFLED, [1]))

    assert model.labels_.dropna().to_dict() == Auto().fit(votes).labels_.dropna().to_dict()
    assert model.vote_values_.notna().sum() == len(TRUTH)


def test_row_order_and_the_type_of_the_ids_change_nothing():
    number = {task: n for n, task in enumerate(TRUTH.index)}
    votes, texts = VOTES.assign(task=VOTES["task"].map(number))[30:], TEXTS.rename(number)

    first = Auto().fit(votes, texts=texts)
    second = Auto().fit(votes[::-1], texts=texts[::-1].rename(str))

    pd.testing.assert_frame_equal(first.probas_, second.probas_)


ONE = pd.DataFrame({"task": ["t1", "t1"], "worker": "m", "label": ["Factual", "Opinion"]})


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"texts": ["a", "b"]}, "Texts must be a Series by task"),
        ({"texts": pd.Series(["a", "b"], ["t1", "t1"])}, "Task 't1' has two different texts"),
        ({"predictions": ONE.drop(columns="worker")}, "predictions need one column named 'worker'"),
        ({"predictions": ONE}, "Model 'm' gives task 't1' two different labels"),
        ({"predictions": ONE.assign(label="Yes")}, "prediction 'Yes' is not one of the labels"),
        ({"predictions": ONE.assign(task=None)}, "Row 1 of the predictions has no task"),
        ({"start": "state"}, "start must be the state_"),
    ],
)
def test_bad_hints_are_refused_by_name(hints, message):
    with pytest.raises(InputError, match=message):
        Auto().fit(VOTES, **hints)


def test_a_predicted_label_that_nobody_voted_for_is_left_out_and_named():
    predictions = simulate_predictions(TRUTH, [0.9])
    predictions.loc[0, "label"] = "Unsure"

    assert Auto().fit(VOTES, predictions=predictions).summary_.endswith("such as 'Unsure'.")


def test_scikit_learn_is_not_loaded_without_texts():
    code = (
        "import sys, aggregation; from aggregation.simulation import simulate;"
        "aggregation.Auto().fit(simulate().votes); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
