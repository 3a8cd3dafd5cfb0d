import numpy as np
import pandas as pd
import pytest

from aggregation import compare_groups
from aggregation.groups.anonymity import anonymous
from aggregation.groups.grouping import POOLED, form_groups
from aggregation.simulation.groups import simulate_groups


def sizes_of(**counts):
    values = pd.Series(np.repeat(list(counts), list(counts.values())))
    return form_groups(values).value_counts().to_dict()


def test_a_pool_is_never_a_few_people():
    assert sizes_of(a=20, b=10, c=3, d=2) == {"a": 20, "b": 10, POOLED: 5}
    assert sizes_of(a=20, b=10, c=6, d=1) == {"a": 20, "b": 10, POOLED: 7}
    assert sizes_of(a=20, b=10, c=1) == {"a": 20, "b": 10}


def test_numbers_are_cut_into_round_bands():
    ages = pd.Series([*map(str, [*range(18, 70)] * 2), *["Rather not say"] * 6])

    groups = form_groups(ages)

    bands = ["Under 30", "30 to 44", "45 to 54", "55 and over", "Rather not say"]
    assert groups.cat.categories.tolist() == bands
    assert groups[ages.isin(["29", "30"])].unique().tolist() == bands[:2]


@pytest.mark.parametrize("votes_per_item", [4, 8, 16, 47])
def test_neither_a_cell_nor_what_is_left_of_a_total_gives_anyone_away(votes_per_item):
    crowd = simulate_groups(sizes=(25, 15, 6, 1), votes_per_item=votes_per_item, split=0.6)
    found = compare_groups(crowd.votes, crowd.groups.iloc[:-1])

    shown = found.soft_labels.query("group != 'Everyone else'").set_index("task")
    cells = (
        shown[["share_0", "share_1"]].mul(shown["voters"], axis=0).round().set_axis([0, 1], axis=1)
    )
    totals = pd.crosstab(crowd.votes["task"], crowd.votes["label"])
    rests = (totals - cells.groupby("task").sum()).dropna()
    assert len(cells) > 10
    assert (rests >= 0).all(axis=None)
    for counts in (cells, rests[rests.any(axis=1)]):
        voters = counts.sum(axis=1)
        assert (voters >= np.where(counts.max(axis=1) == voters, 5, 3)).all()
    assert {*found.items.index, *found.changes.index} <= set(cells.index)


def test_one_worker_without_a_value_hides_no_group():
    crowd = simulate_groups(sizes=(12, 12, 1), items=20, votes_per_item=25)

    found = compare_groups(crowd.votes, crowd.groups.iloc[:-1])

    voters = found.soft_labels.groupby("group")["voters"].agg(list).to_dict()
    assert voters == {"g0": [8] * 20, "g1": [12] * 20, "Everyone else": [5] * 20}


@pytest.mark.parametrize("seed", range(5))
def test_no_combination_of_attributes_is_rare(seed):
    random = np.random.default_rng(seed)
    workers = pd.DataFrame(
        {"gender": ["x", *random.choice([*"fm"], 79)], "age": random.integers(18, 70, 80)}
    )

    table = anonymous(workers)

    assert table.value_counts(dropna=False).min() >= 5
    assert table["gender"].dropna().equals(workers["gender"][table["gender"].notna()])
    assert table["age"].count() > 40
