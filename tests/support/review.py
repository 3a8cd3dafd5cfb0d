"""Campaigns with results, and a way to read their pages."""

import html
import io
import re

import pandas as pd
from django.urls import reverse
from django.utils.html import strip_tags

from aggregation.simulation import simulate
from annotation import exports
from annotation.queries.reviewing import results
from annotation.services.setup import campaigns
from tests.support import factories

LABELS = {"O": "Opinion", "F": "Factual", "?": "I don't know"}

# Under DLA, Ann's Factual weighs 1/6, Bob's 1/5 and each of Cat's votes 1/2. So Cat outweighs the
# majority on t0 and settles the tie on t5. Item t6 stays tied, and t7 has no votes.
BALLOTS = {"ann": "FFFFOF", "bob": "FFFFO?", "cat": "OFFFOO", "dan": "......F", "eve": "......O"}


def votes_of(ballots, labels=LABELS):
    """Each worker's string has a letter for each of t0, t1, ..., or a dot for no answer."""
    return [
        (f"t{number}", worker, labels[letter])
        for worker, letters in ballots.items()
        for number, letter in enumerate(letters)
        if letter != "."
    ]


def worked_example(**fields):
    """A closed question of taste, small enough to check by hand."""
    fields = {"slug": "pilot", "has_right_answer": False, "votes_per_item": 3} | fields
    return factories.closed(votes_of(BALLOTS), items=8, **fields)


def simulated(owner, slug="crowd", **options):
    """Return a closed campaign with a right answer, and the simulated crowd behind it."""
    crowd = simulate(**{"items": 40, "workers": 6, "sides": False} | options)
    campaign = factories.draft(0, slug=slug, owner=owner, is_simulated=True)
    texts = "Statement " + crowd.truth.index + " reads as " + crowd.truth.str[::-1]
    factories.import_rows(campaign, "items", texts.rename("text").rename_axis("task").reset_index())
    factories.import_votes(campaign, crowd.votes)
    campaigns.close(campaign)
    factories.finish_jobs()
    return campaign, crowd


def url(campaign, name, *rows):
    return reverse(f"annotation:{name}", args=[campaign.slug, *(row.pk for row in rows)])


def asked(campaign, name=None):
    """Return a question as it is stored now, by default the first."""
    return campaign.questions.get(name=name) if name else campaign.questions.first()


def item(campaign, task):
    return campaign.items.get(task=task)


def worker(campaign, name):
    return campaign.workers.get(outside_id=name)


def labels_of(run):
    """Return a run's label codes by task."""
    tasks = dict(run.campaign.items.values_list("pk", "task"))
    return results.item_results(run)["label"].rename(tasks).to_dict()


def text_of(response):
    """What a reader sees of a page that loaded, with single spaces."""
    assert response.status_code == 200
    spaced = re.sub(r"<(?=/?(?:t[dh]|d[dt]|small)\b)", " <", response.text)
    return " ".join(html.unescape(strip_tags(spaced)).split())


def tasks_on(response):
    return [row["item"].task for row in response.context["rows"]]


def exported(campaign, what="labels", **options):
    content = b"".join(exports.export(campaign, what, "parquet", **options).blocks)
    return pd.read_parquet(io.BytesIO(content))


def press_refresh(client, campaign, address):
    """Send a page's own refresh form and do the runs. Return the address that it leads to."""
    [form] = re.findall(
        rf'action="{url(campaign, "refresh")}">(.*?)</form>', client.get(address).text
    )
    sent = {name: re.findall(rf'name="{name}" value="(.*?)"', form) for name in ("run", "next")}
    response = client.post(url(campaign, "refresh"), sent)
    factories.finish_jobs()
    return response.url
