"""Quotas through the REST API and the command line, and in the card."""

import json
import zipfile

import pytest

from annotation.models import Campaign
from annotation.services.setup import campaigns
from tests.annotation.api.rest.test_budget import command
from tests.support.factories import finish_jobs, opened, sign_in, user
from tests.support.quotas import by_link, member

pytestmark = pytest.mark.django_db


def test_the_api_sets_quotas_and_keeps_the_links_from_viewers(owner, owner_client, client):
    campaign = opened(2, owner=owner)
    url = f"/api/v1/campaigns/{campaign.slug}/"

    def patch(quotas):
        return owner_client.patch(url, {"quotas": quotas}, "application/json")

    stored = patch(by_link(A=2, B=1)).json()
    assert (stored["votes_per_item"], list(stored["group_links"])) == (3, ["A", "B"])
    assert patch(stored["quotas"]).json()["group_links"] == stored["group_links"]
    assert patch({"by": "entry_link"}).status_code == 400
    campaign.refresh_from_db()
    member(campaign, "B").answer_all()
    groups = owner_client.get(f"{url}progress/").json()["quotas"]["groups"]
    assert [(one["votes_needed"], one["workers_needed"]) for one in groups] == [(4, 2), (0, 0)]
    assert "4 votes from <bdi>A</bdi>" in owner_client.get(campaign.get_absolute_url()).text

    viewer = campaign.collaborators.create(user=user("viewer"), role="viewer").user
    sign_in(client, viewer)
    for address in (url, f"{url}progress/", campaign.get_absolute_url()):
        assert stored["quotas"]["groups"][0]["id"] not in client.get(address).text
    sign_in(owner_client, owner)
    assert patch({}).json()["quotas"] == {}


def test_the_command_sets_quotas_and_the_card_says_whether_they_were_met(tmp_path):
    options = ["Very left", "Left", "Right"]
    survey = [
        {"id": "side", "text": "Side?", "kind": "choice", "options": options, "required": True}
    ]
    slug = opened(2, survey=survey).slug
    groups = ["--group", "L=1:Very left, Left", "--group", "Right=1"]
    assert "moves the survey" in command("quotas", slug, "--by", "side", *groups).stderr
    assert (
        json.loads(command("quotas", slug, "--json").stdout)["groups"][0]["values"] == options[:2]
    )
    assert command("quotas", slug, "--by", "side", "--group", "L").exit_code == 2

    shown = command("quotas", slug, "--by", "entry_link", "--group", "A=1", "--group", "B=1")
    assert shown.stdout.count("?via=") == command("open", slug).stdout.count("?via=") == 2
    campaign = Campaign.objects.get(slug=slug)
    voter = member(campaign, "A")
    voter.post("survey", answers={"side": "Left"})
    voter.answer_all()
    assert "1 for each item, met on 0, 2 needed" in command("status", slug).stdout
    campaigns.close(campaign)
    finish_jobs()
    command("export", slug, "--what", "bundle", "-o", tmp_path / "all.zip")
    card = zipfile.ZipFile(tmp_path / "all.zip").read("README.md").decode().replace("\\", "")
    assert "not met on every item. Met: A on 2 of 2 items; B on 0 of 2 items." in card
