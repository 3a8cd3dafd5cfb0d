import os
import subprocess

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from annotation.errors import Conflict, NotFound
from annotation.models import Campaign, Item, SketchVersion, Vote
from annotation.queries.reviewing import results
from annotation.services import importing, leftovers
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns, deletion, removal, sharing
from tests.support import factories, kills

pytestmark = pytest.mark.django_db

VOTES = [("t0", "ann", "Factual"), ("t0", "bob", "Opinion"), ("t1", "ann", None)]


def tallies(rows):
    return list(rows.order_by("pk").values_list("vote_count", "abstentions"))


def row_counts():
    models = apps.get_app_config("labelhub").get_models()
    # Joins are counted by a hash, for a few minutes, and belong to no campaign.
    return {m.__name__: m._base_manager.count() for m in models if m.__name__ != "JoinCount"}


def test_erasing_takes_the_votes_out_of_counts_and_results():
    campaign = factories.closed(VOTES)
    old_runs = list(campaign.runs.values_list("pk", flat=True))
    ann = campaign.workers.get(outside_id="ann")

    removal.erase_worker(ann)

    assert tallies(campaign.items) == [(1, 0), (0, 0)]
    assert not campaign.runs.filter(pk__in=old_runs).exists()
    factories.finish_jobs()
    assert results.item_results(results.labels_run(campaign.question_named(), "majority"))[
        "label"
    ].tolist() == [0]
    with pytest.raises(NotFound):
        removal.erase_worker(ann)


def test_erasing_someone_at_work_frees_their_item_and_ends_their_token():
    campaign = factories.opened(1, votes_per_item=1)
    voter = factories.Voter(campaign)

    removal.erase_worker(campaign.workers.get())

    assert voter.answer().status_code == 403
    assert factories.Voter(campaign).step["state"] == "item"


def test_erasing_an_artist_takes_their_sketch_and_the_votes_on_it():
    campaign = factories.opened(1)
    factories.import_votes(campaign, [("t0", "bob", "Opinion"), ("t1", "ann", "Factual")])
    ann = campaign.workers.get(outside_id="ann")
    campaign.items.filter(task="t0").update(author=ann, strokes=[])
    campaign.items.get(task="t0").versions.create(version=1, strokes=[])

    removal.erase_worker(ann)

    campaign.refresh_from_db()
    assert (campaign.item_count, tallies(campaign.workers)) == (1, [(0, 0)])
    assert not SketchVersion.objects.exists()
    assert not Vote.objects.exists()


def test_erasing_waits_for_an_import_that_could_bring_the_worker_back():
    campaign = factories.closed(VOTES)
    importing.start(importing.upload(campaign, "workers", ContentFile(b"worker\nann\n", "a.csv")))

    with pytest.raises(Conflict, match="import is under way"):
        removal.erase_worker(campaign.workers.get(outside_id="ann"))


@pytest.mark.django_db(transaction=True)
def test_nothing_of_an_erased_worker_is_left_in_any_file(owner, settings, tmp_path):
    campaign = factories.opened()
    factories.Voter(campaign, "zq-id").answer_all()
    factories.import_votes(campaign, VOTES)
    (path := tmp_path / "zq-id.csv").write_text("worker,town\nzq-id,zq-town\n")
    importing.import_now(campaign, "workers", path)
    importing.upload(campaign, "workers", ContentFile(path.read_bytes(), "draft.csv"))
    campaign.invitations.create(name="zq-id")
    worker, ann = (campaign.workers.get(outside_id=name) for name in ("zq-id", "ann"))
    worker.survey = {"why": "zq-answer " * 999}
    worker.submissions.create(
        platform="prolific", outside_id="zq-session", started_at=timezone.now(), is_current=False
    )
    worker.save()
    curation.exclude(campaign, [worker.pk], "zq-reason", owner)
    [other] = curation.exclude(campaign, [ann.pk], f"Like ZQ-ID, {worker.pseudonym}", owner)
    campaigns.close(campaign)
    factories.finish_jobs()
    traces = [b"zq-id", b"zq-town", b"zq-answer", b"zq-session", b"zq-reason"]
    traces.append(worker.pseudonym.encode())

    def found():
        files = [path for path in settings.LABELHUB["FILES_DIR"].rglob("*") if path.is_file()]
        files += settings.DATA_DIR.glob("test.sqlite3*")
        # Closing a file here would drop this process's SQLite locks on it.
        stored = subprocess.check_output(["cat", os.devnull, *files])
        for model in apps.get_app_config("labelhub").get_models():
            stored += str(list(model._base_manager.values())).encode()
        return [trace for trace in traces if trace in stored.lower()]

    assert found() == traces
    removal.erase_worker(worker)

    assert found() == []
    other.refresh_from_db()
    assert other.reason == "Like [erased], [erased]"


