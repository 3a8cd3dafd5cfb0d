"""A token fits one person for good, and joining has its limit."""

from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from annotation import models
from annotation.queries.sql import execute
from annotation.services.background import housekeeping
from annotation.services.recruiting import invitations
from annotation.services.setup import campaigns
from tests.support import prolific
from tests.support.factories import Voter, import_votes, opened

pytestmark = pytest.mark.django_db


def statuses(voter):
    """What each kind of call gets for this token."""
    paths = ["next/", "sketch/", f"image/{voter.step.get('assignment', 1)}/"]
    reads = [voter.client.get(voter.base + path, headers=voter.headers) for path in paths]
    return {reply.status_code for reply in [*reads, voter.post("stop")]}


@pytest.mark.parametrize("successor", ["joins", "is imported", "joins elsewhere"])
def test_a_token_from_after_a_backup_fits_nobody_once_it_is_restored(successor):
    campaign, elsewhere = opened(), opened()
    earlier = Voter(campaign, "earlier")
    with transaction.atomic():
        lost = Voter(campaign, "lost")
        row = campaign.workers.get(outside_id="lost").pk
        transaction.set_rollback(True)
    if connection.vendor == "postgresql":
        execute("SELECT setval(pg_get_serial_sequence('labelhub_worker', 'id'), %s)", row - 1)

    if successor == "is imported":
        import_votes(campaign, [("t0", "next", "Factual")])
    else:
        Voter(campaign if successor == "joins" else elsewhere, "next")

    assert models.Worker.objects.get(pk=row).outside_id == "next"
    assert statuses(lost) == {403}
    assert earlier.answer().status_code == 200


@pytest.mark.parametrize("platform", ["link", "prolific"])
def test_a_personal_link_is_personal_whatever_the_platform(platform):
    options = prolific.CODES if platform == "prolific" else {}
    campaign = opened(platform=platform, platform_options=options)
    [link] = invitations.invite(campaign, ["ann"])
    Voter(campaign, params={"invite": link.code}).answer()
    other_browser = Voter(campaign, params={"invite": link.code})

    assert other_browser.step["progress"]["position"] == 2
    assert [str(worker) for worker in campaign.workers.all()] == ["ann"]
    assert other_browser.answer_all()["exit"] == {}
    assert other_browser.post("join", params={"invite": "made-up"}).status_code == 403


def test_a_withdrawn_link_stays_dead_when_its_name_is_invited_again():
    campaign = opened(platform="invitation", platform_options={"code": "C1"})
    [first] = invitations.invite(campaign, ["Bob"])
    leaked = Voter(campaign, params={"invite": first.code})
    leaked.answer()

    invitations.withdraw(first)
    assert statuses(leaked) == {403}
    assert campaign.workers.get().outcome == "withdrawn"
    assert not campaign.items.filter(leases__gt=0).exists()
    [second] = invitations.invite(campaign, ["bob"])
    bob = Voter(campaign, params={"invite": second.code})

    assert statuses(leaked) == {403}
    assert bob.step["progress"] == {"position": 2, "total": 3}
    assert bob.answer_all()["exit"] == {"code": "C1"}


def test_a_link_that_is_withdrawn_during_its_join_gives_no_token(monkeypatch):
    campaign = opened(platform="invitation")
    [link] = invitations.invite(campaign, ["bob"])
    monkeypatch.setattr(
        "annotation.services.collecting.throttle.count_arrival",
        lambda *arguments: invitations.withdraw(link) or 0,
    )
    assert join(campaign.key, params={"invite": link.code}) == 403


def test_claiming_a_name_by_open_link_gives_no_hold_on_whoever_is_invited_under_it():
    campaign = opened()
    impostor = Voter(campaign, "ann")
    [link] = invitations.invite(campaign, ["ann"])
    ann = Voter(campaign, params={"invite": link.code})

    assert statuses(impostor) == {403}
    assert impostor.post("join", worker="ann").status_code == 403
    assert ann.answer().status_code == 200


def test_work_goes_on_when_the_owner_switches_to_the_platform_that_it_came_from():
    campaign = opened()
    Voter(campaign, params=prolific.PARAMS).answer()
    campaigns.update(campaign, platform="prolific", platform_options=prolific.CODES)

    voter = Voter(campaign, params=prolific.PARAMS)

    assert voter.step["progress"]["position"] == 2
    assert campaign.workers.get().platform_data["study"] == prolific.STUDY


def join(key, address="192.0.2.1", **body):
    reply = Client().post(
        f"/api/v1/work/{key}/join/", body, "application/json", REMOTE_ADDR=address
    )
    return reply.status_code


@pytest.fixture
def limit_of_two(settings):
    settings.LABELHUB = settings.LABELHUB | {"JOIN_LIMIT": 2}


def test_the_join_limit_holds_whatever_a_process_remembers(limit_of_two):
    campaign = opened()
    assert [join(campaign.key), join(campaign.key, worker="{placeholder}")] == [200, 403]
    assert {join(f"unknown{number}") for number in range(3)} == {404}
    cache.clear()

    assert [join(campaign.key), join(campaign.key, worker="{placeholder}")] == [429, 429]
    assert [join(campaign.key, "192.0.2.2"), join(opened().key)] == [200, 200]
    campaign.refresh_from_db()
    assert campaign.join_count == campaign.workers.count() == 2


@pytest.mark.parametrize(
    ("same", "other"),
    [
        (["192.0.2.1", "::ffff:192.0.2.1", "::ffff:c000:201"], "::ffff:192.0.2.2"),
        (["2001:db8::1", "2001:db8::2", "2001:db8::3"], "2001:db8:0:1::1"),
    ],
)
def test_the_join_limit_counts_one_subscriber_as_one(limit_of_two, same, other):
    key = opened().key
    assert [join(key, address) for address in [*same, other]] == [200, 200, 429, 200]


def test_a_join_count_ends_after_its_time_and_is_then_deleted(limit_of_two):
    key, counts = opened().key, models.JoinCount.objects
    for _ in range(2):
        assert [join(key) for _ in range(3)] == [200, 200, 429]
        counts.update(ends_at=timezone.now() - timedelta(seconds=1))
    housekeeping.sweep("test")
    assert not counts.exists()


def test_a_join_takes_few_queries(django_assert_num_queries, monkeypatch):
    monkeypatch.setattr("annotation.services.collecting.leases.new_shuffle_key", lambda: 0)
    campaign = opened(platform="prolific", platform_options=prolific.CODES)
    Voter(campaign, "e" * 24)
    # The test's savepoints, which stand for BEGIN and COMMIT, are among them.
    with django_assert_num_queries(11 if connection.vendor == "sqlite" else 8):
        Voter(campaign, params=prolific.PARAMS)
