"""Checks that every researcher's page must pass in a browser."""

from axe_playwright_python.sync_playwright import Axe


def check(page):
    """The page is accessible, and fits a phone."""
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url
    results = Axe().run(page)
    assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"
    page.set_viewport_size({"width": 1280, "height": 800})


def sign_in(page, site, username, password):
    page.goto(site.url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def as_sent(form):
    """What a browser would send for a form and its lists, left as they were shown."""
    parts = [form]
    for entries in form.lists.values():
        parts += [entries.management_form, *entries]
    shown = {field.html_name: field.value() for part in parts for field in part}
    return {name: value for name, value in shown.items() if value is not None}
