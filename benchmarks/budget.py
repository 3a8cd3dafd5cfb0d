"""Replay recorded votes through the worker API under a vote budget, and score the export.

    python -m benchmarks.budget FOLDER [--votes 3] [--rate 50] [--stop-confidence P] [--postgres]

FOLDER has votes.csv (task, worker, label), items.csv (task, text) and truth.csv (task, label).
The server chooses every item, and a simulated worker answers with one of the item's recorded
votes that has not been used, or abstains when there is none. A recorded worker saw too few of the
items to be replayed as themselves, so the campaign learns nothing of who is reliable. The methods
that it is compared with get the first five of the same votes, with the real workers' names.
"""

import io
import time
from collections import deque
from pathlib import Path

import pandas as pd

import aggregation
from benchmarks.harness import Client, parser_for, running_site
from tests.support.servers import Site

WORKERS_AT_ONCE, ITEMS_PER_WORKER = 10, 20
FIXED_VOTES = 5


def replay(site: Site, key: str, recorded: dict[str, list[str]], rate: float) -> int:
    """Have workers come and go until the campaign closes. Return how often one had to wait."""
    client, base = Client(site.port), f"/api/v1/work/{key}/"
    at_work, waits, due = deque(), 0, time.perf_counter()
    is_open = True
    while is_open or at_work:
        if is_open and len(at_work) < WORKERS_AT_ONCE:
            client.headers.pop("Authorization", None)
            joined = client.json(base + "join/", {})
            is_open = joined["next"]["state"] == "item" or bool(at_work)
            if joined["next"]["state"] == "item":
                at_work.append((joined["token"], joined["next"]))
        if not at_work:
            break
        token, step = at_work.popleft()
        client.headers["Authorization"] = f"Bearer {token}"
        if step["state"] == "wait":
            waits += 1
            step = client.json(base + "next/")["next"]
        else:
            unused = recorded[step["item"]["context"][0]["text"]]
            answer = {"assignment": step["assignment"], "label": unused.pop(0) if unused else None}
            step = client.json(base + "answer/", answer)["next"]
            due += 1 / rate
            time.sleep(max(due - time.perf_counter(), 0))
        if step["state"] != "done":
            at_work.append((token, step))
    return waits


def accuracy(labels: pd.Series, truth: pd.Series) -> float:
    """A tie earns what a guess would."""
    given = labels.reindex(truth.index).astype(object)
    return (given == truth).mask(given.isna(), 1 / truth.nunique()).astype(float).mean()


def main() -> None:
    parser = parser_for(__doc__, seeds=[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--votes", type=float, default=3, help="the budget, for each item")
    parser.add_argument("--rate", type=float, default=50, help="votes a second")
    parser.add_argument("--stop-confidence")
    given = parser.parse_args()
    votes, items, truth = (
        pd.read_csv(given.folder / f"{name}.csv", dtype=str) for name in ("votes", "items", "truth")
    )
    truth = truth.set_index("task")["label"]
    votes = votes[votes["task"].isin(truth.index)].dropna()
    items = items.loc[items["task"].isin(votes["task"]), ["task", "text"]]
    labels, total = ",".join(votes["label"].unique()), round(given.votes * len(items))
    rows = {}
    with running_site(postgres=given.postgres) as site:
        # Two items may share a text, so workers are shown the id too.
        items.assign(shown_id=items["task"]).to_csv(site.folder / "items.csv", index=False)
        for seed in given.seeds:
            mixed, slug = votes.sample(frac=1, random_state=seed), f"replay-{seed}"
            settings = ["--vote-budget", total, "--items-per-worker", ITEMS_PER_WORKER]
            settings += ["--stop-confidence", given.stop_confidence] * bool(given.stop_confidence)
            settings += ["--items", "items.csv", "--context", "shown_id"]
            site.run("campaign", "create", slug, "--question", "?", "--labels", labels, *settings)
            site.run("campaign", "open", slug)
            recorded = mixed.groupby("task")["label"].agg(list).to_dict()
            waits = replay(site, site.status(slug)["key"], recorded, given.rate)
            site.run("campaign", "close", slug, "--wait")
            exported = site.run("campaign", "export", slug, "--what", "labels").stdout
            table = pd.read_csv(io.StringIO(exported), dtype=str).set_index("task")
            budget, fixed = site.status(slug)["budget"], mixed.groupby("task").head(FIXED_VOTES)
            rows[seed] = {
                "votes an item": budget["spent"] / len(items),
                "waits": waits,
                "refits drawn": len(budget["curve"]),
                "mean confidence": budget["confidence"],
                "accuracy of the export": accuracy(table["label"], truth),
                "of its label_from_votes": accuracy(table["label_from_votes"], truth),
            } | {
                f"{name} on {FIXED_VOTES}": accuracy(
                    aggregation.create(name).fit_predict(fixed), truth
                )
                for name in ("dawid-skene", "majority")
            }
    table = pd.DataFrame(rows).rename_axis(columns="seed")
    print(table.assign(mean=table.mean(axis="columns")).round(3).to_string())


if __name__ == "__main__":
    main()
