"""Time the review pages for each shape of campaign: python -m benchmarks.review_pages

The pages are rendered in this process, on simulated answers. The figures leave out the network.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.files import make_items
from tests.support.servers import Postgres

REPEATS = 5
TWO = {"wording": "Opinion or factual?", "labels": ["Opinion", "Factual"]}
SCALE = {"wording": "How offensive?", "labels": ["1", "2", "3", "4", "5"], "is_ordered": True}
# Each shape's questions, and its votes to an item.
SHAPES: dict[str, tuple[list[dict[str, Any]], int]] = {
    "two-labels": ([TWO], 5),
    "five-labels": ([SCALE], 5),
    "two-questions": ([TWO, SCALE], 5),
    "few-items": ([TWO], 2000),
}
PAGES = [
    *("", "labels/", "labels/?only=low-confidence&sort=-probability"),
    *("labels/?only=methods-disagree", "labels/?search=statement+4321", "labels/?search=CAFÉ"),
    *("labels/?page=9999", "labels/{item}/", "labels/compare/", "labels/{item}/check/", "runs/"),
    *("workers/", "workers/?sort=-rate_1", "workers/{worker}/"),
    "export/download/?what=report&format=html",
]


def simulated_votes(labels: list[str], items: int, each: int) -> pd.DataFrame:
    """`each` different workers vote on an item, and seven votes in ten are not guesses."""
    random = np.random.default_rng(len(labels))
    workers = max(items * each // 500, each)
    task = np.repeat(np.arange(items), each)
    # The same for every question, as one assignment answers them all.
    strides = 1 + np.arange(items) % (workers // each)
    worker = (task * 7 + np.tile(np.arange(each), items) * strides[task]) % workers
    truth, guess = (random.integers(len(labels), size=size) for size in (items, len(task)))
    code = np.where(random.random(len(task)) < 0.7, truth[task], guess)
    columns = {"task": [f"item-{number}" for number in task], "worker": worker}
    return pd.DataFrame(columns | {"label": np.array(labels)[code]})


def campaign_of(shape: str, answers: int) -> Any:
    from annotation.models import Campaign
    from annotation.services.setup import campaigns
    from tests.support import factories

    slug, (questions, each) = f"{shape}-{answers}", SHAPES[shape]
    if stored := Campaign.objects.filter(slug=slug).first():
        return stored
    items = answers // len(questions) // each
    campaign = campaigns.create(slug, questions=questions, is_simulated=True)
    factories.import_rows(campaign, "items", make_items(items))
    for question in campaign.asked:
        votes = simulated_votes(question.labels, items, each)
        factories.import_rows(campaign, "votes", votes, layout="long", question=question.name)
    campaigns.close(campaign)
    factories.finish_jobs()
    return campaign


def measure(campaign: Any, clock: Callable[[], float]) -> Iterator[tuple[str, float]]:
    from django.contrib.auth import get_user_model
    from django.test import Client

    from tests.support import factories

    owner, _ = get_user_model().objects.get_or_create(username="owner", is_superuser=True)
    client = factories.sign_in(Client(SERVER_NAME="127.0.0.1"), owner)
    item, question = campaign.items.latest("pk").pk, campaign.asked[-1].name
    worker = campaign.workers.latest("pk").pk
    for page in PAGES:
        address = f"/campaigns/{campaign.slug}/{page.format(item=item, worker=worker)}"
        times = []
        for _ in range(REPEATS):
            start = clock()
            response = client.get(f"{address}{'&' if '?' in page else '?'}question={question}")
            times.append(clock() - start)
            if response.status_code != 200:
                raise RuntimeError(f"{address}: {response.status_code}")
        yield f"/{page}", 1000 * statistics.median(times)


def searches(campaign: Any, clock: Callable[[], float]) -> Iterator[dict[str, Any]]:
    """Set LabelHub's search beside Django's own lookups. Every item holds the word "café"."""
    from django.db.models import Q

    from annotation.queries import scans

    for text in ("statement 4321", "CAFÉ"):
        lookups = {
            name: Q(**{f"text__{name}": text}) | Q(**{f"task__{name}": text})
            for name in ("icontains", "iregex")
        }
        for name, match in {"LabelHub": scans.containing(text, "text", "task"), **lookups}.items():
            start, found = clock(), campaign.items.filter(match).count()
            yield {"search": text, "by": name, "found": found, "ms": 1000 * (clock() - start)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=1_000_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--keep", type=Path, help="a data folder to fill, and to use again")
    parser.add_argument("--cpu", action="store_true", help="count only this process's CPU time")
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    with TemporaryDirectory() as scratch, ExitStack() as servers:
        os.environ["LABELHUB_DATA_DIR"] = str(given.keep or scratch)
        os.environ["DJANGO_SETTINGS_MODULE"] = "labelhub.settings"
        # A real database must not be filled with these campaigns.
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        if given.postgres:
            os.environ["DATABASE_URL"] = servers.enter_context(Postgres()).new_database()
        from labelhub import startup

        startup.prepare()
        columns = {
            shape: dict(measure(campaign_of(shape, given.answers), clock)) for shape in given.shapes
        }
        searched = pd.DataFrame(searches(campaign_of(given.shapes[0], given.answers), clock))
    print(f"Milliseconds at {given.answers:,} answers")
    print(pd.DataFrame(columns).round().astype(int).to_string())
    print(searched.round().to_string(index=False))


if __name__ == "__main__":
    main()
