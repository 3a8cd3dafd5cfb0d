"""An owner sets a vote budget, and follows it on the overview."""

import random

from playwright.sync_api import expect

from annotation.models import Campaign
from annotation.services.background import performing
from annotation.services.collecting import refitting
from annotation.services.setup import campaigns
from tests.support import factories
from tests.support.pages import check

LABELS = ["Opinion", "Factual"]


def simulate_workers(campaign):
    chance = random.Random(0)
    while Campaign.objects.get(pk=campaign.pk).state == "open":
        voter = factories.Voter(campaign)
        while voter.step["state"] == "item":
            number = int(voter.step["item"]["text"].split()[-1])
            voter.answer(LABELS[(number + (chance.random() < 0.1)) % 2])
        performing.perform(refitting.request(campaign))


def test_a_budget_is_offered_first_but_not_for_taste_and_its_savings_are_shown(
    owner_page, live_server
):
    page = owner_page
    budget, fixed = page.get_by_label("Vote budget"), page.get_by_label("Votes per item")

    def create(title):
        page.get_by_label("Title").fill(title)
        with page.expect_navigation():
            page.get_by_role("button", name="Create campaign").click()
        return Campaign.objects.get(title=title)

    page.goto(f"{live_server.url}/new/")
    assert budget.bounding_box()["y"] < fixed.bounding_box()["y"]
    budget.fill("200")
    expect(fixed).to_be_hidden()
    page.get_by_label("How good is this?").check()
    expect(budget).to_be_hidden()
    expect(fixed).to_be_visible()
    assert create("Taste").vote_budget is None
    page.goto(f"{live_server.url}/campaigns/taste/settings/")
    expect(budget).to_have_count(0)

    page.goto(f"{live_server.url}/new/")
    page.get_by_label("My own question").check()
    page.get_by_label("Question", exact=True).fill("Which?")
    page.get_by_label("Labels, one on each line").fill("\n".join(LABELS))
    page.get_by_label("The question has a right answer").uncheck()
    expect(budget).to_be_hidden()
    page.get_by_label("The question has a right answer").check()
    budget.fill("20")
    page.get_by_text("Limits for each item").click()
    page.get_by_label("Confidence at which to stop").fill("0.85")
    check(page)
    campaign = create("Facts")
    factories.import_rows(campaign, "items", [{"task": n, "text": f"Text {n}"} for n in range(30)])
    page.goto(f"{live_server.url}/campaigns/facts/")
    expect(page.get_by_text("Raise it to at least 30")).to_be_visible()

    page.goto(f"{live_server.url}/campaigns/facts/settings/")
    budget.fill("200")
    page.get_by_label("Items per worker").fill("15")
    with page.expect_navigation():
        page.get_by_role("button", name="Save settings").click()
    check(page)
    campaigns.open(campaign)
    assert (campaign.vote_budget, campaign.stop_confidence, campaign.uses_text) == (200, 0.85, None)

    simulate_workers(campaign)
    page.goto(f"{live_server.url}/campaigns/facts/")
    saved = 200 - campaign.votes.count()
    expect(page.get_by_text(f"{saved} of the 200 votes were saved")).to_be_visible()
    assert page.locator(".chart circle").count() > 2
    check(page)
