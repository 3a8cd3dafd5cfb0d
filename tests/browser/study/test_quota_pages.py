"""An owner sets quotas, and workers follow the groups' links."""

from playwright.sync_api import expect

from tests.support import factories
from tests.support.pages import check

OPTIONS = ["Very liberal", "Liberal", "Conservative"]
SURVEY = [{"id": "side", "text": "Side?", "kind": "stance", "options": OPTIONS, "required": True}]


def test_quotas_are_set_and_followed(owner, owner_page, visit, live_server):
    campaign, page = factories.opened(1, owner=owner, survey=SURVEY), owner_page

    def save():
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()

    page.goto(f"{live_server.url}/campaigns/{campaign.slug}/recruit/")
    page.get_by_role("link", name="set quotas").click()
    page.get_by_label("Form the groups by").select_option("side")
    for name in ("Liberal", "Conservative"):
        page.get_by_role("button", name="Add group").click()
        page.get_by_label("Name", exact=True).last.fill(name)
        page.get_by_label("Votes for each item").last.fill("1")
    save()
    expect(page.get_by_text("This moves the survey before the items")).to_be_visible()
    campaign.refresh_from_db()
    assert (campaign.quotas, campaign.survey_comes_first) == ({}, False)

    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_label("Name", exact=True).last).to_have_value("Conservative")
    page.get_by_label("Form the groups by").select_option("entry_link")
    save()
    check(page)
    link = page.get_by_label("Liberal", exact=True).input_value()

    # The plain link leads to no group, and does not spoil the right one.
    worker = visit(campaign.worker_link)
    expect(worker.get_by_role("heading", name="There is no place left for you")).to_be_visible()
    worker.goto(link)
    assert "Liberal" not in worker.content()
    worker.get_by_role("button", name="Factual").click()
    expect(worker.get_by_text("Side?")).to_be_visible()
    late = visit(link)
    expect(late.get_by_role("heading", name="There is no place left for you")).to_be_visible()

    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#quotas")).to_contain_text("Still needed: 1 vote from Conservative")
    check(page)
