"""Time a crowd that arrives all at once: python -m benchmarks.launch [--beside CHECKOUT]

Each newcomer loads the page and its files with an empty cache, joins, and votes three times.
"""

import argparse
import itertools
import os
import re
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urljoin

import numpy as np

from benchmarks.harness import Client, running_site
from benchmarks.voting import Voter, open_campaign
from tests.support.servers import Site

# What a page or a module makes a browser fetch.
LOADED = r'(?:<link [^>]*href=|<script [^>]*src=|from |=> import\()"([./][^"]+)"'


def files_of(client: Client, page: str) -> list[str]:
    """The page, and the styles, scripts and icon that it loads, directly or not."""
    paths = [page]
    for path in paths:
        names = re.findall(LOADED, client.fetch(path).decode())
        paths += {urljoin(path, name) for name in names}.difference(paths)
    return paths


def launch(site: Site, key: str, files: list[str], people: int, seconds: float) -> float:
    """Return the 95th percentile of the wait for the first item. Any refusal raises."""
    start = time.perf_counter() + 0.5

    def arrive(number: int) -> tuple[float, list[Client]]:
        due = start + seconds * number / people
        time.sleep(max(0, due - time.perf_counter()))
        # A browser spreads these over six connections, and leaves them open.
        browser = [Client(site.port, **{"Accept-Encoding": "gzip"}) for _ in range(6)]
        for path, connection in zip(files, itertools.cycle(browser)):
            connection.fetch(path)
        voter = Voter(site, key)
        wait = time.perf_counter() - due
        for _ in range(3):
            voter.vote()
        return wait, [voter.client, *browser]

    with ThreadPoolExecutor(people) as pool:
        waits, browsers = zip(*pool.map(arrive, range(people)), strict=True)
    for client in itertools.chain(*browsers):
        client.connection.close()
    return float(np.percentile(waits, 95))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="time this code too")
    parser.add_argument("--people", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    os.environ["LABELHUB_JOIN_LIMIT"] = str(given.people * given.rounds)
    ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(ceiling, 10_240), ceiling))
    checkouts = [Path(__file__).parents[1], *filter(None, [given.beside])]
    for database in ("SQLite", "PostgreSQL"):
        with ExitStack() as running:
            studies = []
            for checkout in checkouts:
                site = running.enter_context(
                    running_site(postgres=database == "PostgreSQL", checkout=checkout)
                )
                key = open_campaign(site, "launch", given.items)
                studies.append((site, key, files_of(Client(site.port), f"/w/{key}/")))
            # They take turns, so that a slow spell of the machine falls on all alike.
            rounds = np.array(
                [
                    [launch(*study, given.people, given.seconds) for study in studies]
                    for _ in range(given.rounds)
                ]
            )
        for checkout, (*_, files), waits in zip(checkouts, studies, rounds.T, strict=True):
            print(
                f"{database}, {checkout}: {len(files) + 1} requests, p95 {np.median(waits):.2f} s"
                f" (median of {given.rounds}; {waits.min():.2f} to {waits.max():.2f};"
                f" {np.median(waits / rounds[:, 0]):.1f} times the first row)"
            )


if __name__ == "__main__":
    main()
