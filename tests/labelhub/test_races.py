"""Many workers at once, through several real server processes."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.crowd import Crowd, finished_runs, stored_votes
from tests.support.servers import call, free_port, wait_until

pytestmark = pytest.mark.slow

SIX_RUNS = ["succeeded"] * 6


@pytest.fixture(params=["site", "distributed_site"])
def two_servers(request):
    site = request.getfixturevalue(request.param)
    site.environment["LABELHUB_JOIN_LIMIT"] = "30"
    ports = [site.port, free_port()]
    for port in ports:
        site.serve(port=port)
    if "REDIS_URL" in site.environment:
        site.start("worker")
    return site, [f"http://127.0.0.1:{port}" for port in ports]


def test_targets_and_budgets_are_exact_and_closing_is_clean_however_workers_race(two_servers):
    site, urls = two_servers
    for slug, items, target in (("one", 1, 3), ("many", 40, 5)):
        key = site.open_campaign(slug, items, "--votes-per-item", target)
        with Crowd(urls, key, workers=10) as crowd:
            crowd.wait()
        votes = stored_votes(site, slug)
        assert votes == sorted(crowd.acknowledged)
        assert Counter(task for task, *_ in votes) == {f"t{n}": target for n in range(items)}
        assert set(crowd.statuses) == {200}
        assert finished_runs(site, slug) == SIX_RUNS

    # Five people each send their join many times at once. The limit on joins is for both servers.
    key = site.open_campaign("joins", 20)

    def join(number):
        return call(f"{urls[number % 2]}/api/v1/work/{key}/join/", {"worker": f"w{number % 5}"})

    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(join, range(40)))
    assert Counter(status for status, _ in replies) == {200: 30, 429: 10}
    assert len({body["next"]["assignment"] for status, body in replies if status == 200}) == 5

    key = site.open_campaign("burst", 5000)
    with Crowd(urls, key, workers=8) as crowd:
        crowd.wait_for_votes(20)
        midway = stored_votes(site, "burst")
        site.run("campaign", "close", "burst")
        crowd.wait()
    assert set(midway) < set(crowd.acknowledged)
    assert stored_votes(site, "burst") == sorted(crowd.acknowledged)
    assert set(crowd.statuses) <= {200, 409}
    assert finished_runs(site, "burst") == SIX_RUNS
    assert not any(run["stale"] for run in site.status("burst")["runs"])

    # Refits move the targets all the while, and some answers are skipped or taken back.
    budget = ["--vote-budget", 150, "--most-votes", 6, "--content-warning", "Care"]
    key = site.open_campaign("budget", 50, *budget)
    with Crowd(urls, key, workers=10, restless=0.1, seconds_to_think=0.3) as crowd:
        crowd.wait()
    votes, status = stored_votes(site, "budget"), site.status("budget")
    assert votes == sorted(crowd.acknowledged)
    assert (len(votes), status["state"]) == (150, "closed")
    assert max(Counter(task for task, *_ in votes).values()) <= 6
    assert set(crowd.statuses) <= {200, 409}
    wait_until(lambda: site.status("budget")["budget"]["curve"], "a refit")

    # Three groups race for their own slots. A budget then buys whole rounds of them.
    for slug, rounds, *options in (("quotas", 20), ("both", 25, "--vote-budget", 100)):
        key = site.open_campaign(slug, 20, "--content-warning", "Care", *options)
        groups = ["--group", "A=2", "--group", "B=1", "--group", "C=1"]
        shown = site.run("campaign", "quotas", slug, "--by", "entry_link", *groups, "--json")
        links = [{"via": link.split("=")[1]} for link in json.loads(shown.stdout)["links"].values()]
        with Crowd(urls, key, workers=21, restless=0.03, links=links) as crowd:
            crowd.wait()
        votes = stored_votes(site, slug)
        assert votes == sorted(crowd.acknowledged)
        given = Counter((task, int(name.removeprefix("worker")) % 3) for task, name, _ in votes)
        mixes = [[given[f"t{n}", group] for group in range(3)] for n in range(20)]
        assert all(a == 2 * b == 2 * c > 0 for a, b, c in mixes)
        assert (len(votes), site.status(slug)["state"]) == (4 * rounds, "closed")
        assert set(crowd.statuses) <= {200, 409}
