"""Where the items' text informs the labels, and where it is kept out."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from pytest_django.asserts import assertContains, assertNotContains
from typer.testing import CliRunner

from aggregation import evaluation
from annotation.queries.reviewing import explanation, results
from annotation.services.importing import corrections
from annotation.services.reviewing import runs
from annotation.services.setup import campaigns
from labelhub.cli import app
from tests.support import factories

pytestmark = pytest.mark.django_db

LABELS = ["Opinion", "Factual"]
WORDS = [["awful", "lovely", "boring", "superb"], ["metres", "percent", "census", "founded"]]
SIZE = 160


def with_telling_texts(**given):
    """Simulated votes, right three times in four, on texts that give the label away."""
    rng, campaign = np.random.default_rng(0), factories.draft(0, **given)
    texts = [" ".join(rng.choice(WORDS[n % 2], 3)) + f" {n}" for n in range(SIZE + 1)]
    factories.import_rows(campaign, "items", {"task": range(SIZE + 1), "text": texts})
    votes = [
        (n, worker, LABELS[(n + (rng.random() < 0.25)) % 2])
        for n in range(SIZE)
        for worker in rng.choice(8, 3, replace=False)
    ]
    factories.import_votes(campaign, votes)
    refresh(campaign)
    return campaign


def refresh(campaign):
    runs.refresh_method(campaign.asked[0], "auto")
    factories.finish_jobs()


def right(labels):
    return sum(label == LABELS[n % 2] for n, label in enumerate(labels[:SIZE]))


def test_with_a_budget_the_text_informs_labels_and_every_output_says_so(
    owner, owner_client, table, unpack, monkeypatch
):
    campaign = with_telling_texts(vote_budget=500, owner=owner)
    question, labels = campaign.asked[0], table(campaign, "labels")
    assert right(labels["label"]) > right(labels["label_from_votes"])
    assert labels.loc[SIZE, ["label", "label_from_votes", "status"]].tolist() == [
        "",
        "",
        "no votes",
    ]

    turned = labels[labels["label"] != labels["label_from_votes"]]
    item = campaign.items.get(task=turned["task"].iloc[0])
    share = explanation.explain(item, results.result(question)).share_of("text")
    assert 0.5 < share < 1
    page = owner_client.get(f"{campaign.get_absolute_url()}labels/{item.pk}/")
    assertContains(page, f"<dd>{share:.0%} of the evidence")

    monkeypatch.chdir(folder := unpack(campaign))
    card = (folder / "README.md").read_text()
    assert f"Items where the two differ: {len(turned)}." in card
    [command] = re.findall("^labelhub aggregate .*", card, re.M)
    assert CliRunner().invoke(app, shlex.split(command)[1:]).exit_code == 0
    ours, again = (pd.read_csv(name, index_col="task") for name in ("labels.csv", "reproduced.csv"))
    shown = (slice(SIZE - 1), ["label", "probability"])
    pd.testing.assert_frame_equal(again.sort_index().loc[shown], ours.loc[shown], atol=1e-4)

    given = {}
    monkeypatch.setattr(
        evaluation, "evaluate", lambda _, sets, *a, **k: given.update(sets) or pd.DataFrame()
    )
    runs.start_evaluation(question)
    factories.finish_jobs()
    assert given["auto"].fillna("").tolist() == labels["label_from_votes"][:SIZE].tolist()

    corrections.correct(item, text="Another wording")
    assert results.stale_because(question, results.result(question)) == ["texts in use"]


def test_without_a_budget_it_does_so_only_if_the_owner_asks(owner, owner_client, table, unpack):
    campaign = with_telling_texts(owner=owner)
    alone, question = table(campaign, "labels"), campaign.asked[0]
    assert "label_from_votes" not in alone
    assert "did not inform the labels" in (unpack(campaign) / "README.md").read_text()
    page = owner_client.get(f"{campaign.get_absolute_url()}labels/{campaign.items.first().pk}/")
    assertNotContains(page, "of the evidence")

    campaigns.update(campaign, uses_text=True)
    assert results.stale_because(campaign.asked[0], results.result(question)) == ["texts in use"]
    refresh(campaign)
    assert table(campaign, "labels")["label_from_votes"].equals(alone["label"])
    assert not campaigns.update(campaign, vote_budget=500, uses_text=False).text_informs_labels
