"""A process or a service freezes, and whoever waits for it gives up or goes on."""

import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from celery import Celery
from django.db import connection

from annotation.services import locking
from annotation.services.background import broker, jobs
from annotation.services.setup import campaigns
from tests.support import factories
from tests.support.servers import call, wait_until

pytestmark = pytest.mark.slow

HOLDER = """
import django
django.setup()
from annotation.services import locking
from tests.support.factories import opened
locking.SILENCE_SECONDS = {}
stuck, free = opened(20), opened(20)
with locking.locked(stuck):
    print(stuck.key, free.key, flush=True)
    input()
"""


def test_a_suspended_command_holds_up_only_its_campaign_and_not_for_ever(distributed_site):
    site = distributed_site
    site.serve()
    environment = site.environment | {"DJANGO_SETTINGS_MODULE": "labelhub.settings"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # Longer than workers wait, as it is in earnest.
    script = HOLDER.format(locking.WORKERS_WAIT_SECONDS + 4)

    def join(key):
        return call(f"{site.url}/api/v1/work/{key}/join/", {})[0]

    with (
        subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as holder,
        psycopg.connect(site.environment["DATABASE_URL"], autocommit=True) as database,
        ThreadPoolExecutor(16) as pool,
    ):
        try:
            stuck, free = holder.stdout.readline().split()
            holder.send_signal(signal.SIGSTOP)
            joins = [pool.submit(join, stuck) for _ in range(16)]
            waiting = "SELECT COUNT(*) FROM pg_locks WHERE NOT granted"
            wait_until(lambda: database.execute(waiting).fetchone()[0] >= 8, "the joins")
            assert (join(free), call(site.url + "/healthz")[0]) == (200, 200)
            assert not any(each.done() for each in joins)
            assert sorted(each.result() for each in joins) == [200] * 8 + [503] * 8
        finally:
            holder.kill()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has the test above")
@pytest.mark.django_db(transaction=True)
def test_a_page_says_so_when_sqlite_stays_locked(owner, owner_client, monkeypatch):
    campaign = factories.opened(1, owner=owner)

    def pause():
        reply = owner_client.post(f"/campaigns/{campaign.slug}/state/", {"action": "pause"})
        return reply.status_code, "taking too long" in reply.text

    monkeypatch.setattr(locking, "WAIT_SECONDS", 0.01)
    with locking._sqlite_writer:
        assert pause() == (503, True)
    connection.cursor().execute("PRAGMA busy_timeout = 10")
    try:
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
            other.execute("BEGIN IMMEDIATE")
            assert pause() == (503, True)
    finally:
        connection.close()
    assert pause() == (302, False)


def test_a_frozen_broker_is_waited_for_once(db, redis, monkeypatch):
    # As a host's may be, with no time limits of its own.
    app, tries = Celery(broker=redis.url, set_as_current=False), []
    monkeypatch.setattr(broker, "celery_app", lambda: tries.append(1) or app)
    monkeypatch.setattr(broker, "WAIT_SECONDS", 1.1)
    monkeypatch.setattr(broker, "_rests_until", 0)
    campaign = factories.opened(1)
    factories.import_votes(campaign, [("t0", "ann", "Factual")])
    runs = campaigns.close(campaign)
    redis.process.send_signal(signal.SIGSTOP)
    jobs.resend()
    assert len(runs) > len(tries) == 1
    assert {run.error for run in campaign.runs.all()} == {"The job queue cannot be reached."}

    redis.process.send_signal(signal.SIGCONT)
    monkeypatch.setattr(broker, "WAIT_SECONDS", 60)
    monkeypatch.setattr(broker, "_rests_until", 0)
    jobs.resend()
    assert {run.error for run in campaign.runs.all()} == {""}
