"""Workers side by side on PostgreSQL, through two server processes and with two questions.

Some tests hold rows from a connection of their own, to stop requests at the worst moment.
"""

import itertools
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from tests.support.crowd import Crowd
from tests.support.servers import Redis, Site, call, free_port, wait_until

pytestmark = pytest.mark.slow

QUESTIONS = [{"name": name, "wording": "Is it?", "labels": ["Yes", "No"]} for name in "ab"]
OWNER = """
import sys, django
django.setup()
from annotation.services.setup import campaigns
from tests.support.factories import import_rows, import_votes, opened
for line in sys.stdin:
    exec(line)
    print(campaign.pk, campaign.key, flush=True)
"""


class Study:
    """The servers, and a third process that acts for the owner of one campaign at a time."""

    def __init__(self, site, owner):
        self.database, self.owner = site.environment["DATABASE_URL"], owner
        ports = [site.port, free_port()]
        for port in ports:
            site.serve(port=port)
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self._in_turn = itertools.cycle(self.urls)

    def open(self, items, **fields):
        self.do(f"campaign = opened({items}, questions={QUESTIONS}, **{fields})")

    def do(self, line):
        print(line, file=self.owner.stdin, flush=True)
        self.pk, self.key = self.owner.stdout.readline().split()

    def post(self, action, body, token=None):
        status, reply = call(f"{next(self._in_turn)}/api/v1/work/{self.key}/{action}/", body, token)
        assert status == 200, reply
        return reply

    def join(self, **body):
        return self.post("join", body)

    def answer(self, joined):
        answers = {name: {"label": "Yes"} for name in "ab"}
        body = {"assignment": joined["next"]["assignment"], "answers": answers}
        return self.post("answer", body, joined["token"])["next"]

    def rows(self, query):
        with psycopg.connect(self.database) as connection:
            return connection.execute(query.format(self.pk)).fetchall()

    def state(self):
        return self.rows("SELECT state FROM labelhub_campaign WHERE id = {}")[0][0]

    @contextmanager
    def holding(self, table, condition="true"):
        with psycopg.connect(self.database) as connection:
            connection.execute(
                f"SELECT FROM labelhub_{table} WHERE campaign_id = {self.pk} AND {condition}"
                " FOR NO KEY UPDATE"
            )
            yield

    def wait_for_blocked(self, count):
        waiting = "SELECT COUNT(*) FROM pg_locks WHERE NOT granted"
        wait_until(lambda: self.rows(waiting) == [(count,)], f"{count} waiting requests")

    def votes(self, question):
        return self.rows(
            "SELECT task, outside_id, CASE label WHEN 0 THEN 'Yes' ELSE 'No' END"
            " FROM labelhub_vote vote JOIN labelhub_item item ON item.id = vote.item_id"
            " JOIN labelhub_worker worker ON worker.id = worker_id"
            " JOIN labelhub_question question ON question.id = question_id"
            f" WHERE vote.campaign_id = {{}} AND name = '{question}' AND vote.batch = 0"
        )


@pytest.fixture(scope="module")
def study(tmp_path_factory, postgres):
    with Redis() as redis:
        urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        with Site(tmp_path_factory.mktemp("shared"), **urls) as site:
            environment = site.environment | {"DJANGO_SETTINGS_MODULE": "labelhub.settings"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with subprocess.Popen([sys.executable, "-c", OWNER], env=environment, **pipes) as owner:
                yield Study(site, owner)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def test_a_slow_vote_holds_up_no_other_and_closing_waits_its_turn_ahead_of_newer_ones(study, pool):
    study.open(20)
    slow, quick, late = (study.join(worker=name) for name in ("slow", "quick", "late"))
    with study.holding("worker", "outside_id = 'slow'"):
        first = pool.submit(study.answer, slow)
        study.wait_for_blocked(1)
        assert study.answer(quick)["state"] == "item"
        closing = pool.submit(study.do, "campaigns.close(campaign)")
        study.wait_for_blocked(2)
        last = pool.submit(study.answer, late)
        study.wait_for_blocked(3)

    assert first.result()["state"] == "item"
    closing.result()
    assert "has closed" in str(last.exception())
    assert sorted(name for _, name, _ in study.votes("b")) == ["quick", "slow"]


def test_nobody_is_sent_away_because_the_only_free_item_was_locked(study, pool):
    study.open(1)
    with study.holding("item"):
        joining = pool.submit(study.join)
        study.wait_for_blocked(1)
    assert joining.result()["next"]["state"] == "item"


@pytest.mark.parametrize("leases_have_ended", [False, True])
def test_the_last_votes_close_the_campaign_though_they_come_together(
    study, pool, leases_have_ended
):
    study.open(4, votes_per_item=1, items_per_worker=1)
    workers = [study.join() for _ in range(4)]
    if leases_have_ended:
        study.do("campaigns.close(campaign); campaigns.open(campaign)")
    with study.holding("worker"):
        steps = pool.map(study.answer, workers)
        study.wait_for_blocked(4)

    assert [step["outcome"] for step in steps] == ["done"] * 4
    assert study.state() == "closed"


def test_copies_of_one_request_that_come_together_are_stored_once(study, pool):
    study.open(20)
    joins = list(pool.map(lambda _: study.join(worker="twin"), range(6)))
    assert len({joined["next"]["assignment"] for joined in joins}) == 1
    with study.holding("worker"):
        steps = pool.map(study.answer, joins[:1] * 4)
        study.wait_for_blocked(4)

    assert len({step["assignment"] for step in steps}) == 1
    assert len(study.votes("a")) == len(study.votes("b")) == 1


def test_workers_who_join_together_each_get_a_turn_of_their_own(study, pool):
    study.open(20)
    list(pool.map(lambda _: study.join(), range(16)))
    turns = study.rows("SELECT turn FROM labelhub_worker WHERE campaign_id = {} ORDER BY turn")
    assert turns == [(turn,) for turn in range(16)]


def test_counts_stay_exact_through_skips_undos_ended_leases_imports_and_settings(study):
    study.open(60, votes_per_item=4, content_warning="Rude", lease_seconds=1)
    study.join(worker="leaver")
    with Crowd(study.urls, study.key, workers=12, restless=0.1) as crowd:
        for action in (
            "campaigns.update(campaign, votes_per_item=5)",
            "import_rows(campaign, 'items', [{'task': 't60', 'text': 'Text 60'}])",
            "campaigns.pause(campaign); campaigns.open(campaign)",
            "import_votes(campaign, [('t61', f'old{n}', 'Yes') for n in range(5)])",
        ):
            crowd.wait_for_votes(10)
            study.do(action)
        crowd.wait()

    assert set(crowd.statuses) <= {200, 409}
    assert sorted(study.votes("a")) == sorted(study.votes("b")) == sorted(crowd.acknowledged)
    tallies = "SELECT task, vote_count, leases FROM labelhub_item WHERE campaign_id = {}"
    assert sorted(study.rows(tallies)) == sorted((f"t{n}", 5, 0) for n in range(62))
    assert set(Counter(task for task, *_ in crowd.acknowledged).values()) == {5}
    assert study.state() == "closed"
