import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from aggregation import ConfirmationBias, diagnose
from aggregation.files import read_items, read_workers
from aggregation.simulation import add_copies, simulate

COPIES = [f"copy{n}" for n in range(1, 6)]


@pytest.fixture(scope="module")
def crowd():
    return simulate(items=500, workers=20, votes_per_item=4, sides=False)


def test_copies_are_reported_with_their_evidence(crowd):
    found = diagnose(add_copies(crowd.votes, crowd.truth, 5))

    (group,) = json.loads(json.dumps(asdict(found.campaign), allow_nan=False))["copy_groups"]
    copies = found.workers[found.workers["verdict"] == "copy"]
    assert (group["group"], group["workers"], group["items"]) == (1, COPIES, 500)
    assert found.workers["copy_group"].dtype == "Int64"
    assert found.workers["copy_group"].dropna().to_dict() == dict.fromkeys(COPIES, 1)
    assert copies["votes"].to_dict() == dict.fromkeys(COPIES, 500)
    assert set(copies["evidence"]) == {group["evidence"]}
    assert f"the same answer {group['agreement']:.0%} of the time" in group["evidence"]


def test_exact_copies_change_no_estimate_more_than_one_of_them_does(crowd):
    one, five = (diagnose(add_copies(crowd.votes, crowd.truth, n, slips=0)) for n in (1, 5))

    traits = ["lean", "discrimination"]
    pd.testing.assert_frame_equal(
        five.workers.loc[one.workers.index, traits], one.workers[traits], atol=0.01
    )
    assert five.workers.loc[COPIES, "discrimination"].tolist() == pytest.approx([0.4] * 5, abs=0.1)
    note = five.campaign.agreement_note.removesuffix(
        " Workers who answer nearly the same count as one."
    )
    alone = {"copy_groups": [], "worker_groups": [21], "agreement_note": note}
    assert asdict(five.campaign) | alone == asdict(one.campaign)
    assert not five.campaign.two_sides


def test_a_bias_model_that_counted_copies_separately_is_fitted_again():
    crowd = simulate(items=300, bias=0.8)
    votes = add_copies(crowd.votes, crowd.truth, 5)
    model = ConfirmationBias(preferred_label="Factual").fit(votes)

    reused, fresh = diagnose(votes, bias_model=model), diagnose(votes, preferred_label="Factual")

    assert fresh.workers["side"].isna().tolist() == [True] * 5 + [False] * 25
    pd.testing.assert_frame_equal(reused.workers, fresh.workers)


@pytest.mark.parametrize("stated", [False, True])
def test_coin_flippers_and_copies_added_to_real_votes_are_told_apart(shared, stated):
    folder = shared / "data/mbic_opinion"
    votes, truth = (pd.read_csv(folder / name) for name in ("votes.csv", "truth.csv"))
    leanings = read_workers(folder / "workers.csv").table.set_index("worker")["leaning"]
    slants = read_items(folder / "items.csv").table.set_index("task")["slant"]
    rng, flippers = np.random.default_rng(0), [f"flipper{n}" for n in range(10)]
    flips = [
        votes[["task"]].drop_duplicates().sample(200, random_state=rng).assign(worker=worker)
        for worker in flippers
    ]
    flips = pd.concat(flips).assign(label=rng.choice(["factual", "opinion"], 2000))
    votes = pd.concat([votes.astype({"worker": str}), flips])

    found = diagnose(
        add_copies(votes, truth.set_index("task")["label"]),
        preferred_label="factual",
        **({"leanings": leanings, "slants": slants} if stated else {}),
    )

    assert [group["workers"] for group in found.campaign.copy_groups] == [COPIES[:3]]
    assert set(found.workers.loc[flippers, "verdict"]) == {"coin-flipper"}
    assert (found.campaign.two_sides, found.campaign.sides_inferred) == (stated, False)
    assert not found.workers["biased"].any()
