"""The preview, which the page plays by itself."""

import itertools
import random

from playwright.sync_api import expect

from annotation.models import Worker
from tests.support import factories
from tests.support.workers import click, heading

CHECKS = [{"id": name, "text": f"Check {name}", "label": "Factual"} for name in "ab"]
SURVEY = [{"id": "s", "text": "Why?", "kind": "text", "options": [], "required": False}]
FRESH_PLAYER = (
    "async (n) => { window.play = (await import(`/static/annotation/work/preview.js?${n}`)).play }"
)


def outline(step):
    text = step.get("item", {}).get("text", "").rstrip("0123456789")
    return step["state"], text, step.get("outcome"), step.get("progress")


def test_any_moves_lead_where_they_lead_a_real_worker(owner_page, owner, live_server):
    page, dice, outcomes = owner_page, random.Random(0), set()
    study = {"attention_checks": CHECKS, "survey": SURVEY, "votes_per_item": 99, "owner": owner}
    for failures, is_survey_first in itertools.product([1, 2], [False, True]):
        campaign = factories.opened(
            4, failures_to_exit=failures, survey_comes_first=is_survey_first, **study
        )
        page.goto(f"{live_server.url}/campaigns/{campaign.slug}/preview/")
        for walk in range(5):
            page.evaluate(FRESH_PLAYER, walk)
            voter, moves, answered = factories.Voter(campaign), [], None
            while (step := voter.step)["state"] != "done":
                action = dice.choice(["answer"] * 4 + ["stop"] + ["undo"] * step["can_undo"])
                if step["state"] == "survey":
                    action, body = "survey", {"answers": {}}
                elif action == "answer":
                    answered = step["assignment"]
                    body = {"assignment": answered, "label": dice.choice(["Opinion", "Factual"])}
                else:
                    body = {"assignment": answered} if action == "undo" else {}
                assert voter.post(action, **body).status_code == 200
                moves.append(action)
                played = page.evaluate("(move) => play(...move)", [action, body])["next"]
                assert outline(played) == outline(voter.step), moves
            outcomes.add(step["outcome"])
    assert outcomes == {"done", "nothing-left", "failed-checks"}


def test_a_platforms_test_link_leads_to_the_preview_and_back(visit, owner_page, owner, live_server):
    back = "https://pool.example/credit?experiment_id=1&credit_token=t"
    campaign = factories.opened(1, owner=owner, platform="sona", platform_options={"url": back})
    link = f"{live_server.url}/w/{campaign.key}/?survey_code="
    stranger = visit(link)
    stranger.get_by_role("link", name="Sign in to preview").click()
    stranger.get_by_label("Username").fill(owner.username)
    stranger.get_by_label("Password").fill(factories.PASSWORD)
    click(stranger, "Sign in")
    expect(stranger.get_by_text("Nothing is stored")).to_be_visible()

    owner_page.goto(link + "4711")
    click(owner_page, "Factual")
    heading(owner_page, "Thank you")
    onward = owner_page.get_by_role("link", name="Return to SONA")
    expect(onward).to_have_attribute("href", f"{back}&survey_code=4711")
    assert not Worker.objects.exists()
