"""Simulated workers over real HTTP, who keep an answer and resend it as the worker page does."""

import csv
import http.client
import io
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.servers import PATIENCE_SECONDS, call, wait_until


class Crowd:
    """Votes in the background from `with` until the work is done or the block ends.

    `restless` is the share of items that are skipped, and that of answers that are taken back.
    Workers take turns at the `links`, which are their parameters.
    """

    def __init__(self, urls, key, workers, restless=0, seconds_to_think=0, links=({},)):
        self.bases = [f"{url}/api/v1/work/{key}/" for url in urls]
        self.workers, self.restless, self.seconds_to_think = workers, restless, seconds_to_think
        self.acknowledged, self.statuses = [], Counter()
        self.links = links
        self._leaving = threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(self.workers)
        self._futures = [self._pool.submit(self._work, number) for number in range(self.workers)]
        return self

    def __exit__(self, *exception):
        self._leaving.set()
        self.wait()

    def wait(self):
        for future in self._futures:
            future.result()

    def wait_for_votes(self, more):
        wanted = len(self.acknowledged) + more
        wait_until(lambda: len(self.acknowledged) >= wanted, f"{more} more votes")

    def _work(self, number):
        name, base = f"worker{number}", self.bases[number % len(self.bases)]
        chance, link = random.Random(number), self.links[number % len(self.links)]
        _, reply = self._call(base + "join/", {"worker": name, "params": link})
        token, step = reply["token"], reply["next"]
        while step["state"] != "done" and not self._leaving.is_set():
            status = None
            if step["state"] == "item":
                status, reply = self._respond(base, token, name, step, chance)
            if status != 200:
                time.sleep(0.05)
                _, reply = self._call(base + "next/", None, token)
            step = reply["next"]

    def _respond(self, base, token, name, step, chance):
        time.sleep(chance.uniform(0, 2 * self.seconds_to_think))
        shown = {"assignment": step["assignment"]}
        if chance.random() < self.restless:
            return self._call(base + "skip/", shown, token)
        label = chance.choice(["Yes", "No"])
        answers = {question["name"]: {"label": label} for question in step["questions"]}
        status, reply = self._call(base + "answer/", shown | {"answers": answers}, token)
        if status == 200:
            if chance.random() < self.restless:
                undone = self._call(base + "undo/", shown, token)
                if undone[0] == 200:
                    return undone
            self.acknowledged.append((step["item"]["text"].replace("Text ", "t"), name, label))
        return status, reply

    def _call(self, url, body, token=None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                status, reply = call(url, body, token)
            except (OSError, http.client.HTTPException, ValueError):
                status = "no reply"
            self.statuses[status] += 1
            if status != "no reply" and status < 500:
                return status, reply
            time.sleep(0.1)
        raise TimeoutError(url)


def stored_votes(site, slug, *options):
    exported = site.run(
        "campaign", "export", slug, "--what", "votes", "--identify", *options
    ).stdout
    rows = csv.DictReader(io.StringIO(exported))
    return sorted((row["task"], row["worker"], row["label"]) for row in rows)


def finished_runs(site, slug):
    """Wait, without helping, until the campaign's runs have ended. Return their states."""

    def states():
        found = [run["state"] for run in site.status(slug)["runs"]]
        return not {"queued", "running"} & set(found) and found

    return wait_until(states, "the runs")
