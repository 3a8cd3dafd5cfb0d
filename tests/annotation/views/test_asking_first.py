"""A change that does more than its button says asks first. The API reports the same."""

from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from pytest_django.asserts import assertContains

from annotation.models import Campaign, Run, Submission
from annotation.models.outcomes import FAILED_CHECKS
from annotation.services.setup import campaigns, tokens
from tests.support import factories
from tests.support.forms import form_with, go_ahead

LABELS = "questions-0-labels"


@pytest.fixture
def load(owner_client):
    def form_of(page, having="shown"):
        return form_with(owner_client.get(reverse(f"annotation:{page}", args=["pilot"])), having)

    return form_of


@pytest.fixture
def campaign(owner):
    """Open, with one of the two votes that each item needs."""
    campaign = factories.opened(slug="pilot", owner=owner, votes_per_item=2)
    factories.Voter(campaign).answer_all()
    return campaign


@pytest.fixture
def study(owner):
    return factories.draft(slug="pilot", owner=owner, template="opinion-vs-factual")


def stored(*names):
    return Campaign.objects.values_list(*names).get()


def test_lowering_votes_per_item_says_that_it_closes(campaign, load):
    question = load("settings").send(votes_per_item=1, title="Two\nwords")

    assertContains(question, "This closes the campaign")
    assert question.context["campaign"].state == "open"
    assert stored("state", "votes_per_item", "title") == ("open", 2, "pilot")
    assert not Run.objects.exists()
    go_ahead(question)
    assert stored("state", "votes_per_item") == ("closed", 1)


def test_a_budget_that_is_spent_already_says_that_it_closes(campaign, load):
    assertContains(load("settings").send(vote_budget=3), "This closes the campaign")
    assert stored("state", "vote_budget") == ("open", None)


def test_agreeing_to_one_thing_is_not_agreeing_to_another(campaign, load):
    stale = load("data", "action")
    campaigns.close(campaign)
    question = stale.send(action="pause")
    assertContains(question, "from closed to paused")
    Campaign.objects.update(deadline=timezone.now() - timedelta(days=1))

    question = go_ahead(question)

    assertContains(question, "This removes the deadline")
    assert stored("state") == ("closed",)
    go_ahead(question)
    assert stored("state", "deadline") == ("paused", None)


def test_open_again_asks_only_about_a_deadline_that_has_passed(campaign, load):
    campaigns.close(campaign)
    assert load("data", "action").send(action="open").status_code == 302
    campaigns.close(campaign)
    Campaign.objects.update(deadline=(deadline := timezone.now() - timedelta(days=1)))

    question = load("data", "action").send(action="open")

    assert list(question.context["questions"]) == ["deadline"]
    assert stored("state", "deadline") == ("closed", deadline)


@pytest.mark.parametrize("state", ["closed", "paused"])
def test_a_full_campaign_asks_for_more_votes_or_items(state, campaign, load):
    factories.Voter(campaign).answer_all()
    Campaign.objects.update(state=state)

    assertContains(load("data", "action").send(action="open", follow=True), campaigns.ASK_MORE)
    assert stored("state") == (state,)
    load("settings").send(votes_per_item=3)
    load("data", "action").send(action="open")
    assert factories.Voter(campaign).step["state"] == "item"


def test_a_draft_that_imported_votes_have_filled_says_so(owner, load):
    campaign = factories.draft(1, slug="pilot", owner=owner, votes_per_item=1)
    factories.import_votes(campaign, [("t0", "ann", "Factual")])
    assertContains(load("data", "action").send(action="open"), "workers find nothing to do")


def test_an_empty_draft_that_was_closed_can_still_take_votes(owner, load):
    campaign = factories.draft(0, slug="pilot", owner=owner)
    load("data", "action").send(action="close")
    form = load("data", "action")

    assert {"action": "pause"} in form.buttons
    assert form.send(action="pause").status_code == 302
    factories.import_votes(campaign, [("t0", "ann", "Factual")])
    assert campaign.votes.count() == 1


def test_correcting_a_checks_answer_says_that_it_regrades(study, load):
    campaigns.update(study, survey=[], instructions="", failures_to_exit=1)
    campaigns.open(study)
    factories.Voter(study).answer_all("Factual")

    question = load("journey").send(**{"attention_checks-0-label": "Factual"})

    assertContains(question, "grades the attention checks of 1 worker again. It clears 1 worker")
    assert stored("attention_checks")[0][0]["label"] == "Opinion"
    assert Submission.objects.get().outcome == FAILED_CHECKS
    go_ahead(question)
    assert stored("attention_checks")[0][0]["label"] == "Factual"
    assert Submission.objects.get().outcome != FAILED_CHECKS


def test_the_preferred_label_and_the_check_keep_their_labels_through_a_swap(study, load):
    assert load("settings").send(**{LABELS: "Factual\r\nOpinion"}).status_code == 302

    study.refresh_from_db()
    question = study.asked[0]
    assert (question.labels, question.preferred_label) == (["Factual", "Opinion"], "Factual")
    assert study.attention_checks[0]["label"] == "Opinion"


def test_a_templates_wording_follows_its_labels(study, load):
    renamed = {LABELS: "View\r\nFact", "questions-0-wording": "View or fact?"}
    assert load("settings").send(**renamed).status_code == 302

    study.refresh_from_db()
    assert "choose View" in study.attention_checks[0]["text"]
    assert "**Fact:** evidence could" in study.instructions
    assert "**View:** it rests" in study.instructions


def test_the_owner_is_asked_about_wording_that_cannot_follow(study, load):
    campaigns.update(
        study, attention_checks=[{"id": "c", "text": "Hit Opinion", "label": "Opinion"}]
    )

    question = load("settings").send(**{LABELS: "View\r\nFactual"})

    assertContains(question, "still read “Opinion” in the question and an attention check")


def test_deleting_an_item_asks_first_and_says_if_that_closes(campaign, load):
    factories.import_rows(campaign, "items", [{"task": "new", "text": "New"}])
    campaigns.update(campaign, votes_per_item=1)
    address = reverse("annotation:delete-item", args=["pilot", campaign.items.get(task="new").pk])
    form = load("data", "action")
    form.action = address

    question = form.send()

    assert list(question.context["questions"]) == ["deletes", "closes"]
    assert stored("item_count") == (4,)
    assert go_ahead(question).url == form.page
    assert stored("item_count", "state") == (3, "closed")


def test_the_api_reports_consequences_and_can_try_a_change(campaign, owner):
    api = Client(headers={"Authorization": f"Bearer {tokens.create(owner, 'test')[1]}"})
    address, lower = "/api/v1/campaigns/pilot/", ({"votes_per_item": 1}, "application/json")

    tried = api.patch(f"{address}?dry_run=true", *lower).json()
    assert (tried["state"], list(tried["consequences"])) == ("closed", ["closes"])
    assert stored("state", "votes_per_item") == ("open", 2)

    assert api.patch(address, *lower).json()["consequences"] == tried["consequences"]
    assertContains(api.post(f"{address}open/"), campaigns.ASK_MORE, status_code=409)
    assert list(api.post(f"{address}pause/").json()["consequences"]) == ["reopens"]
    assert stored("state", "votes_per_item") == ("paused", 1)
