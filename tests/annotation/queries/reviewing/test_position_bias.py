"""The votes are simulated."""

from dataclasses import astuple

import numpy as np
import pytest

from aggregation.inference.shares import share_among_workers
from annotation.models import Vote
from annotation.queries.reviewing.position_bias import position_bias
from annotation.services.setup import campaigns
from tests.support import factories
from tests.support.review import asked, text_of, url

LABELS = ["First", "Same", "Second"]


def pairwise(owner, items=6):
    question = {"wording": "Which is better?", "labels": LABELS, "compares_pair": True}
    campaign = factories.draft(0, owner=owner, questions=[question], votes_per_item=50)
    rows = [{"task": f"t{n}", "text_a": f"A {n}", "text_b": f"B {n}"} for n in range(items)]
    factories.import_rows(campaign, "items", rows)
    campaigns.open(campaign)
    return campaign


@pytest.mark.parametrize(
    ("label", "share", "side"), [("First", 1, "first"), ("Second", 0, "second")]
)
def test_workers_who_always_press_one_button_show_a_bias(label, share, side, owner, owner_client):
    campaign = pairwise(owner)
    for _ in range(8):
        factories.Voter(campaign).answer_all(label)
    factories.Voter(campaign).answer_all("Same")
    factories.import_votes(campaign, [("t0", "imported", "First"), ("t1", "imported", "Second")])

    found = position_bias(asked(campaign))

    assert set(Vote.objects.values_list("sides_were_swapped", flat=True)) == {True, False, None}
    assert (found.share, found.votes, found.workers) == (share, 48, 8)
    assert 0.3 < found.high - found.low < 0.5, "Eight workers are eight units, not 48"
    text = text_of(owner_client.get(url(campaign, "overview")))
    assert f"in {share:.0%} of 48 votes. Workers favour the side shown {side}." in text


def test_one_worker_proves_nothing_and_no_votes_show_nothing(owner, owner_client):
    campaign = pairwise(owner)
    assert "Position bias" not in text_of(owner_client.get(url(campaign, "overview")))

    factories.Voter(campaign).answer_all("First")

    assert not position_bias(asked(campaign)).is_evident
    assert "One worker cannot show" in text_of(owner_client.get(url(campaign, "overview")))


@pytest.mark.parametrize("workers", [5, 20, 100])
def test_the_interval_covers_although_workers_have_habits(workers):
    random, covered = np.random.default_rng(workers), []
    for _ in range(1000):
        cast = np.ceil(random.lognormal(3, 1, workers)).astype(int)
        first = random.binomial(cast, random.beta(4, 4, workers))
        _, low, high = astuple(share_among_workers(first, cast))
        covered.append(low <= 0.5 <= high)

    assert 0.92 < np.mean(covered) < 0.99
