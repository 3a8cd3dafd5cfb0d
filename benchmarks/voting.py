"""Time the worker API of a running site: python -m benchmarks.voting [--postgres]

With --delay or --beside, it instead compares the rates of votes on SQLite and on PostgreSQL.
With --quotas it compares them with and without quotas, at the first size in --items.
With --budget it times whole collections with and without a vote budget, at each size in --items.
"""

import itertools
import os
import random
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.files import make_items
from benchmarks.harness import (
    QUESTION,
    Client,
    items_file,
    parser_for,
    running_site,
    votes_file,
    wait_for_celery,
)
from tests.support.servers import Site, free_port, is_listening, wait_until

WORKERS = 8
ROUNDS, SECONDS = 7, 3
COLLECTIONS, VOTES_PER_ITEM = 3, 5


class Voter:
    def __init__(self, site: Site, key: str, **arrival: object) -> None:
        self.client, self.base = Client(site.port), f"/api/v1/work/{key}/"
        reply = self.client.json(self.base + "join/", arrival)
        self.client.headers["Authorization"] = f"Bearer {reply['token']}"
        self.step = reply["next"]

    def vote(self, label: str = "Factual") -> None:
        answer = {"assignment": self.step["assignment"], "label": label}
        self.step = self.client.json(self.base + "answer/", answer)["next"]


def open_campaign(site: Site, slug: str, items: int, votes_per_item: int = 1000) -> str:
    settings = ["--items", items_file(site, items), "--votes-per-item", votes_per_item]
    site.run("campaign", "create", slug, *QUESTION, *settings)
    site.run("campaign", "open", slug)
    return site.status(slug)["key"]


class Rate(NamedTuple):
    a_second: float
    p95_ms: float
    slowest_ms: float
    seconds: float

    def __str__(self) -> str:
        return "{:.0f} a second, p95 {:.0f} ms, slowest {:.0f} ms, over {:.1f} s".format(*self)


def load(requests: list[Callable[[], object]], during: Callable[[], object]) -> Rate:
    """Repeat each request in a thread of its own, with no pause, until `during` returns."""
    ended = threading.Event()

    def repeat(request: Callable[[], object]) -> list[float]:
        times = [time.perf_counter()]
        while not ended.is_set():
            request()
            times.append(time.perf_counter())
        return list(np.diff(times))

    start = time.perf_counter()
    with ThreadPoolExecutor(len(requests)) as pool:
        threads = pool.map(repeat, requests)
        try:
            during()
        finally:
            ended.set()
        waits = np.concatenate(list(threads)) * 1000
    elapsed = time.perf_counter() - start
    return Rate(len(waits) / elapsed, np.percentile(waits, 95), waits.max(), elapsed)


def voting(site: Site, key: str, during: Callable[[], object]) -> Rate:
    return load([Voter(site, key).vote for _ in range(WORKERS)], during)


@contextmanager
def bare_view(site: Site) -> Iterator[list[Callable[[], object]]]:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.bare_view", str(port)]
    with subprocess.Popen(command, env=site.environment) as server:
        try:
            wait_until(lambda: is_listening(port))
            clients = [Client(port) for _ in range(WORKERS)]
            yield [partial(client.json, "/api/v1/work/", {}) for client in clients]
        finally:
            server.terminate()


def compare_sizes(site: Site, keys: dict[int, str]) -> None:
    with bare_view(site) as writes:
        votes = {
            f"Votes, {items:,} items": partial(voting, site, key) for items, key in keys.items()
        }
        take_turns({"Bare Django view": partial(load, writes)} | votes)


def compare_sites(items: int, delay: float, beside: Path | None) -> None:
    checkouts = {"": Path(__file__).parents[1]} | ({f", {beside}": beside} if beside else {})
    databases = {"SQLite": False, f"PostgreSQL {delay:g} ms away": True}
    with ExitStack() as sites:
        loads = {}
        for code, database in itertools.product(checkouts, databases):
            site = sites.enter_context(
                running_site(postgres=databases[database], delay=delay, checkout=checkouts[code])
            )
            loads[database + code] = partial(voting, site, open_campaign(site, "votes", items))
        take_turns(loads)


