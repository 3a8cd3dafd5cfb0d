"""`suggest_votes`, and the fits of a study that is still collecting."""

import io

import numpy as np
import pandas as pd
import pytest

from aggregation import Auto, DawidSkene, InputError, MajorityVote
from aggregation.simulation import simulate
from aggregation.simulation.many_labels import simulate_many_labels
from tests.aggregation.methods.test_auto import accuracy

CROWD = simulate(items=800, workers=40, votes_per_item=10, sides=False, accuracy=(0.55, 0.9))


def bought(votes, each, model, **hints):
    turn, counts = votes.groupby("task").cumcount(), pd.Series(1, votes["task"].unique())
    while True:
        model.fit(votes[turn < votes["task"].map(counts)], **hints)
        if (left := int(each * len(counts) - counts.sum())) <= 0:
            return model
        offered = counts.index[counts < 10]
        counts[model.suggest_votes(min(left, len(counts) // 4), among=offered)] += 1


def cast(task, labels):
    workers = [f"new{n}" for n in range(len(labels))]
    return pd.DataFrame({"task": task, "worker": workers, "label": labels})


def test_chosen_votes_beat_as_many_spread_evenly():
    votes = CROWD.votes.sample(frac=1, random_state=0)

    chosen, even = bought(votes, 4, Auto()), Auto().fit(votes.groupby("task").head(4))

    assert accuracy(chosen, CROWD.truth) > accuracy(even, CROWD.truth) + 0.02


def test_three_chosen_votes_with_text_match_dawid_skene_on_five(shared):
    votes, truth, items = (
        pd.read_csv(shared / "data" / "mbic_opinion" / f"{name}.csv", index_col="task")
        for name in ("votes", "truth", "items")
    )
    truth = truth["label"]
    votes = votes.loc[truth.index].reset_index().sample(frac=1, random_state=0)

    model = bought(votes, 3, Auto(warm_start=True), texts=items["text"][truth.index])

    five = DawidSkene().fit(votes.groupby("task").head(5))
    assert accuracy(model, truth) >= accuracy(five, truth)


def test_unseen_items_come_first_and_hopeless_or_checked_ones_last():
    split = ["Factual", "Opinion"]
    kinds = {
        "close": split,
        "hopeless": split * 15,
        "unanswerable": [None] * 30,
        "checked": split,
        "clear": ["Factual"] * 8,
    }
    votes = pd.concat([CROWD.votes, *(cast(task, labels) for task, labels in kinds.items())])
    model = Auto(merge_copies=False).fit(votes, {"checked": "Factual", "known": "Factual"})

    suggested = model.suggest_votes(9, among=[*kinds, "unseen", "known"])

    assert suggested[:2] == ["unseen", "close"]
    assert set(suggested[2:]) == {"hopeless", "unanswerable", "clear"}
    values = model.vote_values_
    assert values[suggested[2:]].max() < values["close"] / 4
    assert values["checked"] == 0
    assert model.suggest_votes(3) == values.nlargest(3).index.tolist()
    assert model.suggest_votes(0) == model.suggest_votes(5, among=[]) == []
    with pytest.raises(InputError, match="n must be at least 0"):
        model.suggest_votes(-1)


@pytest.mark.parametrize(
    "crowd",
    [
        simulate(items=1500, votes_per_item=1, sides=False, first_label_share=0.65),
        simulate_many_labels(labels=4, items=1500, votes_per_item=1),
    ],
)
def test_single_votes_are_neither_ignored_nor_taken_as_certain(crowd):
    model = Auto().fit(crowd.votes)

    right = accuracy(model, crowd.truth)
    assert right > accuracy(MajorityVote().fit(crowd.votes), crowd.truth) - 0.01
    assert model.probas_.max(axis=1).mean() == pytest.approx(right, abs=0.12)


def stored(state):
    return {name: pd.read_parquet(io.BytesIO(frame.to_parquet())) for name, frame in state.items()}


@pytest.mark.parametrize("ordered", [None, False, True])
def test_a_warm_start_reaches_the_same_labels_in_fewer_rounds(ordered):
    votes = CROWD.votes.groupby("task").head(4)
    if ordered is not None:
        votes = simulate_many_labels(ordered=ordered, items=800, votes_per_item=4).votes
    earlier = votes[votes["worker"] != "w1"]

    def fit(model, **start):
        model.progress = (rounds := []).append
        return model.fit(votes, **start).probas_, len(rounds)

    warm = Auto(ordered=bool(ordered), warm_start=True).fit(earlier)
    from_state, _ = fit(Auto(ordered=bool(ordered)), start=stored(warm.state_))
    (warmed, few), (cold, many) = fit(warm), fit(Auto(ordered=bool(ordered)))

    assert few < 0.8 * many
    assert (warmed - cold).abs().mean(axis=None) < 0.02
    assert from_state.to_numpy() == pytest.approx(warmed.to_numpy(), abs=1e-6)


@pytest.mark.parametrize(
    "other",
    [
        CROWD.votes.replace({"Factual": "Yes"}),
        CROWD.votes.assign(worker=CROWD.votes["worker"] + "x"),
        CROWD.votes.head(50),
        CROWD.votes.head(0),
    ],
)
def test_a_start_from_other_labels_or_workers_or_few_votes_is_ignored(other):
    started = Auto().fit(CROWD.votes, start=Auto().fit(other).state_)

    assert np.array_equal(started.probas_, Auto().fit(CROWD.votes).probas_)
