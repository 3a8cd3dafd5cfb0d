"""Exports of campaigns with several questions, scales, pairs and reasons."""

import json
import re
import shlex

import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from annotation import exports
from annotation.errors import InputError, NotFound
from annotation.queries.reviewing import results
from annotation.services import importing
from annotation.services.setup import campaigns
from labelhub.cli import app
from tests.support import factories

pytestmark = pytest.mark.django_db

TONE = ["low", "mid", "high"]
QUESTIONS = [
    {"name": "kind", "wording": "Which?", "labels": ["Opinion", "Factual"]},
    {"name": "tone", "wording": "How?", "labels": TONE, "is_ordered": True, "reason": "optional"},
]


@pytest.fixture
def campaign():
    """Three workers answer both questions on three items. Their tone is the item's number."""
    campaign = factories.opened(3, slug="two", questions=QUESTIONS, votes_per_item=3)
    for _ in range(3):
        voter = factories.Voter(campaign)
        while voter.step["state"] == "item":
            tone = {"label": TONE[int(voter.step["item"]["text"][-1])], "reason": "=1+1"}
            answers = {"kind": {"label": "Factual"}, "tone": tone}
            voter.post("answer", assignment=voter.step["assignment"], answers=answers)
    factories.finish_jobs()
    return campaign


def test_each_question_has_its_own_tables_and_the_first_is_the_default(campaign, table):
    first, second = (table(campaign, "labels", question=name) for name in (None, "tone"))

    assert (first["label"].tolist(), second["label"].tolist()) == (["Factual"] * 3, TONE)
    assert second[[f"votes_{label}" for label in TONE]].to_numpy().diagonal().tolist() == ["3"] * 3
    assert second["mean_vote"].astype(float).tolist() == [1, 2, 3]
    low, rating, high = (second[f"rating{end}"].astype(float) for end in ("_low", "", "_high"))
    assert rating.is_monotonic_increasing
    assert rating.between(low, high).all()
    assert not {"rating", "mean_vote", "reason"} & {*first, *table(campaign, "votes")}


def test_votes_say_what_was_shown_and_keep_reasons_as_text(campaign, table):
    votes = table(campaign, "votes", question="tone")

    assert votes["shown_order"].value_counts().to_dict() == {
        json.dumps(TONE): 6,
        json.dumps(TONE[::-1]): 3,
    }
    assert votes["shown_first"].tolist() == [json.loads(order)[0] for order in votes["shown_order"]]
    assert set(votes["reason"]) == {"'=1+1"}


def test_a_run_names_its_question(campaign):
    run = results.result(campaign.question_named("tone"))

    name = exports.export(campaign, "labels", run=run).file_name

    assert name == f"two-tone-labels-auto-run{run.pk}.csv"
    with pytest.raises(InputError, match="about the question tone, not kind"):
        exports.export(campaign, "labels", run=run, question="kind")
    with pytest.raises(NotFound, match=r"no question 'mood' here\. Use kind, tone"):
        exports.export(campaign, "votes", question="mood")


def test_the_card_of_a_scale_reproduces_its_labels_and_ratings(campaign, unpack, monkeypatch):
    monkeypatch.chdir(folder := unpack(campaign, question="tone"))
    card = (folder / "README.md").read_text()
    [command] = re.findall("^labelhub aggregate .*", card, re.M)

    result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)

    assert result.exit_code == 0, result.output
    ours, again = (pd.read_csv(name, index_col="task") for name in ("labels.csv", "reproduced.csv"))
    pd.testing.assert_frame_equal(again, ours[again.columns], atol=1e-5)
    assert "rating" in again
    assert "low, mid and high. They are a scale" in card
    assert "The campaign also asked `kind`" in card


def test_a_pairs_votes_refer_to_its_own_sides_and_datasets_loads_both(
    table, unpack, load, tmp_path
):
    (folder := tmp_path / "pairs").mkdir()
    for colour in "red", "blue":
        Image.new("RGB", (2, 2), colour).save(folder / f"{colour}.png")
    (folder / "items.csv").write_text("task,image_a,image_b\np,red.png,blue.png\n")
    campaign = factories.draft(0, labels=["A", "B"], compares_pair=True, votes_per_item=20)
    importing.import_now(campaign, "items", folder)
    campaigns.open(campaign)
    for _ in range(20):
        factories.Voter(campaign).answer("A")
    factories.finish_jobs()

    votes, [row] = table(campaign, "votes"), load(unpack(campaign))

    assert votes["label"].tolist() == votes["side_shown_first"].tolist()
    assert set(votes["label"]) == {"A", "B"}
    assert (
        "The side shown first won 100% of the 20 votes"
        in (tmp_path / "bundle/README.md").read_text()
    )
    assert [row[side].getpixel((0, 0)) for side in ("image_a", "image_b")] == [
        (255, 0, 0),
        (0, 0, 255),
    ]
