"""A campaign's figures allow for the votes that its budget sent to hard items. Simulated votes."""

import io
import zipfile

import pandas as pd
import pytest

import aggregation
from aggregation.files import read_votes
from annotation import exports
from annotation.models import Guidance, Item, Run
from annotation.queries.collecting.progress import progress
from annotation.queries.reviewing import results
from annotation.queries.reviewing.position_bias import position_bias
from annotation.services.background import performing
from annotation.services.collecting import refitting
from annotation.services.setup import campaigns
from tests.support import factories
from tests.support.factories import Voter
from tests.support.review import asked, exported, text_of, url

ITEMS = 30


def spend(campaign):
    """Two workers agree on most items. After a refit, the late ones seldom follow them."""

    def work(is_opinion):
        voter = Voter(campaign)
        while voter.step["state"] == "item":
            number = int(voter.step["item"]["text"].split()[-1])
            voter.answer("Opinion" if is_opinion(number) else "Factual")

    work(lambda number: number % 3 == 0)
    work(lambda number: number % 3 == 0 or number % 10 == 1)
    performing.perform(refitting.request(campaign))
    for _ in range(3):
        work(lambda number: number % 6 > 0)
    campaigns.close(campaign)
    factories.finish_jobs()


def test_pages_runs_and_exports_allow_for_the_budget(owner, owner_client, tmp_path):
    campaign = factories.opened(ITEMS, owner=owner, vote_budget=3 * ITEMS)
    spend(campaign)
    question, votes = asked(campaign), exported(campaign, "votes")

    even = dict(campaign.items.values_list("task", "even_votes"))
    assert 0 < votes["adaptive"].sum() < len(votes)
    assert votes["adaptive"].equals(aggregation.mark_adaptive(votes, even)["adaptive"])

    alpha = aggregation.agreement(votes)
    diagnostics = results.latest_of_kind(question, Run.Kind.DIAGNOSTICS)
    assert alpha.value > aggregation.agreement(votes.drop(columns="adaptive")).value + 0.1
    assert progress(question).agreement == pytest.approx(alpha.value)
    assert diagnostics.summary["agreement"] == pytest.approx(alpha.value)
    overview = text_of(owner_client.get(url(campaign, "overview")))
    assert f"Agreement {alpha.value:.2f}" in overview
    assert "leaves out the votes that the budget sent to hard items" in overview

    # The bundle's votes give the weights that the run used and the workers' table shows.
    bundle = b"".join(exports.export(campaign, "bundle", "zip", method="dla").blocks)
    read = read_votes(zipfile.ZipFile(io.BytesIO(bundle)).extract("votes.csv", tmp_path)).table
    weights = aggregation.DLA().fit(read).vote_weights_["Opinion"]
    workers = exported(campaign, "workers", method="dla").set_index("worker").loc[weights.index]
    for column in ("weight_Opinion", "dla_weight_Opinion"):
        assert workers[column].to_numpy() == pytest.approx(weights, abs=1e-4)
    assert (1 - workers["rate_Opinion"] - weights).abs().max() > 0.02

    campaigns.update(campaign, vote_budget=None)
    assert progress(asked(campaign)).agreement == pytest.approx(alpha.value)

    Guidance.objects.all().delete()
    assert "adaptive" not in exported(campaign, "votes"), "With no budget, every vote counts"


@pytest.mark.django_db
def test_position_bias_leaves_out_the_votes_sent_to_hard_pairs():
    question = {"wording": "Which?", "labels": ["First", "Second"], "compares_pair": True}
    campaign = factories.draft(0, questions=[question], votes_per_item=4)
    pairs = pd.DataFrame({"task": range(5), "text_a": "A", "text_b": list("VWXYZ")})
    factories.import_rows(campaign, "items", pairs)
    campaigns.open(campaign)
    for label in ("First", "Second", "First", "First"):
        Voter(campaign).answer_all(label)
    Item.objects.update(even_votes=2)
    assert position_bias(asked(campaign)).share == 0.75

    Guidance.objects.create(campaign=campaign)

    for found in (position_bias(asked(campaign)), progress(asked(campaign)).position_bias):
        assert (found.share, found.votes, found.workers) == (0.5, 10, 2)
