"""For every method, the parts of an explanation add up to the probabilities."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import aggregation
from aggregation.methods.explanation import PARTS
from aggregation.simulation import simulate
from tests.aggregation.methods.test_merging import with_copies
from tests.aggregation.methods.test_ties import SPLIT, unanimous
from tests.aggregation.test_edge_cases import crowd, frame

pytestmark = pytest.mark.parametrize("name", aggregation.METHODS)


def assert_adds_up(model, checked=()):
    explanation = model.explain()
    totals = explanation.votes.groupby(level="task").sum().drop(list(checked))
    totals += sum(part.loc[totals.index] for part in explanation.others.values())
    scores = totals.to_numpy()
    if explanation.is_log:
        probas = softmax(scores, axis=1)
    else:
        scores = np.where(scores.any(axis=1, keepdims=True), scores, 1)
        probas = scores / scores.sum(axis=1, keepdims=True)

    assert probas == pytest.approx(model.probas_.loc[totals.index].to_numpy(), abs=1e-9)
    assert set(explanation.others) <= set(PARTS)
    return explanation


@pytest.mark.parametrize("seed", range(3))
def test_with_two_labels_each_vote_adds_to_its_own(name, seed):
    votes = crowd(seed)

    explanation = assert_adds_up(aggregation.create(name).fit(votes))

    assert sorted(explanation.weights.index) == sorted(votes.dropna().itertuples(index=False))
    assert explanation.votes.sum(axis=1).to_numpy() == pytest.approx(explanation.weights.to_numpy())


def test_with_sides_and_checks(name):
    simulated = simulate(items=80, bias=0.8, values=(0.2, 0.2))
    gold = simulated.truth[:15]

    assert_adds_up(aggregation.create(name).fit(simulated.votes, gold), gold.index)


def test_with_more_labels_and_repeated_votes(name):
    labels = ("a", "b") if aggregation.METHODS[name].binary_only else ("a", "b", "c", "d")

    assert_adds_up(aggregation.create(name).fit(pd.concat([crowd(0, labels), crowd(1, labels)])))


def test_with_a_tie_that_the_prior_would_break(name):
    assert_adds_up(aggregation.create(name).fit(frame(SPLIT + unanimous(7, 2))))


def test_with_one_label(name):
    assert_adds_up(aggregation.create(name).fit(frame(unanimous(3, 0))))


def test_with_copies_counted_once(name):
    model = aggregation.create(name, merge_copies=True).fit(with_copies(4).votes)

    assert model.workers_["copy_group"].any()
    assert_adds_up(model)


def test_a_pickled_model_still_explains(name):
    assert_adds_up(pickle.loads(pickle.dumps(aggregation.create(name).fit(crowd(0)))))
