import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from aggregation import InputError, diagnose
from aggregation.simulation.many_labels import simulate_many_labels

pytestmark = pytest.mark.filterwarnings("error")

ON_A_SCALE = ["rates-high", "rates-low", "coin-flipper", "contrarian"]
WORDS = {1: "low", 2: "middle", 3: "high"}


def answering(votes, name, label):
    return pd.concat([votes, votes.drop_duplicates("task").assign(worker=name, label=label)])


def test_high_and_low_raters_a_guesser_and_a_reverser_are_named():
    crowd = simulate_many_labels(ordered=True, planted=ON_A_SCALE)

    workers = diagnose(crowd.votes, ordered=True).workers.loc[crowd.workers.index]

    assert workers["verdict"].tolist() == ON_A_SCALE + [""] * 26
    assert "steps higher than the others did on the same items" in workers["evidence"]["w1"]
    assert "steps lower" in workers["evidence"]["w2"]


def test_lean_is_the_mean_gap_to_the_others_on_the_same_items():
    rows = ["a u 3", "a v 1", "a w 2", "b u 2", "b v 2", "c u 1"]
    votes = pd.DataFrame(map(str.split, rows), columns=["task", "worker", "label"])

    workers = diagnose(votes, ordered=True).workers

    assert workers["lean"].tolist() == pytest.approx([0.75, -0.75, 0])
    assert workers["evidence"]["u"].startswith("Too few votes on items that others judged (2)")


def test_leans_intervals_cover_the_long_run_lean():
    votes = simulate_many_labels(ordered=True, items=3000).votes
    long_run = diagnose(votes, ordered=True).workers["lean"]
    batch = votes["task"].str[1:].astype(int) // 50

    found = [diagnose(votes[batch == n], ordered=True).workers for n in range(20)]

    covered = np.mean([long_run.between(one["lean_low"], one["lean_high"]) for one in found])
    assert 0.86 < covered < 0.95


def test_on_a_question_of_taste_rating_high_is_no_fault():
    votes = simulate_many_labels(ordered=True, planted=["rates-high"]).votes

    worker = diagnose(votes, ordered=True, question_of_taste=True).workers.loc["w1"]

    assert (worker["tendency"], worker["verdict"]) == ("rates-high", "")
    assert worker["evidence"].endswith("is a point of view, not a fault.")


@pytest.mark.parametrize("labels", [3, 20])
def test_a_favoured_label_is_named_and_told_from_guessing(labels):
    votes = simulate_many_labels(labels=labels, planted=["one-sided", "coin-flipper"]).votes
    given = votes.loc[votes["worker"] == "w1", "label"].value_counts()

    workers = diagnose(votes).workers

    assert workers["verdict"][lambda verdict: verdict != ""].to_dict() == {
        "w1": "one-sided",
        "w2": "coin-flipper",
    }
    assert workers["favoured_label"]["w1"] == given.idxmax()
    assert workers["evidence"]["w1"].startswith(f"Chose '{given.idxmax()}' on {given.max()}% of")
    assert workers["lean"].isna().all()


@pytest.mark.parametrize("label", [1, 3])
def test_one_answer_to_everything_is_neither_a_guess_nor_a_point_of_view(label):
    votes = answering(simulate_many_labels(ordered=True, skew=0.5).votes, "same", label)

    worker = diagnose(votes, ordered=True, question_of_taste=True).workers.loc["same"]

    assert (worker["verdict"], worker["favoured_label"]) == ("one-sided", label)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("options", [{}, {"skew": 0.5}, {"noise": 1.8, "habit_spread": 0.5}])
def test_few_ordinary_workers_are_flagged(ordered, options):
    size = {"items": 1000, "workers": 300, "votes_per_item": 10}
    votes = simulate_many_labels(ordered=ordered, **size, **options).votes

    assert (diagnose(votes, ordered=ordered).workers["verdict"] != "").mean() <= 0.05


def test_where_everyone_guesses_there_is_no_standard():
    votes = simulate_many_labels(planted=["coin-flipper"] * 30).votes

    assert set(diagnose(votes).workers["verdict"]) == {""}


def test_copies_are_grouped():
    votes = simulate_many_labels(items=300, workers=12, noise=1.5).votes
    source = votes[votes["worker"] == "w1"]

    found = diagnose(pd.concat([votes, source.assign(worker="x"), source.assign(worker="y")]))

    assert [group["workers"] for group in found.campaign.copy_groups] == [["w1", "x", "y"]]
    assert found.workers.loc[["w1", "x", "y"], "discrimination"].nunique() == 1
    assert found.workers["verdict"]["y"] == "copy"


def test_gold_is_a_standard_for_a_worker_who_is_alone():
    crowd = simulate_many_labels(workers=1, noise=0.3)

    assert diagnose(crowd.votes).workers["discrimination"].isna().all()
    assert diagnose(crowd.votes, gold=crowd.truth).workers["discrimination_low"]["w1"] > 0.8


def test_the_findings_use_the_order_and_say_that_sides_need_two_labels():
    votes = simulate_many_labels(labels=3, ordered=True).votes
    worded = votes.assign(label=votes["label"].map(WORDS))

    found = diagnose(worded, labels=list(WORDS.values()), ordered=True).campaign

    assert found.agreement == diagnose(votes, ordered=True).campaign.agreement
    assert found.agreement > diagnose(votes).campaign.agreement
    assert "ordinal alpha" in found.agreement_note
    assert "need a question with two labels" in found.two_sides_note
    assert json.loads(json.dumps(asdict(found), allow_nan=False))["sides_inferred"] is False
    with pytest.raises(InputError, match="List the labels from lowest to highest"):
        diagnose(worded, ordered=True)
    with pytest.raises(InputError, match="A preferred label needs two labels, and there are 3"):
        diagnose(worded, preferred_label="low")


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("label", [None, "low"])
@pytest.mark.parametrize("items", [0, 1, 20])
def test_votes_that_say_nothing_give_no_verdict(items, label, ordered):
    rows = [(task, worker, label) for task in range(items) for worker in "uvw"]
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"])

    workers = diagnose(votes, labels=list(WORDS.values()), ordered=ordered).workers

    assert workers["verdict"].tolist() == [""] * (3 if items else 0)
    assert not any("nan" in sentence for sentence in workers["evidence"])
