"""Majority vote and Debiased Label Aggregation, against totals worked by hand."""

import pandas as pd
import pytest

import aggregation


def votes_of(**records):
    """Each worker's record has one character for each item, and a space where they cast none."""
    rows = [
        (task, worker, None if label == "?" else label)
        for worker, record in records.items()
        for task, label in enumerate(record)
        if label != " "
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


PAPER = {"a": "-++-------", "b": "---++-----", "c": "+----++---"}


def test_the_papers_example_goes_to_the_minority():
    model = aggregation.DLA().fit(votes_of(**PAPER))

    assert model.vote_weights_.loc[["a", "b"], "-"].tolist() == pytest.approx([0.2, 0.2])
    assert model.vote_weights_.loc["c", "+"] == pytest.approx(0.7)
    assert model.labels_[0] == "+"
    assert model.probas_.loc[0, "+"] == pytest.approx(0.7 / 1.1)


def test_majority_counts_every_vote_once():
    model = aggregation.MajorityVote().fit(votes_of(**PAPER))

    assert model.labels_[0] == "-"
    assert model.probas_.loc[0, "-"] == pytest.approx(2 / 3)


def test_history_multiplies_each_weight_by_the_workers_votes():
    votes = votes_of(prolific="-+++------", brief="+---")

    plain, history = aggregation.DLA().fit(votes), aggregation.DLAHistory().fit(votes)

    assert plain.probas_.loc[0, "+"] == pytest.approx(0.75 / (0.75 + 0.3))
    assert history.vote_weights_.loc["prolific", "-"] == pytest.approx(10 * 0.3)
    assert history.vote_weights_.loc["brief", "+"] == pytest.approx(4 * 0.75)
    assert (plain.labels_[0], pd.isna(history.labels_[0])) == ("+", True)


def test_abstentions_do_not_change_a_workers_rates():
    weights = aggregation.DLA().fit(votes_of(a="+---????")).vote_weights_

    assert weights.loc["a"].to_dict() == pytest.approx({"+": 0.75, "-": 0.25})


@pytest.mark.parametrize("name", ["dla", "dla-history"])
def test_workers_who_only_ever_gave_one_label_leave_a_tie(name):
    labels = aggregation.create(name).fit_predict(votes_of(a="+++", b="++", c="-"))

    assert labels.isna().all()


def test_totals_that_differ_only_by_rounding_are_a_tie():
    # 0.1 + 0.2 against 0.3.
    votes = votes_of(a="+++++++++-", b="++++++++--", c="-------+++")

    assert pd.isna(aggregation.DLA().fit_predict(votes)[0])


def test_more_labels_are_ranked_one_against_all():
    votes = votes_of(a="xxxxyz", b="xxxyyz", c="yxzzzz", d="zzyxxy")
    chosen = pd.get_dummies(votes["label"], dtype=float)
    scores = (chosen - chosen.groupby(votes["worker"]).transform("mean")).groupby(votes["task"])

    probas = aggregation.DLA().fit_predict_proba(votes)

    assert probas.round(9).rank(axis=1).equals(scores.sum().round(9).rank(axis=1))


def test_an_explanation_gives_each_vote_the_papers_weight():
    votes = pd.DataFrame({"task": range(5), "worker": "w", "label": list("+----")})

    weights = aggregation.DLA().fit(votes).explain().weights

    assert weights.tolist() == pytest.approx([0.8, 0.2, 0.2, 0.2, 0.2])


def test_with_many_labels_a_unanimous_item_keeps_nearly_all_its_weight():
    rows = [(task, worker, task % 20) for task in range(100) for worker in "abc"]

    probas = aggregation.DLA().fit_predict_proba(
        pd.DataFrame(rows, columns=["task", "worker", "label"])
    )

    assert probas.max(axis=1).to_numpy() == pytest.approx(1)
