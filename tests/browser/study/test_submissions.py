"""One person in one browser, through two studies, and what the owner then sees."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from annotation.services.setup import campaigns
from tests.support import factories, prolific
from tests.support.workers import assert_accessible, click, heading, item_at


def test_a_second_study_is_new_work_and_leaving_it_in_a_pause_is_not_finishing(
    visit, owner_page, owner, live_server
):
    campaign = factories.opened(
        5, items_per_worker=2, platform="prolific", platform_options=prolific.CODES, owner=owner
    )
    second = prolific.PARAMS | {"STUDY_ID": "e" * 24, "SESSION_ID": "f" * 24}
    links = [f"{campaign.worker_link}?{urlencode(params)}" for params in (prolific.PARAMS, second)]
    page = visit(links[0])
    for position in ("1 of 2", "2 of 2"):
        item_at(page, position)
        page.keyboard.press("1")
    expect(page.locator("#code code")).to_have_text("DONE1")

    page.goto(links[1])
    item_at(page, "1 of 2")
    campaigns.pause(campaign)
    page.keyboard.press("1")
    expect(page.locator("#wait")).to_be_visible()
    click(page, "Finish now")
    expect(page.get_by_text("you are not given the completion code")).to_be_visible()
    click(page, "Yes, finish")
    heading(page, "You have left the study")
    page.reload()
    heading(page, "You have left the study")
    expect(page.locator("#code")).to_be_hidden()
    page.goto(links[0])
    expect(page.locator("#code code")).to_have_text("DONE1")

    owner_page.goto(links[0])
    item_at(owner_page, "1 of 2")
    owner_page.keyboard.press("1")
    item_at(owner_page, "2 of 2")
    assert campaign.votes.count() == 3
    owner_page.goto(f"{live_server.url}/campaigns/{campaign.slug}/pay/")
    expect(owner_page.locator("tbody tr")).to_contain_text(["Finished", "Left early"])
    expect(owner_page.get_by_label("Approval list")).to_have_value(prolific.PARTICIPANT)
    assert_accessible(owner_page)
