"""The confirmation-bias EM recovers what was planted in simulated votes."""

import numpy as np
import pandas as pd
import pytest

from aggregation import ConfirmationBias, InputError, MajorityVote
from aggregation.simulation import simulate


@pytest.fixture(scope="module")
def crowd():
    return simulate(items=400, workers=60, values=(0.5, 0.5))


@pytest.fixture(scope="module")
def model(crowd):
    return ConfirmationBias(preferred_label="Factual").fit(crowd.votes)


def test_true_labels_are_recovered_where_the_majority_is_wrong(crowd, model):
    majority = MajorityVote().fit_predict(crowd.votes)

    assert model.converged_
    assert majority.eq(crowd.truth).mean() < 0.9
    assert model.labels_.eq(crowd.truth).mean() > 0.99


def test_biases_are_recovered(crowd, model):
    error = model.workers_["confirmation_bias"] - crowd.workers["confirmation_bias"]

    assert error.abs().mean() < 0.06


def test_sides_and_slants_are_recovered_on_one_axis(crowd, model):
    sides = model.workers_["side"].corr(crowd.workers["side"])
    slants = model.items_["slant"].corr(crowd.items["slant"])

    assert min(abs(sides), abs(slants)) > 0.9
    assert np.sign(sides) == np.sign(slants)


def test_nine_in_ten_intervals_hold_the_planted_bias():
    crowds = [simulate(items=100, workers=40, values=(0.5, 0.5), seed=seed) for seed in range(8)]
    model = ConfirmationBias(preferred_label="Factual")
    found = pd.concat(model.fit(c.votes).workers_.loc[c.workers.index] for c in crowds)
    planted = pd.concat(c.workers["confirmation_bias"] for c in crowds)
    low, high = found["confirmation_bias_low"], found["confirmation_bias_high"]

    assert 0.85 < planted.between(low, high).mean() < 0.97
    assert (high - low).mean() < 0.4


def noisy_workers(**options):
    """Fit crowds that hold partisans, coin-flippers and one-sided voters."""
    tables = []
    for seed in range(4):
        crowd = simulate(
            items=150, workers=50, values=(0.2, 0.2), coin_flippers=8, one_sided=6, seed=seed
        )
        model = ConfirmationBias(preferred_label="Factual", **options).fit(crowd.votes)
        tables.append(model.workers_.join(crowd.workers.add_prefix("planted_")))
    return pd.concat(tables)


def test_workers_who_ignore_the_items_are_not_called_biased():
    workers = noisy_workers()
    noise = workers[workers["planted_kind"] != "ordinary"]
    partisans = workers[workers["planted_confirmation_bias"] > 0.7]

    assert (noise["confirmation_bias_low"] > 0.25).mean() <= 0.05
    assert (partisans["confirmation_bias_low"] > 0.25).mean() >= 0.9
    assert noise["ignores_items"].mean() > 0.8 > 0.1 > partisans["ignores_items"].mean()


def test_the_papers_own_model_takes_noise_for_bias():
    workers = noisy_workers(allow_noise=False)

    assert workers.loc[workers["planted_kind"] == "coin-flipper", "confirmation_bias"].mean() > 0.6
    assert not workers["ignores_items"].any()


def test_workers_who_are_only_inaccurate_are_not_called_biased():
    crowds = [simulate(items=200, sides=False, threshold_spread=0.5, seed=s) for s in range(8)]
    model = ConfirmationBias(preferred_label="Factual")

    workers = pd.concat(model.fit(crowd.votes).workers_ for crowd in crowds)

    assert (workers["confirmation_bias_low"] > 0.25).mean() <= 0.05


@pytest.mark.parametrize("labels", [("agree", "other"), ("yes", "no")])
def test_the_preferred_label_is_found_and_named(labels):
    model = ConfirmationBias().fit(simulate(items=200, labels=labels).votes)

    assert model.preferred_label_ == labels[0]
    assert f"'{labels[0]}' was taken as the label" in model.summary_


def test_an_unknown_preferred_label_is_refused(crowd):
    with pytest.raises(InputError, match="preferred label 'True' is not one of"):
        ConfirmationBias(preferred_label="True").fit(crowd.votes)


def test_the_papers_own_votes(shared):
    folder = shared / "data" / "gemalmaz_yin"
    votes, truth = (pd.read_csv(folder / name) for name in ("votes.csv", "truth.csv"))

    labels = ConfirmationBias(preferred_label="factual").fit_predict(votes)

    assert labels.eq(truth.set_index("task")["label"]).sum() >= 11


@pytest.mark.parametrize(("sides", "least", "most"), [(True, 0.7, 1), (False, 0, 0.05)])
def test_five_votes_an_item_are_enough_to_tell_partisans_from_noise(sides, least, most):
    shape = {"items": 1200, "workers": 60, "votes_per_item": 5, "bias": 0.8, "values": (0.2, 0.2)}
    model = ConfirmationBias(preferred_label="Factual")

    crowds = (simulate(sides=sides, seed=seed, **shape) for seed in range(10, 16))
    workers = pd.concat(model.fit(crowd.votes).workers_ for crowd in crowds)

    assert least <= (workers["confirmation_bias_low"] > 0.25).mean() <= most
