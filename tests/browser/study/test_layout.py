"""What owners write, on a small phone."""

from playwright.sync_api import expect

from annotation.services.setup import campaigns
from tests.support import factories
from tests.support.workers import PHONE, assert_accessible, click, item_at

TABLE = "| Label | Means | Share |\n|---|:-:|--:|\n| Yes | " + "Unbreakable" * 6 + " | 10% |"


def test_a_table_is_a_table_and_long_labels_leave_the_item_whole(visit):
    labels = [f"{word}: it says something that a reader could check later" for word in "ABCD"]
    campaign = factories.draft(0, labels=labels, instructions=TABLE)
    factories.import_rows(campaign, "items", [{"task": "a", "text": "A statement goes on. " * 11}])
    campaigns.open(campaign)
    page = visit(campaign.worker_link, **PHONE | {"viewport": {"width": 360, "height": 600}})
    expect(page.get_by_role("cell", name="10%")).to_have_css("text-align", "right")
    assert_accessible(page)
    click(page, "Start")
    item_at(page, "1 of 1")
    assert page.locator("#item").evaluate("item => item.scrollHeight <= item.clientHeight")
    expect(page.locator("#item p")).to_be_in_viewport(ratio=1)
