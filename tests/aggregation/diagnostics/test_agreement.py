import pandas as pd
import pytest

from aggregation import diagnose
from aggregation.diagnostics import krippendorff_alpha
from aggregation.simulation import simulate


def frame(*rows):
    return pd.DataFrame([row.split(" ") for row in rows], columns=["task", "worker", "label"])


def test_alpha_matches_a_count_of_pairs():
    # 20 votes, 14 and 6 of each label; 4 items hold a disagreement, in 8 ordered pairs.
    counts = [[2, 0]] * 5 + [[1, 1]] * 4 + [[0, 2]]
    assert krippendorff_alpha(counts) == pytest.approx(1 - 8 / (2 * 14 * 6 / 19))


def test_a_row_can_stand_for_many_items_and_lone_votes_play_no_part():
    grouped = krippendorff_alpha([[3, 0], [1, 2], [0, 1]], items=[2, 3, 50])
    assert grouped == pytest.approx(krippendorff_alpha([[3, 0]] * 2 + [[1, 2]] * 3))


@pytest.mark.parametrize("counts", [[], [[1, 0], [0, 1]], [[3, 0], [2, 0], [0, 1]]])
def test_alpha_is_undefined_without_two_labels_among_comparable_votes(counts):
    assert krippendorff_alpha(counts) is None


def test_agreement_is_empty_with_the_reason_when_the_other_label_is_on_a_one_vote_item():
    campaign = diagnose(frame("a u Yes", "a v Yes", "b u Yes", "b v Yes", "c u No")).campaign
    assert campaign.agreement is None
    assert "every vote is for the same label" in campaign.agreement_note
    assert campaign.label_shares == {"No": 0.2, "Yes": 0.8}


def test_a_rare_label_is_named_in_place_of_a_verdict_on_the_workers():
    rows = [f"{task} {worker} Yes" for task in range(11) for worker in "uv"]
    campaign = diagnose(frame(*rows[1:], "0 u No")).campaign
    assert (campaign.agreement, campaign.raw_agreement) == pytest.approx((0, 10 / 11))
    assert campaign.agreement_note.startswith("'No' is rare (1 of 22 votes)")
    assert "agree 91% of the time" in campaign.agreement_note
    assert "hardly" not in campaign.agreement_note


def test_workers_who_share_no_items_form_separate_groups():
    votes = frame("a u Yes", "a v No", "b v Yes", "b w Yes", "c x No", "c y No", "d z Yes", "d u ")
    assert diagnose(votes).campaign.worker_groups == [3, 2, 1]


@pytest.mark.parametrize(
    ("crowd", "taste", "advisable", "reason"),
    [
        ({"threshold_spread": 0.6}, False, True, "Workers differ"),
        ({}, False, False, "little to correct"),
        ({"first_label_share": 0.95}, False, False, "really is rare"),
        ({"first_label_share": 0.95}, True, True, "question of taste"),
        ({"workers": 200, "votes_per_item": 3}, True, False, "fewer than 5 votes"),
    ],
)
def test_dla_is_advised_where_it_has_habits_to_remove(crowd, taste, advisable, reason):
    votes = simulate(sides=False, **crowd).votes
    campaign = diagnose(votes, question_of_taste=taste).campaign
    assert campaign.dla_advisable is advisable
    assert reason in campaign.dla_note
