"""A form that is sent twice acts once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from annotation.models import ApiToken, Campaign, SentForm
from annotation.services.setup import campaigns, sent_forms
from annotation.views import once
from tests.support import factories
from tests.support.forms import form_with

CREATE, TOKENS = reverse("annotation:create"), reverse("annotation:tokens")


@pytest.mark.django_db(transaction=True)
def test_a_double_click_creates_one_campaign(owner, owner_client, monkeypatch):
    form, create = form_with(owner_client.get(CREATE), "title"), campaigns.create
    clients, created = [factories.sign_in(Client(), owner) for _ in "ab"], threading.Event()

    def create_slowly(*args, **kwargs):
        campaign = create(*args, **kwargs)
        created.set()
        time.sleep(0.2)
        return campaign

    def click(client):
        assert client is clients[0] or created.wait(30)
        try:
            return replace(form, client=client).send(title="Pilot").url
        finally:
            connection.close()

    monkeypatch.setattr(campaigns, "create", create_slowly)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(click, clients)) == ["/campaigns/pilot/data/"] * 2
    assert Campaign.objects.count() == 1


def test_reloading_the_new_token_page_makes_no_second_token(owner_client):
    form = form_with(owner_client.get(TOKENS), "name")
    assert "lh_" in form.send(name="Notebook").text

    again = form.send(name="Notebook", follow=True).text

    assert once.REPEATED in again
    assert "lh_" not in again
    assert ApiToken.objects.count() == 1


def test_the_same_words_on_a_new_page_are_no_repeat(owner_client):
    for _ in range(2):
        form_with(owner_client.get(TOKENS), "name").send(name="Notebook")
    assert ApiToken.objects.count() == 2


def test_a_refused_form_can_be_sent_again_and_keeps_its_draft(owner, owner_client):
    campaign = factories.draft(0, owner=owner, slug="pilot")
    form = form_with(owner_client.get(reverse("annotation:data", args=["pilot"])), "action")
    assert "labelhub_saved_d1" not in form.send(action="open", draft="d1").cookies
    factories.import_rows(campaign, "items", [{"task": "t", "text": "Text"}])

    assert "labelhub_saved_d1" in form.send(action="open", draft="d1").cookies
    assert Campaign.objects.get().state == "open"


def test_deleting_twice_is_no_error_and_leaves_nothing_of_the_campaign(owner, owner_client):
    form_with(owner_client.get(CREATE), "title").send(title="Pilot")
    form = form_with(owner_client.get(reverse("annotation:delete", args=["pilot"])), "confirmation")

    assert [form.send(confirmation="pilot").url for _ in range(2)] == ["/", "/"]
    assert list(SentForm.objects.values_list("location", flat=True)) == ["/"]


def test_a_repeat_of_a_form_whose_process_was_killed_does_not_act(owner_client, monkeypatch):
    form = form_with(owner_client.get(TOKENS), "name")
    form.send(name="Notebook")
    SentForm.objects.update(location="")
    monkeypatch.setattr(sent_forms, "PATIENCE_SECONDS", 0)

    assert once.UNFINISHED in form.send(name="Notebook", follow=True).text
    assert ApiToken.objects.count() == 1