def test_deleting_a_campaign_leaves_the_others_as_they_were_wherever_it_is_killed(owner, settings):
    factories.closed(VOTES)
    leftovers.clear()
    before = row_counts()
    campaign = factories.closed(VOTES, items=3)
    campaigns.open(campaign)
    voter = factories.Voter(campaign)
    campaign.invitations.create(name="cyd")
    campaign.items.get(task="t2").versions.create(version=1, strokes=[])
    campaign.items.filter(task="t2").update(author=campaign.workers.first())
    curation.exclude(campaign, [campaign.workers.first().pk], "Why", owner)
    sharing.add_collaborator(campaign, "owner", "viewer")
    importing.start(importing.upload(campaign, "workers", ContentFile(b"worker\nann\n", "a.csv")))

    factories.import_rows(campaign, "gold", [{"task": "t0", "label": "Factual"}])
    readers = [
        *(f"/campaigns/{campaign.slug}/{page}" for page in ("", "export/download/?what=votes")),
        f"/admin/labelhub/campaign/?q={campaign.slug}",
    ]
    root = factories.sign_in(Client(), factories.user("root", is_staff=True, is_superuser=True))

    def delete():
        removal.delete_campaign(Campaign.objects.get(pk=campaign.pk))

    for stage in kills.at_every_stage(delete):
        if stage == 0:
            assert campaign.votes.count() == len(VOTES)
            continue
        assert [root.get(address).status_code for address in readers[:2]] == [404, 404]
        assert root.get(readers[2]).context["cl"].result_count == 0
        assert root.get("/admin/labelhub/vote/").context["cl"].result_count == len(VOTES)
        assert voter.answer().status_code == 404
        deletion.purge()
        leftovers.clear()
        connection.check_constraints()
        assert row_counts() == before
        assert not list(settings.LABELHUB["FILES_DIR"].rglob("*.csv"))


def test_a_deleted_campaigns_short_name_is_free_before_its_rows_are_gone():
    deletion.hide(factories.draft(slug="pilot"))
    assert factories.draft(items=1, slug="pilot").item_count == 1


def test_an_erasure_is_whole_and_its_files_go_wherever_it_is_killed(settings):
    campaign = factories.closed(VOTES)
    importing.upload(campaign, "workers", ContentFile(b"worker\nann\n", "draft.csv"))

    def erase():
        removal.erase_worker(campaign.workers.get(outside_id="ann"))

    seen = []
    for _ in kills.at_every_stage(erase):
        leftovers.clear()
        files = list(settings.LABELHUB["FILES_DIR"].rglob("draft.csv"))
        seen.append((campaign.votes.count(), campaign.imports.count(), len(files)))
    assert seen == [(3, 2, 1), (1, 1, 0)]


def test_deleting_the_last_unfinished_item_closes_the_campaign():
    campaign = factories.opened(2, votes_per_item=1)
    voter = factories.Voter(campaign)
    voter.answer()

    removal.delete_item(Item.objects.get(vote_count=0))

    campaign.refresh_from_db()
    assert (campaign.state, campaign.item_count) == ("closed", 1)
    assert voter.next()["state"] == "done"
