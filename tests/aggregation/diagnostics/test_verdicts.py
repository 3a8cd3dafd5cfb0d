import numpy as np
import pandas as pd
import pytest

from aggregation import diagnose
from aggregation.simulation import simulate

LABELS = ["Factual", "Opinion"]
PLANTED = {"one_sided": 2, "coin_flippers": 2, "contrarians": 2}


def joined_by(crowd, **answers):
    extra = [
        pd.DataFrame({"task": crowd.truth.index, "worker": worker, "label": labels})
        for worker, labels in answers.items()
    ]
    return pd.concat([crowd.votes, *extra], ignore_index=True)


def judged(seeds, **options):
    crowds = [simulate(seed=seed, **options) for seed in seeds]
    return pd.concat(
        diagnose(c.votes, preferred_label="Factual").workers.join(c.workers["kind"]) for c in crowds
    )


@pytest.mark.parametrize("sides", [False, True])
def test_an_abstainer_with_good_judgement_is_not_a_bad_worker(sides):
    crowd = simulate(items=200, sides=sides)
    answers = crowd.truth.to_numpy().copy()
    answers[:14] = np.where(answers[:14] == "Factual", "Opinion", "Factual")
    answers[110:] = None
    worker = diagnose(joined_by(crowd, shy=answers), preferred_label="Factual").workers.loc["shy"]
    assert worker[["votes", "abstentions", "abstention_rate"]].tolist() == [110, 90, 0.45]
    assert worker["verdict"] == ""
    assert worker["discrimination_low"] < 2 * 0.87 - 1 < worker["discrimination_high"]
    assert worker["evidence"].startswith("Tells the labels apart")
    assert worker["evidence"].endswith("abstained on 45% of items.")


@pytest.mark.parametrize("sides", [False, True])
def test_a_lean_is_told_from_a_coin(sides):
    rng = np.random.default_rng(0)
    leaning, coin = (rng.permutation(np.repeat(LABELS, [n, 100 - n])) for n in (14, 50))
    votes = joined_by(simulate(sides=sides), leaning=leaning, coin=coin)
    workers = diagnose(votes, labels=LABELS, preferred_label="Factual").workers
    assert workers.loc[["leaning", "coin"], "verdict"].tolist() == ["one-sided", "coin-flipper"]
    assert workers.loc["leaning", "lean_low"] > 0.5
    assert workers.loc["leaning", "evidence"].startswith("Chose 'Opinion' on 86% of 100 items")
    assert workers.loc["coin", "lean_low"] < 0 < workers.loc["coin", "lean_high"]


@pytest.mark.parametrize(
    "crowd", [{"sides": False}, {"sides": False, "items": 400, "votes_per_item": 8}, {}]
)
def test_planted_workers_are_found_and_told_apart(crowd):
    workers = judged(range(8), workers=32, **crowd, **PLANTED)
    planted = workers[workers["kind"] != "ordinary"]
    assert (planted["verdict"] == planted["kind"]).mean() >= 0.9


@pytest.mark.parametrize(
    "crowd",
    [
        {"sides": False, "difficulty_spread": 0.7, "threshold_spread": 0.4},
        {"sides": False, "first_label_share": 0.85},
        {"sides": False, "items": 12, "workers": 110},
        {"bias": 0.8, "values": (0.2, 0.2)},
        {"bias": 0.8, "values": (0.1, 0.4)},
    ],
)
def test_ordinary_workers_and_minority_views_are_seldom_flagged(crowd):
    assert (judged(range(6), **crowd)["verdict"] != "").mean() <= 0.05


def test_among_many_coin_flippers_the_unlucky_are_not_called_contrarians():
    workers = judged(range(10), items=60, workers=60, sides=False, coin_flippers=15)
    assert (workers["verdict"][workers["kind"] == "coin-flipper"] == "contrarian").mean() <= 0.01


def test_a_large_opposed_camp_is_a_side_and_not_a_fault():
    found = diagnose(simulate(sides=False, accuracy=(0.8, 0.9), contrarians=10).votes)
    assert found.campaign.two_sides
    assert set(found.workers["verdict"]) == {""}


def test_neither_of_two_workers_is_blamed_when_they_do_not_agree():
    votes = simulate(items=500, workers=2, sides=False, coin_flippers=1).votes
    assert diagnose(votes).workers["verdict"].tolist() == ["", ""]


def test_workers_whom_nobody_can_check_get_no_verdict():
    votes = simulate(items=600, workers=6, votes_per_item=1, sides=False, **PLANTED).votes
    workers = diagnose(votes).workers
    assert set(workers["verdict"]) == {""}
    assert workers["evidence"].str.startswith("Too few votes on items that others judged").all()


def test_gold_stands_in_for_other_workers():
    crowd = simulate(items=1000, workers=10, votes_per_item=1, sides=False, contrarians=1)
    workers = diagnose(crowd.votes, gold=crowd.truth).workers
    assert workers["verdict"][workers["verdict"] != ""].to_dict() == {"w10": "contrarian"}


def test_giving_one_label_is_no_fault_when_everyone_does():
    workers = diagnose(simulate().votes.assign(label="Factual"), labels=LABELS).workers
    assert set(workers["verdict"]) == {""}
    assert set(workers["evidence"]) == {"Chose 'Factual' on all 100 items, as the others did."}
