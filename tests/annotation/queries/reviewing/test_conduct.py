"""The effect of the buttons' order, and drift, when a budget sends votes to hard items."""

import pytest

from annotation.models import Guidance
from annotation.queries.reviewing import conduct
from tests.support import factories, review
from tests.support.factories import Voter

pytestmark = pytest.mark.django_db


def mark_as_even(campaign, votes):
    Guidance.objects.get_or_create(campaign=campaign)
    campaign.items.update(even_votes=votes)


def test_the_effect_of_the_buttons_order_rests_on_even_votes():
    campaign = factories.opened(3, votes_per_item=4)
    for label in ("Opinion", "Opinion", "Opinion", "Factual"):
        Voter(campaign).answer_all(label)
    campaign.refresh_from_db()
    question = review.asked(campaign)
    assert sorted(conduct.button_order_effect(question)) == [0.5, 1]

    mark_as_even(campaign, 2)

    assert conduct.button_order_effect(question) == (1, 1)


def test_drift_leaves_out_first_votes_that_others_joined_only_if_they_looked_wrong():
    campaign = factories.opened(20, votes_per_item=2)
    for name in ("ann", "bob"):
        Voter(campaign, name).answer_all("Factual")

    def ends(name):
        found = conduct.conduct_of(review.asked(campaign), campaign.workers.get(outside_id=name))
        return [part.end for part in found.stretches]

    mark_as_even(campaign, 1)
    assert (ends("ann"), ends("bob")) == ([], [10, 20])
    mark_as_even(campaign, 2)
    assert ends("ann") == [10, 20]
