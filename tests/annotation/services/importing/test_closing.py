"""What is said of closing before an import or its undoing is what then happens."""

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from annotation.services import importing
from annotation.services.setup import campaigns, consequences
from tests.annotation.services.importing.test_undoing import do, undo
from tests.support import factories
from tests.support.quotas import by_link

pytestmark = pytest.mark.django_db

VOTES = "task,worker,label\nt0,a,Opinion\n"
TWO_QUESTIONS = [{"name": n, "wording": "Which?", "labels": ["Opinion", "Factual"]} for n in "xy"]


def preview(campaign, text, **options):
    job = importing.upload(campaign, "votes", ContentFile(text.encode(), "v.csv"), **options)
    return importing.preview(job).summary()


def closings(campaign, *summaries):
    campaign.refresh_from_db()
    return [campaign.state == "closed", *("closes" in one["consequences"] for one in summaries)]


@pytest.mark.parametrize(
    ("text", "closes"),
    [
        (VOTES, False),
        (VOTES + "t1,a,Opinion\n", True),
        (VOTES + "t1,a,\n", False),
        (VOTES + "t1,a,\nt1,b,\n", True),
        (VOTES + "t1,a,Opinion\nbare,a,\n", True),
        ("task,worker,label,text\nt0,a,Opinion,Text 0\nt1,a,Opinion,Text 1\nnew,a,,New\n", False),
    ],
)
def test_an_import_says_whether_it_closes(text, closes):
    campaign = factories.opened(2, votes_per_item=1)
    said = preview(campaign, text)
    assert closings(campaign, said, do(campaign, "votes", text).summary) == [closes] * 3


@pytest.mark.parametrize(("worker", "closes"), [("a", False), ("b", True)])
@pytest.mark.parametrize(
    "terms", [{"votes_per_item": 2}, {"vote_budget": 2, "most_votes": 2}], ids=["even", "budget"]
)
def test_one_workers_answers_to_two_questions_fill_one_slot(worker, closes, terms):
    campaign = factories.opened(1, questions=TWO_QUESTIONS, **terms)
    do(campaign, "votes", VOTES, question="x")
    text = VOTES.replace(",a,", f",{worker},")
    said = preview(campaign, text, question="y")
    assert (
        closings(campaign, said, do(campaign, "votes", text, question="y").summary) == [closes] * 3
    )


@pytest.mark.parametrize(
    ("what", "text", "closes"),
    [
        ("items", "task,text\nnew,New\n", True),
        ("items", "task,text\nbare,Now a text\n", True),
        ("votes", "task,worker,label,text\nt0,b,Opinion,Text 0\nnew,b,,New\n", True),
        ("votes", "task,worker,label,text\nt0,c,Opinion,Text 0\nnew,b,,New\n", False),
    ],
)
def test_undoing_says_whether_it_closes(what, text, closes, owner, owner_client):
    campaign = factories.draft(1, votes_per_item=1, owner=owner)
    do(
        campaign,
        "votes",
        "task,worker,label\nbare,a,\nother,a,Factual\n" + "t0,a,Opinion\n" * closes,
    )
    job = do(campaign, what, text)
    campaigns.open(campaign)
    said = importing.preview_undo(job)
    page = owner_client.get(reverse("annotation:undo-import", args=[campaign.slug, job.pk]))
    assert (consequences.CLOSES in page.text) == closes
    assert closings(campaign, said, undo(job)) == [closes] * 3


def test_opening_a_campaign_of_bare_ids_says_that_nobody_can_work():
    campaign = factories.draft(0)
    do(campaign, "votes", VOTES)
    with consequences.watching(campaign) as found:
        campaigns.open(campaign)
        assert "only ids" in found()["idle"]


def test_with_quotas_the_preview_says_that_it_may_close():
    campaign = factories.opened(1, quotas=by_link(A=1, B=1))
    assert preview(campaign, VOTES)["consequences"] == {}
    assert list(preview(campaign, VOTES + "t0,b,Opinion\n")["consequences"]) == ["may_close"]
