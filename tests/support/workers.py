"""A worker at the worker page, in a real browser."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def heading(page, name):
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def item_at(page, position):
    """Wait for "2 of 3", say, and return the item's text."""
    expect(page.locator("#position")).to_have_text(position)
    expect(page.locator("#choices button").first).to_be_enabled()
    return page.locator("#item").inner_text()


def scribble(page, start=0.2, end=0.8):
    box = page.locator("#paper").bounding_box()
    page.mouse.move(box["x"] + box["width"] * start, box["y"] + box["height"] * start)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * end, box["y"] + box["height"] * 0.5, steps=4)
    page.mouse.up()


def drop(route):
    route.abort()


def lose_reply(route):
    route.fetch()
    route.abort()


def stored_labels(campaign):
    votes = campaign.votes.order_by("pk")
    return [(vote.item.text, vote.question.label_of(vote.label)) for vote in votes]


def assert_accessible(page):
    """Check that axe finds nothing, and that nothing sticks out sideways."""
    page.wait_for_function("() => document.getAnimations().length === 0")
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
