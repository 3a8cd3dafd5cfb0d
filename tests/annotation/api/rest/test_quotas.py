"""Quotas through the REST API and the command line, and in the card."""

import json
import zipfile

import pytest

from annotation.models import Campaign
from annotation.services.setup import campaigns
from tests.annotation.api.rest.test_budget import command
from tests.support.factories import finish_jobs, opened, sign_in
from tests.support.quotas import by_link, member

pytestmark = pytest.mark.django_db


def test_the_api_sets_quotas_and_keeps_the_links_from_viewers(api, api_as, owner, client):
    campaign = opened(2, owner=owner)
    path = f"campaigns/{campaign.slug}/"
    stored = api.patch(path, {"quotas": by_link(A=2, B=1)})
    assert (stored["votes_per_item"], list(stored["group_links"])) == (3, ["A", "B"])
    assert api.patch(path, {"quotas": stored["quotas"]})["group_links"] == stored["group_links"]
    assert "by, groups" in str(api.patch(path, {"quotas": {"by": "entry_link"}}, 400))
    campaign.refresh_from_db()
    member(campaign, "B").answer_all()
    groups = api.get(f"{path}progress/")["quotas"]["groups"]
    assert [(one["votes_needed"], one["workers_needed"]) for one in groups] == [(4, 2), (0, 0)]

    viewer = api_as("viewer", campaign, "viewer")
    overview = sign_in(client, viewer.user).get(campaign.get_absolute_url()).text
    assert "4 votes from <bdi>A</bdi>" in overview
    seen = str([viewer.get(path), viewer.get(f"{path}progress/"), overview])
    assert stored["quotas"]["groups"][0]["id"] not in seen
    assert api.patch(path, {"quotas": {}})["quotas"] == {}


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
