from collections import Counter

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.models import Item
from annotation.queries.reviewing import flow as stages
from annotation.queries.reviewing import votes
from annotation.queries.reviewing.flow import flow
from annotation.services.collecting import studio
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns, removal
from tests.support import factories
from tests.support.reported import CHECK, paragraph, take_part

pytestmark = pytest.mark.django_db

WAYS = ("finishes", "fails", "declines", "idles", "abstains", "leaves", "imported", "both")
FATES = ("stays", "stays", "excluded", "pardoned", "erased")


def arrive(campaign, name, way):
    if way in ("imported", "both"):
        factories.import_votes(campaign, [("t0", name, "Opinion")])
    if way in ("finishes", "fails", "both"):
        take_part(campaign, name, passes=way != "fails")
    elif way != "imported":
        voter = factories.Voter(campaign, name)
        if way != "idles":
            voter.post("consent", agrees=way != "declines")
        if way in ("abstains", "leaves"):
            voter.answer(None if way == "abstains" else "Opinion")
        if way == "leaves":
            assert voter.post("stop").status_code == 200


@settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(WAYS), st.sampled_from(FATES)), min_size=3, max_size=6))
def test_everyone_is_counted_once_and_the_rest_are_those_whom_runs_read(owner, people):
    with transaction.atomic():
        steps = {"consent": "Yes?", "attention_checks": [CHECK], "failures_to_exit": 1}
        campaign = factories.opened(3, votes_per_item=50, **steps)
        for number, (way, fate) in enumerate(people):
            arrive(campaign, f"w{number}", way)
            worker = campaign.workers.get(outside_id=f"w{number}")
            if fate in ("excluded", "pardoned"):
                curation.exclude(campaign, [worker.pk], "Why", owner)
            if fate == "pardoned":
                curation.undo_exclusion(worker.exclusions.get(), owner)
            if fate == "erased":
                removal.erase_worker(worker)
        question, excluded = campaign.asked[0], votes.excluded_workers(campaign)
        found, table = flow(question), votes.vote_table(question, excluded)

        lost = Counter(found.without_answers) + Counter(found.left_out)
        assert found.arrivals == len(people) == lost.total() + found.analysed
        assert found.analysed == table["worker"].nunique()
        assert (found.votes, found.abstentions) == (
            table["label"].count(),
            table["label"].isna().sum(),
        )
        assert found.answers == campaign.votes.count()
        exclusions = (stages.EXCLUDED_EARLY, stages.BY_RULE, stages.BY_RESEARCHERS)
        assert sum(lost[reason] for reason in exclusions) == len(excluded)
        assert lost["No consent"] == sum(
            way == "declines" and fate in ("stays", "pardoned") for way, fate in people
        )
        transaction.set_rollback(True)


def test_answers_on_hidden_sketches_are_a_loss_of_their_own():
    campaign = factories.draft(0, template="sketch-inspiration")
    drawn = [{"task": task, "strokes": '[{"coords": [0, 0, 9, 9]}]'} for task in "st"]
    factories.import_rows(campaign, "items", drawn)
    no = campaign.asked[0].labels[0]
    factories.import_votes(campaign, [("s", "ann", no), ("t", "ann", no), ("t", "bob", no)])
    studio.set_hidden(Item.objects.get(task="t"), True)
    campaigns.close(campaign)
    factories.finish_jobs()

    found = flow(campaign.asked[0])
    assert (found.left_out, found.votes, found.hidden_answers) == ({stages.ONLY_HIDDEN: 1}, 1, 2)
    assert "1 answered only on sketches that we hid" in paragraph(campaign)
