from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Run, Worker
from annotation.services.setup import campaigns
from tests.support.factories import Voter, import_rows, import_votes, opened

pytestmark = pytest.mark.django_db


def expire_leases():
    past = timezone.now() - timedelta(seconds=1)
    Worker.objects.exclude(lease_ends_at=None).update(lease_ends_at=past)


def state_of(campaign):
    campaign.refresh_from_db()
    return campaign.state


def test_the_last_vote_closes_the_campaign_and_queues_the_runs():
    campaign = opened(items=4, votes_per_item=2)
    for _ in range(3):
        last = Voter(campaign).answer_all()

    assert [item.answered for item in campaign.items.all()] == [2, 2, 2, 2]
    assert (state_of(campaign), last["outcome"]) == ("closed", "nothing-left")
    assert {run.method or run.kind for run in Run.objects.filter(state="queued")} == {
        *("auto", "majority", "dla", "dla-history", "confirmation-bias", "diagnostics")
    }


def test_others_wait_for_an_abandoned_item_and_get_it_when_the_lease_ends():
    campaign = opened(items=1, votes_per_item=1)
    leaver, waiter = Voter(campaign), Voter(campaign)
    assert waiter.step["state"] == "wait"

    expire_leases()

    assert waiter.next()["item"] == leaver.step["item"]
    assert leaver.answer().status_code == 409
    assert waiter.answer().status_code == 200
    assert campaign.votes.count() == 1


def test_a_lone_worker_can_answer_after_the_lease_has_ended():
    campaign = opened(items=1, votes_per_item=1)
    voter = Voter(campaign)
    expire_leases()
    assert voter.answer().status_code == 200
    assert state_of(campaign) == "closed"


def test_asking_again_returns_the_same_assignment():
    voter = Voter(opened(items=50))
    first = voter.step
    assert voter.next() == first


def test_someone_tired_of_waiting_can_stop():
    campaign = opened(items=1, votes_per_item=1)
    Voter(campaign)
    waiter = Voter(campaign)
    waiter.post("stop")
    assert (waiter.step["state"], waiter.step["outcome"]) == ("done", "nothing-left")


def test_lowering_the_target_completes_an_item_at_once():
    campaign = opened(items=1, votes_per_item=4)
    for _ in range(3):
        Voter(campaign).answer()
    campaigns.update(campaign, votes_per_item=3)
    assert state_of(campaign) == "closed"


def test_an_abstention_frees_its_slot():
    campaign = opened(items=1, votes_per_item=2)
    for label in (None, "Factual", None, "Opinion"):
        assert state_of(campaign) == "open"
        Voter(campaign).answer(label)
    item = campaign.items.get()
    assert (item.vote_count, item.abstentions) == (2, 2)
    assert state_of(campaign) == "closed"


def test_an_item_nobody_can_answer_does_not_hold_the_campaign_open():
    campaign = opened(items=1, votes_per_item=2)
    for _ in range(4):
        Voter(campaign).answer(None)
    assert state_of(campaign) == "closed"


def test_a_worker_gets_no_more_than_the_limit():
    campaign = opened(items=9, items_per_worker=4)
    voter = Voter(campaign)
    assert voter.step["progress"] == {"position": 1, "total": 4}
    voter.answer_all()
    assert campaign.votes.count() == 4


def test_items_with_the_fewest_votes_go_first():
    campaign = opened(items=6, items_per_worker=2)
    for _ in range(6):
        Voter(campaign).answer_all()
    assert {item.answered for item in campaign.items.all()} == {2}


def test_imported_votes_count_toward_the_target_and_are_not_asked_again():
    campaign = opened(items=3, votes_per_item=2)
    import_votes(campaign, [("t0", "a", "Factual"), ("t0", "b", "Factual"), ("t1", "a", "Opinion")])
    voter = Voter(campaign, "a")
    assert voter.step["item"]["text"] == "Text 2"
    voter.answer()
    assert voter.step["state"] == "done"


def test_the_deadline_refuses_votes_before_any_sweep_has_run():
    campaign = opened()
    voter = Voter(campaign)
    campaigns.update(campaign, deadline=timezone.now())

    assert voter.answer().status_code == 409
    assert voter.next()["state"] == "done"
    assert state_of(campaign) == "closed"


def test_an_item_that_is_a_bare_id_is_served_only_once_it_has_content():
    campaign = opened(1, votes_per_item=2)
    import_votes(campaign, [("bare", "ann", "Factual")])
    voter = Voter(campaign)
    assert voter.step["item"]["text"] == "Text 0"
    assert voter.answer().json()["next"]["state"] == "done"

    import_rows(campaign, "items", [{"task": "bare", "text": "Its text"}])
    other = Voter(campaign)
    other.answer_all()
    assert campaign.items.get(task="bare").vote_count == 2
