"""A small study that went through the worker API, and ways to read a report."""

from datetime import timedelta

from django.db.models import F
from markdown_it import MarkdownIt

from annotation import exports
from annotation.models import Submission
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns
from tests.support import factories

CHECK = {"id": "c", "text": "Choose Opinion.", "label": "Opinion"}
SURVEY = {"id": "hand", "text": "Which hand?", "kind": "choice", "required": True}
SURVEY |= {"options": ["Left", "Right", "Neither"]}
CODE = "SECRETCODE7"


def report(campaign, format="md", **options):
    return b"".join(exports.export(campaign, "report", format, **options).blocks).decode()


def paragraph(campaign, **options):
    """Return the paragraph for a paper, as a reader sees it."""
    source = report(campaign, **options).split("## For your paper\n\n")[1].split("\n")[0]
    return "".join(token.content for token in MarkdownIt().parseInline(source)[0].children)


def take_part(campaign, name, *, hand="Left", passes=True, slips=()):
    voter = factories.Voter(campaign, name)
    voter.post("consent", agrees=True)
    while voter.step["state"] == "item":
        text = voter.step["item"]["text"]
        is_opinion = passes if text == CHECK["text"] else (text[-1] in "01") != (text in slips)
        voter.answer("Opinion" if is_opinion else "Factual")
    if voter.step["state"] == "survey":
        voter.post("survey", answers={"hand": hand})


def collected(owner):
    """Of 15 arrivals, 11 are analysed. Each who finished took 6 minutes."""
    campaign = factories.opened(
        4,
        slug="collected",
        owner=owner,
        votes_per_item=50,
        consent="We keep your answers for a year.",
        instructions=f"At the end, enter {CODE}.",
        platform_options={"code": CODE},
        attention_checks=[CHECK],
        failures_to_exit=1,
        survey=[SURVEY],
        reward="1.10",
        reward_per_answer="0.025",
        currency="GBP",
    )
    for number, hand in enumerate(["Left"] * 5 + ["Right"] * 5 + ["Neither", "Left"]):
        take_part(campaign, f"person-{number}", hand=hand, slips=[f"Text {number}"])
        if number == 2:
            campaigns.update(campaign, question="Which is it?", instructions=f"Enter {CODE}.")
    take_part(campaign, "careless", passes=False)
    factories.Voter(campaign, "unwilling").post("consent", agrees=False)
    factories.Voter(campaign, "undecided")
    last = campaign.workers.get(outside_id="person-11")
    curation.exclude(campaign, [last.pk], "Same address as person-3", owner)
    finished = Submission.objects.filter(worker__campaign=campaign, finished_at__isnull=False)
    finished.update(finished_at=F("started_at") + timedelta(minutes=6))
    campaigns.close(campaign)
    factories.finish_jobs()
    return campaign
