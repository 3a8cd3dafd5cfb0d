"""Slots that come back when a page goes silent, and calls that are safe to repeat."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.queries.recruiting import pay
from tests.support import prolific
from tests.support.factories import Voter, opened

pytestmark = pytest.mark.django_db

SECRET = "sixteen letters!"
WHY = {"id": "why", "text": "Why?", "kind": "text", "options": [], "required": True}


class Page(Voter):
    """Promises with every call to make another, as the worker's page does."""

    within = 45

    @property
    def headers(self):
        promise = {} if self.within is None else {"LabelHub-Call-Within": str(self.within)}
        return super().headers | promise

    def alive(self, within, **body):
        self.within = within
        body = {"assignment": self.step["assignment"]} | body
        return self.client.post(
            f"{self.base}alive/", body, "application/json", headers=self.headers
        )


@pytest.fixture
def wait(monkeypatch):
    def pass_seconds(seconds):
        later = timezone.now() + timedelta(seconds=seconds)
        monkeypatch.setattr(timezone, "now", lambda: later)

    # Time passes only when a test says so.
    pass_seconds(0)
    return pass_seconds


def test_thirty_silent_pages_give_their_slots_to_whoever_waits(wait):
    campaign = opened(items=10, votes_per_item=3)
    for _ in range(30):
        Page(campaign)
    waiter = Page(campaign)
    wait(44)
    assert waiter.next()["state"] == "wait"
    wait(2)
    assert waiter.next()["state"] == "item"
    assert waiter.answer_all()["outcome"] == "done"
    assert campaign.votes.count() == 10
    assert not campaign.items.exclude(leases=0).exists()


def test_a_program_a_slow_reader_and_a_hidden_tab_keep_their_slots(wait):
    campaign = opened(items=1, votes_per_item=4)
    program, reader, hidden = Voter(campaign), Page(campaign), Page(campaign)
    Page(campaign, "both")
    both = Voter(campaign, "both")
    waiter = Page(campaign)
    hidden.alive(None)
    for _ in range(7):
        wait(40)
        reader.alive(45)
        assert waiter.next()["state"] == "wait"
    assert [one.answer().status_code for one in (program, reader, hidden, both)] == [200] * 4


def test_silence_costs_nothing_while_nobody_waits(wait):
    campaign = opened(items=2, votes_per_item=1)
    offline = Page(campaign)
    wait(200)
    other = Page(campaign)
    assert other.step["item"] != offline.step["item"]
    assert offline.answer().status_code == 200


def test_someone_back_from_an_outage_frees_only_the_slots_of_others(wait):
    campaign = opened(items=2, votes_per_item=1)
    back, gone = Page(campaign), Page(campaign)
    wait(60)
    back.answer()
    assert back.step["item"] == gone.step["item"]
    assert sorted(campaign.items.values_list("leases", flat=True)) == [0, 1]


def test_leaving_frees_the_slot_sooner_and_a_reload_takes_that_back(wait):
    campaign = opened(items=1, votes_per_item=1)
    holder, waiter = Page(campaign), Page(campaign)
    holder.alive(10)
    holder.within = 45
    holder.next()
    holder.alive(0, assignment=1)
    wait(11)
    assert waiter.next()["state"] == "wait"
    holder.alive(10)
    wait(11)
    assert waiter.next()["state"] == "item"


def test_keeping_alive_is_one_statement_and_does_not_outlast_the_lease(
    wait, django_assert_num_queries
):
    campaign = opened(items=1, votes_per_item=1)
    idle, waiter = Page(campaign), Page(campaign)
    # The other two begin and end its transaction.
    with django_assert_num_queries(3):
        assert idle.alive(9999).json() == {}
    assert "whole number" in idle.alive("soon").json()["error"]["message"]
    wait(301)
    assert waiter.next()["state"] == "item"


def test_a_join_with_a_secret_can_be_repeated():
    campaign = opened()
    first, again = Voter(campaign, secret=SECRET), Voter(campaign, secret=SECRET)
    assert (again.token, again.step, campaign.workers.count()) == (first.token, first.step, 1)
    Voter(campaign, secret=SECRET.upper())
    Voter(campaign, "named", secret=SECRET)
    assert campaign.workers.count() == 3
    assert first.post("join", secret="short").status_code == 400


def test_a_late_copy_of_a_stop_does_not_stop_someone_who_went_back():
    voter = Voter(opened(survey=[WHY]))
    answered = voter.step["assignment"]
    voter.answer()
    voter.post("stop", sender="tab", number=1)
    voter.post("undo", assignment=answered)
    voter.post("stop", sender="tab", number=1)
    assert voter.step["state"] == "item"
    voter.answer()
    voter.post("stop", sender="tab", number=2)
    assert voter.step["state"] == "survey"


def test_spaces_alone_do_not_answer_a_required_question():
    voter = Voter(opened(survey=[WHY], survey_comes_first=True))
    refusal = voter.post("survey", answers={"why": " \n\N{NO-BREAK SPACE}"})
    assert refusal.json()["error"]["message"] == "Please answer “Why?”"


def test_a_paid_worker_who_waits_in_vain_is_paid_for_it(wait):
    campaign = opened(1, votes_per_item=1, platform="prolific", platform_options=prolific.CODES)
    holder, patient = (Voter(campaign, digit * 24) for digit in "12")
    wait(89)
    assert patient.next()["state"] == "wait"
    late = Voter(campaign, "3" * 24)
    wait(2)
    assert (patient.next()["outcome"], patient.step["exit"]["code"]) == ("kept-waiting", "DONE1")
    holder.answer()
    assert (patient.next()["outcome"], late.next()["outcome"]) == ("kept-waiting", "nothing-left")
    assert pay.prolific_lists(campaign)[0].approvals == [f"{'1' * 24}\n{'2' * 24}"]


def test_an_item_that_was_left_unanswered_is_no_wait(wait):
    campaign = opened(1, votes_per_item=1, platform="prolific", platform_options=prolific.CODES)
    Page(campaign, "1" * 24)
    idler = Page(campaign, "2" * 24)
    wait(46)
    assert idler.next()["state"] == "item"
    wait(46)
    Voter(campaign, "3" * 24)
    assert idler.next()["state"] == "wait"
