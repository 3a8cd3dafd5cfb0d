import numpy as np
import pandas as pd
import pytest

from aggregation.copies import find_copies
from aggregation.simulation import add_copies, simulate
from aggregation.votes import encode

THREE = ["copy1", "copy2", "copy3"]


def groups_in(frame):
    votes = encode(frame)
    return [votes.workers[group.members].tolist() for group in find_copies(votes).groups]


def crowd_of(**options):
    crowd = simulate(**{"items": 600, "workers": 40, "votes_per_item": 5, "sides": False} | options)
    return crowd.votes, crowd.truth


def test_copies_are_grouped_with_evidence_that_matches_how_they_were_made():
    votes = encode(add_copies(*crowd_of(items=2000), accuracy=0.7, slips=0.03))

    copies = find_copies(votes)

    (group,) = copies.groups
    assert votes.workers[group.members].tolist() == THREE
    assert copies.group.tolist() == [0] * 3 + [-1] * 40
    assert group.items == 2000
    assert group.agreement == pytest.approx(0.97**2 + 0.03**2, abs=0.015)
    assert group.expected_agreement == pytest.approx(0.69**2 + 0.31**2, abs=0.03)
    assert group.against_the_rest == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    ("crowd", "copies", "options"),
    [
        ({}, 2, {}),
        ({}, 4, {"slips": 0}),
        ({}, 4, {"slips": 0.1}),
        ({}, 3, {"coverage": 0.3}),
        ({"votes_per_item": 3}, 5, {}),
        ({"workers": 3, "votes_per_item": 3}, 5, {}),
        ({"items": 200, "workers": 500, "votes_per_item": 500}, 2, {}),
        ({"first_label_share": 0.9}, 3, {}),
        ({"sides": True, "votes_per_item": 20}, 3, {}),
    ],
)
def test_copies_are_found_in_many_shapes(crowd, copies, options):
    votes = add_copies(*crowd_of(**crowd), copies, **options)

    assert groups_in(votes) == [[f"copy{n + 1}" for n in range(copies)]]


@pytest.mark.parametrize("labels", [3, 10])
def test_any_number_of_labels_will_do(labels):
    truth = pd.Series(np.random.default_rng(0).integers(labels, size=300))
    votes = pd.DataFrame({"task": [], "worker": [], "label": []}).astype(int)
    for n, accuracy in enumerate([0.98, 0.98, 0.8, 0.7, 0.6, 0.5]):
        votes = add_copies(votes, truth, 1, accuracy=accuracy, slips=0, name=f"honest{n}-")

    assert groups_in(votes) == []
    assert groups_in(add_copies(votes, truth)) == [THREE]


def test_several_groups_are_kept_apart_and_the_largest_comes_first():
    votes, truth = crowd_of()
    votes = add_copies(add_copies(votes, truth, 2, name="a"), truth, 4, name="b")

    assert groups_in(votes) == [["b1", "b2", "b3", "b4"], ["a1", "a2"]]


@pytest.mark.parametrize(
    "options",
    [
        {"accuracy": (0.95, 0.995)},
        {"accuracy": (0.5, 0.995), "difficulty_spread": 0.7},
        {"accuracy": (0.8, 0.995), "first_label_share": 0.95},
        {"one_sided": 4, "contrarians": 4, "accuracy": (0.8, 0.98), "abstention_rate": 0.2},
        {"sides": True, "bias": 0.8, "values": (0.2, 0.2)},
        {"sides": True, "bias": 0.8, "contrarians": 2, "items": 2500},
    ],
)
def test_independent_workers_are_not_grouped(options):
    crowds = [crowd_of(workers=20, votes_per_item=12, seed=seed, **options) for seed in range(5)]

    assert [groups_in(votes) for votes, _ in crowds] == [[]] * 5


def test_workers_who_always_give_one_label_are_not_copies():
    votes, truth = crowd_of()
    always = [pd.DataFrame({"task": truth.index, "worker": w, "label": "Factual"}) for w in "xyz"]

    assert groups_in(pd.concat([votes, *always])) == []


def test_repeated_rows_neither_make_nor_hide_a_group():
    votes, truth = crowd_of()
    copied = add_copies(votes, truth)

    assert groups_in(pd.concat([votes] * 3)) == []
    assert groups_in(pd.concat([copied, copied[::2]])) == [THREE]


@pytest.mark.parametrize("shape", [{"items": 9000}, {"workers": 200, "votes_per_item": 100}])
def test_row_order_and_the_spelling_of_ids_change_nothing(shape):
    votes = add_copies(*crowd_of(**shape), slips=0.08)
    respelled = votes.sample(frac=1, random_state=0).map(lambda name: name[::-1])

    (first,), (second,) = (find_copies(encode(frame)).groups for frame in (votes, respelled))

    assert groups_in(respelled) == [[name[::-1] for name in THREE]]
    assert (first.agreement, first.expected_agreement) == pytest.approx(
        (second.agreement, second.expected_agreement), abs=1e-12
    )


def test_copies_with_nobody_to_compare_them_with_are_left_alone():
    votes, truth = crowd_of()

    assert groups_in(add_copies(votes[:0], truth)) == []
    assert groups_in(votes[:0]) == []
    assert groups_in(votes.assign(label="Factual")) == []
