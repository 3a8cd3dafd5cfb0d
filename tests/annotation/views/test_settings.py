from datetime import UTC, datetime

import pytest
from django.test import Client
from django.urls import reverse
from pytest_django.asserts import assertContains

from annotation.models import Campaign, Question
from annotation.services.setup import campaigns
from tests.support import factories
from tests.support.pages import as_sent

TONE = {"wording": "Tone?", "labels": "Cold\nWarm", "reason": "none"}
SETTINGS = reverse("annotation:settings", args=["pilot"])


@pytest.fixture
def campaign(owner):
    return factories.draft(slug="pilot", owner=owner, preferred_label="Factual")


def save(client, **changes):
    """Send the form as a browser would, with some fields changed."""
    shown = as_sent(client.get(SETTINGS).context["form"])
    if "deadline" in shown:
        shown["deadline"] = f"{shown['deadline']:%Y-%m-%dT%H:%M}"
    return client.post(SETTINGS, shown | changes)


def entry(prefix, number, **fields):
    return {f"{prefix}-{number}-{name}": value for name, value in fields.items()}


def added(prefix, number, **fields):
    return entry(prefix, number, **fields) | {f"{prefix}-TOTAL_FORMS": number + 1}


def test_saving_untouched_settings_changes_nothing(campaign, owner_client):
    Campaign.objects.update(deadline=datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC))
    campaigns.update(campaign, labels=["Two\nlines", "Factual"], reason="optional")
    before = Campaign.objects.values().get(), Question.objects.values().get()

    assert save(owner_client).status_code == 302
    assert (Campaign.objects.values().get(), Question.objects.values().get()) == before


def test_the_preferred_label_follows_a_renaming(campaign, owner_client):
    renamed = entry("questions", 0, labels="Opinion\nFact", has_right_answer="")
    save(owner_client, votes_per_item=7, **renamed)

    question = Question.objects.get()
    assert (question.preferred_label, question.has_right_answer) == ("Fact", False)
    assert set(campaign.items.values_list("target", flat=True)) == {7}


def test_labels_cannot_change_once_there_are_votes(campaign, owner_client):
    factories.import_votes(campaign, [("t0", "ann", "Factual")])

    response = save(owner_client, title="Renamed", **entry("questions", 0, labels="View\nFactual"))

    assert list(response.context["form"].lists["questions"][0].errors) == ["labels"]
    assert response.context["campaign"].title == Campaign.objects.get().title == "pilot"


def test_questions_are_added_renamed_moved_and_removed(campaign, owner_client):
    first_id = campaign.asked[0].pk
    moved = entry("questions", 0, name="kind", ORDER=2)
    save(owner_client, **moved, **added("questions", 1, **TONE, name="tone", ORDER=1))
    assert [question.name for question in Question.objects.all()] == ["tone", "kind"]

    save(owner_client, **entry("questions", 0, DELETE="on"))
    assert list(Question.objects.values_list("pk", "position")) == [(first_id, 0)]

    response = save(owner_client, **entry("questions", 0, DELETE="on"))
    assertContains(response, "Keep at least one question.", status_code=400)


def test_a_stale_page_does_not_remove_a_question_that_it_never_showed(campaign, owner_client):
    stale = as_sent(owner_client.get(SETTINGS).context["form"])
    save(owner_client, **added("questions", 1, **TONE))

    assertContains(owner_client.post(SETTINGS, stale | {"shown": ""}), "Reload it", status_code=400)
    assert owner_client.post(SETTINGS, stale).status_code == 302
    assert Question.objects.count() == 2


def test_a_refusal_about_another_pages_setting_names_it(campaign, owner_client):
    campaigns.update(campaign, practice=[{"id": "p", "text": "Rain is sad.", "label": "Opinion"}])

    response = save(owner_client, **entry("questions", 0, labels="a\nb\nc"))

    assertContains(response, "Practice: ", status_code=400)