def compare_quotas(site: Site, items: int) -> None:
    """Half of the voters are in each group. In the last row, A has nine in ten of its votes."""
    command = partial(site.run, "campaign")
    names = [f"{'AB'[number % 2]}{number}" for number in range(ROUNDS * WORKERS)]
    people, earlier = site.folder / "people.csv", site.folder / "earlier.csv"
    people.write_text("worker,team\nearly,A\n" + "".join(f"{n},{n[0]}\n" for n in names))
    tasks = make_items(items)["task"][: items * 9 // 10]
    earlier.write_text("task,worker,label\n" + "".join(f"{t},early,Factual\n" for t in tasks))

    def prepare(slug: str, quota: int = 0, votes: Path | None = None) -> Callable[..., Rate]:
        key, waiting = open_campaign(site, slug, items), iter(names)
        command("import-workers", slug, people)
        if quota:
            command("quotas", slug, "--by", "team", "--group", f"A={quota}", "--group", "B=500")
        if votes:
            command("import-votes", slug, votes)
        return lambda during: load(
            [Voter(site, key, worker=next(waiting)).vote for _ in range(WORKERS)], during
        )

    take_turns(
        {
            f"No quotas, {items:,} items": prepare("plain"),
            "Quotas": prepare("quotas", 500),
            "Quotas, one group nearly full": prepare("nearly-full", 1, earlier),
        }
    )


def collect(site: Site, slug: str, items: int, *settings: object) -> tuple[float, float]:
    """Return the milliseconds for each vote of a whole collection: the clock's, and the server's.

    Answers are simulated, and right four times in five. Nobody pauses to think.
    """
    site.run("campaign", "create", slug, *QUESTION, "--items", items_file(site, items), *settings)
    key = site.run("campaign", "open", slug).stdout.strip().split("/")[-2]

    def work(number: int) -> int:
        voter, chance, votes = Voter(site, key), random.Random(number), 0
        while voter.step["state"] != "done":
            if voter.step["state"] == "wait":
                time.sleep(0.01)
                voter.step = voter.client.json(voter.base + "next/")["next"]
                continue
            truth = zlib.crc32(voter.step["item"]["text"].encode())
            voter.vote(["Opinion", "Factual"][(truth + (chance.random() < 0.2)) % 2])
            votes += 1
        return votes

    before = np.array([time.perf_counter(), processor_seconds(site.processes[0].pid)])
    with ThreadPoolExecutor(WORKERS) as pool:
        votes = sum(pool.map(work, range(WORKERS)))
    after = np.array([time.perf_counter(), processor_seconds(site.processes[0].pid)])
    # Or the closing runs would fall into the next collection.
    site.run("campaign", "close", slug, "--wait")
    return tuple(1000 * (after - before) / votes)


def processor_seconds(pid: int) -> float:
    """Linux alone has this file."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def compare_budgets(site: Site, sizes: list[int]) -> None:
    slugs = (f"collection-{number}" for number in itertools.count())
    for celery in ("dead", "alive"):
        if celery == "alive":
            site.start("worker")
            wait_for_celery(site)
        for items in sizes:
            kinds = [
                ("--votes-per-item", VOTES_PER_ITEM),
                ("--vote-budget", VOTES_PER_ITEM * items),
            ]
            costs = np.array(
                [
                    [collect(site, next(slugs), items, *kind) for kind in kinds]
                    for _ in range(COLLECTIONS)
                ]
            )
            fixed, ratios = np.median(costs[:, 0], 0), np.median(costs[:, 1] / costs[:, 0], 0)
            print(
                f"{items:,} items, Celery {celery}: a vote under a budget takes {ratios[0]:.0%} of"
                f" {fixed[0]:.2f} ms, and {ratios[1]:.0%} of the server's {fixed[1]:.2f} ms of"
                f" processor time (median of {COLLECTIONS})",
                flush=True,
            )


def take_turns(loads: Mapping[str, Callable[..., Rate]]) -> None:
    """Take turns, so that a slow spell of the machine falls on all alike."""
    pause = partial(time.sleep, SECONDS)
    rounds = np.array([[run(pause) for run in loads.values()] for _ in range(ROUNDS)])
    for name, rates in zip(loads, np.swapaxes(rounds, 0, 1), strict=True):
        spread = f"{rates[:, 0].min():.0f} to {rates[:, 0].max():.0f}"
        share = np.median(rates[:, 0] / rounds[:, 0, 0])
        print(
            f"{name}: {Rate(*np.median(rates, axis=0))}"
            f" (median of {ROUNDS}; {spread}; {share:.0%} of the first row)"
        )


def fill(site: Site) -> str:
    """Race for the last slots."""
    key = open_campaign(site, "fill", items=100, votes_per_item=2)

    def work(_: int) -> None:
        voter = Voter(site, key)
        while voter.step["state"] == "item":
            voter.vote()

    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, range(WORKERS)))
    return f"{site.status('fill')['votes']} stored, no errors"


def main() -> None:
    parser = parser_for(__doc__, items=[10_000, 100_000, 1_000_000], votes=[1_000_000])
    parser.add_argument("--delay", type=float, metavar="MS", help="added to PostgreSQL round trips")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="time this code too")
    parser.add_argument("--quotas", action="store_true", help="time votes with quotas")
    parser.add_argument("--budget", action="store_true", help="try it with --items 400 4000")
    given = parser.parse_args()
    if given.quotas or given.budget:
        with running_site(postgres=given.postgres, celery=not given.budget) as site:
            if given.quotas:
                compare_quotas(site, given.items[0])
            if given.budget:
                compare_budgets(site, given.items)
        return
    if given.delay is not None or given.beside:
        compare_sites(given.items[0], given.delay or 0, given.beside)
        return
    with running_site(postgres=given.postgres) as site:
        keys = {items: open_campaign(site, f"items-{items}", items) for items in given.items}
        compare_sizes(site, keys)
        key = keys[max(keys)]
        print("200 votes wanted:", fill(site))
        site.run("user", "add", "owner", "--superuser")
        bearer = "Bearer " + site.run("user", "token", "owner").stdout.strip()
        for votes in given.votes:
            slug = f"votes-{votes}"
            site.run("campaign", "create", slug, *QUESTION)
            command = partial(site.run, "campaign")
            export = f"/api/v1/campaigns/{slug}/export/?what=votes"
            for name, action in {
                "import": partial(command, "import-votes", slug, votes_file(site, votes)),
                "analysis": partial(command, "close", slug, "--wait"),
                "export": partial(Client(site.port, Authorization=bearer).fetch, export),
            }.items():
                print(f"Votes during the {name} of {votes:,}:", voting(site, key, action))


if __name__ == "__main__":
    main()
