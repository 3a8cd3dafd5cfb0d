import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from aggregation import ConfirmationBias, InputError, diagnose
from aggregation.simulation import simulate

TRAITS = ["abstention_rate", "lean", "discrimination"]
BIAS = ["confirmation_bias", "side"]


@pytest.fixture(scope="module")
def votes():
    return simulate(abstention_rate=0.1, one_sided=1, coin_flippers=1, contrarians=1).votes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(120))
def test_any_small_crowd_gives_ordered_intervals_and_valid_json(seed):
    rng = np.random.default_rng(seed)
    labels = [["No", "Yes"], [1, 0], [False, True]][seed % 3]
    given = [[*labels, None], labels, labels[:1], [labels[1], None], [None]][seed % 5]
    size = rng.choice([0, 1, 2, 5, 40])
    tasks, workers = rng.integers(1, 15), rng.integers(1, 5)
    votes = pd.DataFrame(
        {
            "task": rng.integers(tasks, size=size),
            "worker": rng.integers(workers, size=size),
            "label": [given[k] for k in rng.integers(len(given), size=size)],
        }
    )
    found = diagnose(
        votes,
        labels=labels if seed % 2 else None,
        preferred_label=labels[0] if seed % 4 < 2 else None,
        leanings=pd.Series(rng.random(workers)) if seed % 7 < 4 else None,
        slants=pd.Series(rng.random(tasks).round()) if seed % 7 > 1 else None,
    )
    assert json.loads(json.dumps(asdict(found.campaign), allow_nan=False))["agreement_note"]
    assert found.workers.index.tolist() == sorted(set(votes["worker"]))
    assert found.workers[BIAS].notna().eq(found.campaign.sides_inferred).all(axis=None)
    for trait in TRAITS + BIAS * found.campaign.sides_inferred:
        assert found.workers.eval(f"-1 <= {trait}_low <= {trait} <= {trait}_high <= 1").all()


def test_row_order_and_the_spelling_of_ids_change_nothing(votes):
    renamed = votes.sample(frac=1, random_state=0)
    renamed = renamed.assign(task=renamed["task"].str[::-1], worker=renamed["worker"].str[::-1])
    first, second = diagnose(votes), diagnose(renamed)
    workers = second.workers.rename(index=lambda name: name[::-1]).sort_index()
    pd.testing.assert_frame_equal(first.workers, workers, atol=1e-3)
    assert first.campaign.two_sides_note == second.campaign.two_sides_note


def test_the_order_of_the_labels_sets_only_the_sign_of_the_lean(votes):
    first = diagnose(votes, labels=["Factual", "Opinion"]).workers
    second = diagnose(votes, labels=["Opinion", "Factual"]).workers
    assert first["lean"].tolist() == pytest.approx((-second["lean"]).tolist(), abs=0.02)
    assert first["verdict"].tolist() == second["verdict"].tolist()


def test_repeated_votes_are_not_more_evidence():
    votes = simulate(sides=False).votes
    once, repeated = diagnose(votes), diagnose(pd.concat([votes] * 5))
    assert repeated.campaign.agreement == once.campaign.agreement
    assert not repeated.campaign.two_sides
    assert set(repeated.workers["votes"]) == {500}
    assert repeated.workers["evidence"].tolist() == once.workers["evidence"].tolist()


def test_a_fitted_bias_model_is_reused(votes):
    model = ConfirmationBias(preferred_label="Opinion", n_iter=2).fit(votes)
    found = diagnose(votes, bias_model=model)
    assert found.workers["side"].tolist() == model.workers_["side"].tolist()
    assert found.campaign.group_label == "Opinion"
    with pytest.raises(InputError, match="fitted to other votes"):
        diagnose(votes.assign(worker="x" + votes["worker"]), bias_model=model)


def test_progress_rises_from_zero_to_one(votes):
    seen = []
    diagnose(votes, progress=seen.append)
    assert (seen[0], seen[-1], sorted(seen)) == (0, 1, seen)


def test_a_third_label_is_refused():
    votes = pd.DataFrame({"task": [1, 1, 1], "worker": [1, 2, 3], "label": ["a", "b", "c"]})
    with pytest.raises(InputError, match="two labels, and these votes have 3: a, b, c"):
        diagnose(votes)


def test_discrimination_on_real_votes_tracks_the_truth_it_was_not_given(shared):
    votes = pd.read_csv(shared / "data/bluebird/votes.csv")
    truth = pd.read_csv(shared / "data/bluebird/truth.csv").set_index("task")["label"]
    rates = votes.groupby(["worker", votes["task"].map(truth)])["label"].mean().unstack()
    assert diagnose(votes).workers["discrimination"].corr(rates[1] - rates[0]) > 0.8
