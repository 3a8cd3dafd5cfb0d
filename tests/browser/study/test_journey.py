"""The worker's page from entry to exit."""

import io
import zipfile
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import expect

from annotation.models import Worker
from annotation.queries.recruiting import pay
from annotation.services import importing
from annotation.services.setup import campaigns
from tests.support import factories, prolific
from tests.support.workers import PHONE, assert_accessible, click, heading, item_at, stored_labels

PRACTICE = [{"id": "p", "text": "Rain is sad.", "label": "Opinion", "feedback": "A feeling."}]


def on_prolific(**fields):
    options = prolific.CODES | fields.pop("options", {})
    return factories.opened(platform="prolific", platform_options=options, **fields)


def test_a_signed_prolific_round_trip_through_the_opinion_template(visit, settings):
    campaign = on_prolific(
        template="opinion-vs-factual",
        consent="We study **labels**. <script>alert(1)</script>",
        practice=PRACTICE,
        options={"signed": True},
    )
    with prolific.Prolific(settings) as platform:
        link = f"{campaign.worker_link}?{urlencode(platform.signed(campaign))}"
        page = visit(link)
        heading(page, "Your consent")
    expect(page.locator("#consent .prose")).to_have_text(
        "We study labels. <script>alert(1)</script>"
    )
    assert_accessible(page)
    click(page, "I agree")
    heading(page, "Instructions")
    assert_accessible(page)
    click(page, "Start")

    assert item_at(page, "Practice 1 of 1") == "Rain is sad."
    click(page, "Factual")
    expect(page.locator("#feedback p")).to_have_text("The expected answer is “Opinion”. A feeling.")
    assert_accessible(page)
    page.keyboard.press("Enter")

    first = item_at(page, "1 of 4")
    page.keyboard.press("i")
    expect(page.get_by_role("dialog")).to_contain_text("Judge the kind of statement")
    page.keyboard.press("1")
    assert_accessible(page)
    page.keyboard.press("Escape")
    page.keyboard.press("2")
    assert "attention check" in item_at(page, "2 of 4")
    page.keyboard.press("1")

    # By now the signature would have expired.
    second = item_at(page, "3 of 4")
    page.goto(f"{campaign.worker_link}?{urlencode(prolific.PARAMS)}")
    assert item_at(page, "3 of 4") == second
    assert_accessible(page)
    click(page, "I don't know")
    third = item_at(page, "4 of 4")
    click(page, "Opinion")

    page.get_by_label("Very conservative").check()
    assert_accessible(page)
    click(page, "Continue")
    page.wait_for_url("https://app.prolific.com/submissions/complete?cc=DONE1")
    expect(page.locator("p")).to_have_text("no referrer")

    page.goto(link)
    expect(page.locator("#code code")).to_have_text("DONE1")
    assert_accessible(page)
    assert stored_labels(campaign) == [(first, "Factual"), (second, None), (third, "Opinion")]
    worker = campaign.workers.get()
    assert (worker.leaning, worker.attention_results) == (1, [True])
    assert pay.prolific_lists(campaign) == [
        pay.ProlificLists(prolific.STUDY, [prolific.PARTICIPANT], [])
    ]


def test_a_phone_in_the_dark_shows_right_to_left_and_long_text(visit):
    campaign = factories.draft(0, finish_message="שלום **רב**", votes_per_item=1)
    texts = ["الشمس تشرق من الشرق، وهذا أمر جميل.", "A long statement goes on. " * 80]
    factories.import_rows(campaign, "items", {"task": ["a", "b"], "text": texts})
    question = {"id": "why", "text": "Why?", "kind": "text", "options": [], "required": True}
    campaigns.update(campaign, survey=[question])
    campaigns.open(campaign)
    page = visit(campaign.worker_link, color_scheme="dark", **PHONE)
    directions, places = {}, []
    for position in ("1 of 2", "2 of 2"):
        text = item_at(page, position)[:5]
        directions[text] = page.locator("#item p").evaluate("p => getComputedStyle(p).direction")
        places.append(page.locator("#choices").bounding_box())
        assert_accessible(page)
        page.get_by_role("button", name="Factual").tap()
    assert directions == {"الشمس": "rtl", "A lon": "ltr"}
    assert places[0] == places[1]

    # The last vote closed the campaign, and the survey is still asked.
    page.get_by_label("Why?").fill("1 or 2, u know")
    assert_accessible(page)
    click(page, "Continue")
    heading(page, "Thank you")
    assert_accessible(page)
    assert campaign.workers.get().survey == {"why": "1 or 2, u know"}


def test_an_image_cannot_be_answered_before_it_is_seen(visit, tmp_path):
    campaign, content = factories.draft(0), io.BytesIO()
    Image.new("RGB", (1600, 1200), "teal").save(content, "PNG")
    with zipfile.ZipFile(tmp_path / "images.zip", "w") as archive:
        archive.writestr("one.png", content.getvalue())
    importing.import_now(campaign, "items", tmp_path / "images.zip")
    campaigns.open(campaign)
    page = visit()
    page.route("**/image/**", lambda route: route.abort())
    page.goto(campaign.worker_link)
    expect(page.locator("#offline")).to_be_visible()
    page.keyboard.press("1")
    page.unroute("**/image/**")
    expect(page.locator("#item img")).to_have_js_property("naturalWidth", 1600)
    assert_accessible(page)
    click(page, "Factual")
    heading(page, "Thank you")
    assert [label for _, label in stored_labels(campaign)] == ["Factual"]


def test_refusing_consent_leads_to_its_own_code(visit):
    campaign = on_prolific(consent="May we?")
    page = visit(f"{campaign.worker_link}?{urlencode(prolific.PARAMS)}")
    click(page, "I do not agree")
    heading(page, "You are not taking part")
    expect(page.get_by_role("link", name="Return to Prolific")).to_have_attribute(
        "href", "https://app.prolific.com/submissions/complete?cc=NOCONSENT"
    )


def test_a_paid_worker_with_nothing_to_do_and_no_code_is_told_the_way_out(visit):
    campaign = on_prolific(options={"nothing_left_code": ""})
    campaigns.close(campaign)
    page = visit(f"{campaign.worker_link}?{urlencode(prolific.PARAMS)}")
    heading(page, "There is nothing left to do")
    expect(page.get_by_text("Please go back to Prolific")).to_be_visible()
    assert_accessible(page)


def test_a_link_with_its_placeholder_gets_a_helpful_page(visit):
    campaign = on_prolific()
    page = visit(campaign.worker_link + "?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    expect(page.get_by_text("still holds a placeholder")).to_be_visible()
    assert_accessible(page)
    assert not Worker.objects.exists()
