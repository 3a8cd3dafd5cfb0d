"""Real processes are killed while people vote. Nothing acknowledged may be lost or doubled."""

import os
import resource
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import psycopg
import pytest
import redis as redis_client

from aggregation.simulation import simulate
from tests.support.crowd import Crowd, finished_runs, stored_votes
from tests.support.servers import call, wait_until

pytestmark = pytest.mark.slow

SIX_RUNS = ["succeeded"] * 6


def assert_nothing_lost(site, crowd, target=5):
    votes = stored_votes(site, "study")
    assert votes == sorted(crowd.acknowledged)
    assert max(Counter(task for task, *_ in votes).values()) <= target
    assert site.status("study")["votes"] == len(votes)


def query(site, statement):
    if url := site.environment.get("DATABASE_URL"):
        database = psycopg.connect(url)
    else:
        database = sqlite3.connect(site.data / "labelhub.sqlite3", timeout=20)
    with closing(database):
        return database.execute(statement).fetchall()


def children_of(process):
    found = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_the_server_ends_mid_vote_and_leaves_no_child(site, signal_number):
    key = site.open_campaign("study", 5000)
    server = site.serve()
    with Crowd([site.url], key, workers=6) as crowd:
        crowd.wait_for_votes(50)
        [child] = children_of(server)
        server.send_signal(signal_number)
        assert server.wait(60) == (-signal.SIGKILL if signal_number == signal.SIGKILL else 0)
        wait_until(lambda: not is_alive(child), "the Celery worker to leave")
        site.serve()
        crowd.wait_for_votes(50)
    assert crowd.statuses["no reply"]
    assert_nothing_lost(site, crowd)


def test_a_worker_killed_mid_run_is_replaced_and_the_runs_finish_once(site):
    simulate(items=30_000, workers=300, votes_per_item=5).votes.to_csv(
        site.folder / "votes.csv", index=False
    )
    site.run("campaign", "create", "big", "--question", "?", "--labels", "Factual,Opinion")
    site.run("campaign", "import-votes", "big", "votes.csv")
    site.run("campaign", "close", "big")
    key = site.open_campaign("study", 5000)
    server = site.serve()
    running = "SELECT id FROM labelhub_run WHERE state = 'running' ORDER BY id"

    with Crowd([site.url], key, workers=2) as crowd:
        [child] = wait_until(lambda: children_of(server))

        def frozen_mid_run():
            os.kill(child, signal.SIGSTOP)
            return query(site, running) or os.kill(child, signal.SIGCONT)

        wait_until(frozen_mid_run, "a run to start")
        os.kill(child, signal.SIGKILL)
        interrupted = query(site, running)
        assert not set(interrupted) & set(query(site, "SELECT run_id FROM labelhub_result"))
        crowd.wait_for_votes(20)

    assert finished_runs(site, "big") == SIX_RUNS
    retried = query(site, "SELECT id FROM labelhub_run WHERE attempt > 1 ORDER BY id")
    assert retried == interrupted != []
    assert set(crowd.statuses) == {200}
    assert_nothing_lost(site, crowd)


def test_a_full_disk_refuses_votes_and_recovers(site):
    key = site.open_campaign("study", 5000)
    server = site.serve()
    unlimited = resource.RLIM_INFINITY
    with Crowd([site.url], key, workers=4) as crowd:
        crowd.wait_for_votes(20)
        # Every write past the first byte of a file fails, as writes do on a full disk.
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, unlimited))
        wait_until(lambda: crowd.statuses[503] > 20, "votes to be refused")
        status, health = call(site.url + "/healthz")
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        crowd.wait_for_votes(50)
    assert (status, health["disk"]) == (503, False)
    assert call(site.url + "/healthz")[0] == 200
    assert set(crowd.statuses) == {200, 503}
    assert_nothing_lost(site, crowd)


def test_postgres_and_redis_crash_and_come_back(distributed_site, postgres, redis):
    site = distributed_site
    key = site.open_campaign("study", 250)
    site.serve()
    site.start("worker")
    wait_until(lambda: call(site.url + "/healthz")[1]["workers"], "the Celery worker")
    site.run("worker", "--check")

    with Crowd([site.url], key, workers=6) as crowd:
        crowd.wait_for_votes(10)
        postgres.stop()
        try:
            redis.stop()
            wait_until(lambda: crowd.statuses[503], "votes to be refused")
            assert call(site.url + "/healthz")[0] == 503
        finally:
            postgres.start()
        crowd.wait()

    assert len(crowd.acknowledged) == 1250
    assert_nothing_lost(site, crowd)
    runs = site.status("study")["runs"]
    assert {(run["state"], run["error"]) for run in runs} == {
        ("queued", "The job queue cannot be reached.")
    }
    redis.start()
    assert finished_runs(site, "study") == SIX_RUNS
    assert query(site, "SELECT DISTINCT attempt FROM labelhub_run") == [(1,)]


def test_every_task_delivered_twice_to_two_workers_runs_once(distributed_site, redis):
    site = distributed_site
    key = site.open_campaign("study", 10)
    site.serve()
    with Crowd([site.url], key, workers=5) as crowd:
        crowd.wait()
    queue = redis_client.Redis.from_url(redis.url)
    wait_until(lambda: queue.llen("labelhub") == 6, "one message for each run")
    queue.lpush("labelhub", *queue.lrange("labelhub", 0, -1))

    site.start("worker")
    site.start("worker")

    assert finished_runs(site, "study") == SIX_RUNS
    wait_until(lambda: not queue.llen("labelhub"), "the queue to empty")
    assert query(site, "SELECT attempt FROM labelhub_run") == [(1,)] * 6
    assert query(site, "SELECT COUNT(*) FROM labelhub_result") == [(6,)]
