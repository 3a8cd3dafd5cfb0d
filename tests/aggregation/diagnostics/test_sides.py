import numpy as np
import pandas as pd
import pytest

from aggregation import ConfirmationBias, InputError, diagnose
from aggregation.diagnostics import orient_sides
from aggregation.simulation import simulate


def sides_found(count, **options):
    crowds = (simulate(seed=seed, **options) for seed in range(count))
    return sum(diagnose(c.votes, preferred_label="Factual").campaign.two_sides for c in crowds)


@pytest.mark.parametrize("shape", [{}, {"items": 12, "workers": 110}])
def test_skill_habit_difficulty_and_contrarians_do_not_pass_for_sides(shape):
    noise = {"difficulty_spread": 0.7, "threshold_spread": 0.4, "contrarians": 2}
    assert sides_found(60, sides=False, **noise, **shape) <= 0.05 * 60


def test_sides_are_found_where_there_are_some():
    assert sides_found(10) == 10


@pytest.mark.parametrize("by", ["leanings", "slants"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_axis_points_the_way_that_was_stated(by, mirrored):
    crowd = simulate(bias=0.8)
    side, slant = abs(mirrored - crowd.workers["side"]), abs(mirrored - crowd.items["slant"])
    stated = {"leanings": side, "slants": slant}
    found = diagnose(crowd.votes, preferred_label="Factual", **{by: stated[by]})
    assert found.campaign.oriented_by == by
    assert found.workers["side"].corr(side) > 0.8
    assert found.items["slant"].corr(slant) > 0.8
    assert found.workers.eval("side_low <= side <= side_high").all()
    assert "not a person's politics" in found.campaign.two_sides_note
    assert found.campaign.side_names == ["Left", "Right"]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_fit_of_the_bias_model_is_turned_the_same_way_as_the_diagnosis(mirrored):
    crowd = simulate(bias=0.8)
    leanings = abs(mirrored - crowd.workers["side"])
    model = ConfirmationBias(preferred_label="Factual").fit(crowd.votes)

    axis = orient_sides(model.workers_, model.items_, leanings=leanings)

    found = diagnose(crowd.votes, preferred_label="Factual", leanings=leanings)
    columns = ["side", "side_low", "side_high"]
    pd.testing.assert_frame_equal(axis.workers[columns], found.workers[columns])
    pd.testing.assert_series_equal(axis.items["slant"], found.items["slant"])


def test_the_sides_are_named_only_after_values_that_they_match():
    crowd = simulate(bias=0.8)
    side = crowd.workers["side"]
    unrelated = pd.Series(np.random.default_rng(0).random(len(side)), side.index)

    def names(**stated):
        return diagnose(crowd.votes, preferred_label="Factual", **stated).campaign.side_names

    assert names() == names(leanings=unrelated) == names(leanings=side[:2]) == ["Side A", "Side B"]
    assert names(leanings=unrelated, slants=crowd.items["slant"]) == ["Left", "Right"]
    assert names(leanings=side, stated_ends=("Against", "For")) == ["Against", "For"]
    with pytest.raises(InputError, match="two ends"):
        names(stated_ends=("For", "For"))


def test_without_evidence_of_sides_nobody_has_a_side_or_a_bias():
    found = diagnose(simulate(sides=False, coin_flippers=2, one_sided=2).votes)

    assert found.campaign.two_sides_note.startswith("The votes give no evidence of two sides")
    assert found.workers.filter(regex="^(side|confirmation_bias)").count().tolist() == [0] * 6
    assert not found.workers["biased"].any()


def test_with_sides_partisans_are_called_biased_and_coin_flippers_are_not():
    crowd = simulate(items=300, workers=40, values=(0.2, 0.2), coin_flippers=4, one_sided=2)

    biased = diagnose(crowd.votes, preferred_label="Factual").workers["biased"]

    assert biased[crowd.workers["confirmation_bias"] > 0.6].mean() >= 0.9
    assert not biased[crowd.workers["kind"] != "ordinary"].any()


def test_each_stated_group_is_counted_on_each_side():
    votes = pd.DataFrame(
        {"task": list("aaabbbc"), "worker": list("uvwuvwu"), "label": list("FOOOOFF")}
    )
    campaign = diagnose(
        votes,
        preferred_label="F",
        leanings=pd.Series({"u": 0, "v": 0.2, "w": 1, "absent": 1}),
        slants=pd.Series({"a": 0, "b": 1}),
    ).campaign
    assert campaign.group_label == "F"
    assert [(r["group"], r["side"], r["votes"], r["share"]) for r in campaign.group_votes] == [
        ("Left workers (stated)", "Left items (stated)", 2, 0.5),
        ("Left workers (stated)", "Right items (stated)", 2, 0),
        ("Right workers (stated)", "Left items (stated)", 1, 0),
        ("Right workers (stated)", "Right items (stated)", 1, 1),
    ]


def test_items_are_not_split_by_an_axis_that_is_not_there():
    crowd = simulate(sides=False)
    leanings = pd.Series([0, 1] * 12, index=crowd.workers.index[:24])
    campaign = diagnose(crowd.votes, leanings=leanings).campaign
    assert [row["side"] for row in campaign.group_votes] == ["All items", "All items"]


@pytest.mark.parametrize("value", [7, "left"])
def test_a_leaning_off_the_scale_is_refused(value):
    with pytest.raises(InputError, match=f"leaning of 'w1' must be .* 0 to 1, not '{value}'"):
        diagnose(simulate().votes, leanings=pd.Series({"w1": value}))