def test_context_is_chosen_from_the_items_columns(campaign, owner_client):
    factories.import_rows(campaign, "items", [{"task": "n", "text": "No.", "thread": "*Well?*"}])

    assert save(owner_client, **added("context_fields", 0, name="other")).status_code == 400
    thread = {"name": "thread", "format": "markdown"}
    save(owner_client, content_warning="Insults", **added("context_fields", 0, **thread))

    campaign.refresh_from_db()
    assert (campaign.context_fields, campaign.content_warning) == ([thread], "Insults")


def test_a_deadline_is_read_and_shown_in_the_chosen_zone(campaign, owner_client):
    save(owner_client, deadline="2099-07-01T09:00", time_zone="Asia/Tokyo")

    assert Campaign.objects.get().deadline == datetime(2099, 7, 1, 0, 0, tzinfo=UTC)
    response = owner_client.get(SETTINGS)
    assertContains(response, 'value="2099-07-01T09:00"')
    assertContains(response, '<option value="Asia/Tokyo" selected>')
    campaigns.open(campaign)
    elsewhere = factories.sign_in(Client(), campaign.owner)
    assertContains(elsewhere.get(campaign.get_absolute_url()), "1 July 2099, 09:00 JST")


@pytest.mark.parametrize(
    ("deadline", "zone", "field"),
    [
        ("2020-01-01T00:00", "UTC", "deadline"),
        ("2099-03-29T02:30", "Europe/Berlin", "deadline"),
        ("9999-12-31T23:59", "America/Lima", "deadline"),
        ("2099-01-01T00:00", "../Nowhere", "time_zone"),
    ],
)
def test_an_impossible_deadline_is_refused(deadline, zone, field, campaign, owner_client):
    response = save(owner_client, deadline=deadline, time_zone=zone)

    assert list(response.context["form"].errors) == [field]
    assert Campaign.objects.get().deadline is None


def test_a_collaborator_is_added_promoted_and_removed(campaign, owner_client):
    guest = factories.sign_in(Client(), factories.user("guest"))
    share = reverse("annotation:share", args=["pilot"])

    owner_client.post(share, {"username": "guest", "role": "viewer"})
    assert guest.get(SETTINGS).status_code == 403
    owner_client.post(share, {"username": "guest", "role": "editor"})
    assert guest.get(SETTINGS).status_code == 200
    assert guest.post(share, {"username": "guest", "role": "viewer"}).status_code == 403
    owner_client.post(
        reverse("annotation:unshare", args=["pilot", campaign.collaborators.get().pk])
    )
    assert guest.get(SETTINGS).status_code == 404


@pytest.mark.parametrize(
    ("username", "role", "message"),
    [
        ("nobody", "viewer", "There is no account named"),
        ("owner", "viewer", "owns this campaign"),
        ("owner", "owner", "choose viewer or editor"),
    ],
)
def test_a_bad_collaborator_is_refused(username, role, message, campaign, owner_client):
    share = reverse("annotation:share", args=["pilot"])
    owner_client.post(share, {"username": username, "role": role})

    assertContains(owner_client.get(SETTINGS), message)
    assert not campaign.collaborators.exists()


def test_deleting_needs_the_campaigns_name(campaign, owner_client):
    delete = reverse("annotation:delete", args=["pilot"])

    assert owner_client.post(delete, {"confirmation": "pilo"}).status_code == 400
    assert Campaign.objects.exists()
    owner_client.post(delete, {"confirmation": "pilot"})
    assert not Campaign.objects.exists()


def test_erasing_needs_the_workers_pseudonym(campaign, owner_client):
    factories.import_votes(campaign, [("t0", "ann", "Factual")])
    worker = campaign.workers.get()
    erase = reverse("annotation:erase-worker", args=["pilot", worker.pk])

    assertContains(owner_client.get(erase), f"Type {worker.pseudonym} to confirm")
    assert owner_client.post(erase).status_code == 400
    assert campaign.workers.exists()
    owner_client.post(erase, {"confirmation": worker.pseudonym})
    assert not campaign.workers.exists()
