"""What the benchmarks of a running site share: throwaway servers, a client and simulated files."""

import argparse
import http.client
import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aggregation.simulation import simulate
from benchmarks.distance import distant
from benchmarks.files import make_items
from tests.support.servers import Postgres, Redis, Site

QUESTION = ["--question", "Opinion or factual?", "--labels", "Opinion,Factual"]


def parser_for(description: str | None, **sizes: list[int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL and Redis")
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, nargs="+", default=default)
    return parser


def options(description: str | None, **sizes: list[int]) -> argparse.Namespace:
    return parser_for(description, **sizes).parse_args()


@contextmanager
def running_site(
    *, postgres: bool, delay: float = 0, checkout: Path | None = None, celery: bool = True
) -> Iterator[Site]:
    """`labelhub serve` with its defaults, and with one `labelhub worker` beside PostgreSQL.

    `delay` adds milliseconds to each round trip to PostgreSQL. `checkout` has other code to run.
    Without `celery` the broker is Redis on either database, and no worker is started.
    """
    with ExitStack() as stack:
        settings = {"PYTHONPATH": str(checkout.resolve())} if checkout else {}
        if postgres:
            url = stack.enter_context(Postgres()).new_database()
            settings["DATABASE_URL"] = stack.enter_context(distant(url, delay)) if delay else url
        if postgres or not celery:
            settings["REDIS_URL"] = stack.enter_context(Redis()).url
        site = stack.enter_context(Site(stack.enter_context(TemporaryDirectory()), **settings))
        site.serve()
        if postgres and celery:
            site.start("worker")
        if celery:
            wait_for_celery(site)
        yield site


def wait_for_celery(site: Site) -> None:
    client = Client(site.port)
    while not client.json("/healthz")["workers"]:
        time.sleep(0.1)


class Client:
    """One kept-alive connection, as a browser has. Any refusal raises."""

    def __init__(self, port: int, **headers: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self.headers = {"Content-Type": "application/json"} | headers

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        self.connection.request("GET" if body is None else "POST", path, body, self.headers)
        self.response = self.connection.getresponse()
        content = self.response.read()
        if self.response.status >= 400:
            raise RuntimeError(f"{path}: {self.response.status} {content[:300]!r}")
        return content

    def json(self, path: str, body: Any = None) -> Any:
        return json.loads(self.fetch(path, None if body is None else json.dumps(body).encode()))


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def items_file(site: Site, count: int) -> Path:
    path = site.folder / f"items-{count}.csv"
    make_items(count).to_csv(path, index=False)
    return path


def votes_file(site: Site, count: int) -> Path:
    """Five simulated votes on each item of `items_file`, 500 to a worker."""
    votes = simulate(
        items=count // 5, workers=max(10, count // 500), votes_per_item=5, abstention_rate=0.02
    ).votes
    votes["task"] = [f"item-{number}" for number in votes["task"].factorize()[0]]
    path = site.folder / f"votes-{count}.csv"
    votes.fillna("I don't know").to_csv(path, index=False)
    return path
