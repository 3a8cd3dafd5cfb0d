"""What a worker's first visit downloads from `labelhub serve`. Run with -s to see the figures."""

import re

from playwright.sync_api import expect

from tests.support.workers import click, drop

TEMPLATES = {"opinion-vs-factual": ["--items", "items.csv"], "sketch-inspiration": []}
# A studio's paper shows without these.
LATER = re.compile("/(sketch|pool)/$")


def bytes_of_each_reply(page, link):
    """Count as they cross the wire, headers included, until the first item or the paper shows."""
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.route(LATER, drop)
    page.goto(link)
    click(page, "Start")
    expect(page.locator("#item p, #paper")).to_be_visible()
    sizes = [request.sizes() for request in requests if not LATER.search(request.url)]
    return [size["responseHeadersSize"] + size["responseBodySize"] for size in sizes]


def test_the_first_load_is_four_requests_and_under_60_kilobytes(site, browser):
    (site.folder / "items.csv").write_text("task,text\nt0,Rain is sad.\n")
    site.serve()
    for template, items in TEMPLATES.items():
        site.run("campaign", "create", template, "--template", template, *items)
        link = site.run("campaign", "open", template).stdout.strip()
        with browser.new_context() as context:
            replies = bytes_of_each_reply(context.new_page(), link)
        print(f"{template}: {sum(replies):,} bytes in {len(replies)} replies")
        assert len(replies) == 4
        assert min(replies) > 0
        assert sum(replies) < 60_000
