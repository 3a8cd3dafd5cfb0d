"""After any history, pages, the API and exports give the same numbers, and those add up.

The votes are simulated. What the test expects, it works out from its own record of what it did.
"""

import copy
import io
import random
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from annotation import exports
from annotation.services import campaigns, curation, runs, tokens
from annotation.templatetags.labelhub_review import confidence
from tests.support import factories
from tests.support.review import asked, exported, item, text_of, url, worker

LABELS = ["Opinion", "Factual"]
TASKS = [f"t{number}" for number in range(6)]
TRIALS = [("auto", {"n_iter": 2}), ("majority", {}), ("dla", {}), ("confirmation-bias", {})]
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda file: pd.read_json(file, lines=True, precise_float=True),
    "xlsx": lambda file: pd.read_excel(file, engine="openpyxl"),
}
STEPS = 14


class History:
    """An owner who acts at random, and remembers what the result should rest on."""

    def __init__(self, seed, owner):
        self.random, self.owner = random.Random(seed), owner
        self.campaign = factories.draft(len(TASKS), owner=owner)
        self.inputs = {"votes": {}, "gold": {}, "exclusions": {}, "settings": ""}
        # By run id, the inputs when it was computed.
        self.read = {}
        for _ in range(3):
            self.import_votes()
        self.refresh()

    def step(self):
        actions = [self.import_votes, self.check, self.exclude, self.change_settings]
        self.random.choice([*actions, self.hold_out, self.try_and_choose, self.refresh])()

    def import_votes(self):
        name = f"w{len(self.inputs['votes'])}"
        # Nobody votes on the last item.
        tasks = self.random.sample(TASKS[:-1], 4)
        answers = ["Factual", *self.random.choices([*LABELS, None], [3, 3, 1], k=3)]
        self.inputs["votes"][name] = ballot = dict(zip(tasks, answers, strict=True))
        factories.import_votes(self.campaign, [(task, name, ballot[task]) for task in ballot])

    def check(self):
        task, label = self.random.choice(TASKS), self.random.choice([*LABELS, None])
        curation.set_gold(asked(self.campaign), item(self.campaign, task), label)
        self.inputs["gold"].pop(task, None)
        self.inputs["gold"] |= {task: label} if label else {}
        self.finish()

    def hold_out(self):
        task = self.random.choice(TASKS)
        rows = [{"task": task, "label": self.random.choice(LABELS)}]
        factories.import_rows(self.campaign, "gold", rows, hold_out=True)
        self.inputs["gold"].pop(task, None)

    def exclude(self):
        name = self.random.choice(["w1", "w2"])
        if exclusion := self.inputs["exclusions"].pop(name, None):
            curation.undo_exclusion(worker(self.campaign, name).exclusions.first(), self.owner)
        else:
            chosen = [worker(self.campaign, name).pk]
            [exclusion] = curation.exclude(self.campaign, chosen, "At random", self.owner)
            self.inputs["exclusions"][name] = bool(exclusion)

    def change_settings(self):
        self.inputs["settings"] = preferred = self.random.choice([*LABELS, ""])
        taste = self.random.random() < 0.3
        campaigns.update(self.campaign, preferred_label=preferred, has_right_answer=not taste)

    def try_and_choose(self):
        trial = runs.start(asked(self.campaign), *self.random.choice(TRIALS))
        self.finish()
        if self.random.random() < 0.7:
            runs.choose(trial)

    def refresh(self):
        runs.refresh(self.campaign)
        self.finish()

    def finish(self):
        factories.finish_jobs()
        for run in self.campaign.runs.exclude(pk__in=self.read):
            assert run.state == "succeeded", run.error
            self.read[run.pk] = copy.deepcopy(self.inputs)

    def changes_since(self, run):
        then, now = self.read[run["id"]], self.inputs
        changed = {name for name in now if then[name] != now[name]}
        if "preferred_label" not in run["summary"]["parameters"]:
            changed -= {"settings"}
        return changed

    def counted(self, run, task):
        then = self.read[run["id"]]
        ballots = [one for name, one in then["votes"].items() if name not in then["exclusions"]]
        return [[ballot.get(task) for ballot in ballots].count(label) for label in LABELS]


def assert_adds_up(found):
    parts, votes = found["sum"]["parts"], pd.DataFrame(found["results"]).dropna()
    weights = [votes["weight"][votes["label"] == label].sum() for label in LABELS]
    scores = np.sum([weights, *(part["amounts"] for part in parts[1:])], axis=0)
    assert (parts[0]["amounts"], found["sum"]["scores"]) == (
        pytest.approx(weights),
        pytest.approx(scores),
    )
    if found["sum"]["is_log"]:
        shares = softmax(scores)
    else:
        shares = scores / scores.sum() if scores.any() else [0.5, 0.5]
    if found["status"] != "checked":
        assert found["probabilities"] == pytest.approx(shares)


def assert_page_says(text, found, counts):
    if found["sum"]:
        first, second = found["sum"]["scores"]
        assert f"Score {first:z.2f} {second:z.2f}" in text
        assert " ".join(map(confidence, found["probabilities"])) in text
        assert f"Opinion {counts[0]} vote" in text and f"Factual {counts[1]} vote" in text
    badge = found["label"] or {"tied": "Tie", "no votes": "No votes"}[found["status"]]
    assert f"Label {badge}" in text
    assert f"#{found['run']['id']}" in text
    assert ("These results are out of date" in text) == bool(found["run"]["stale_because"])


@pytest.mark.parametrize("seed", range(4))
def test_every_view_of_the_result_agrees_after_every_step(seed, owner, owner_client):
    history = History(seed, owner)
    campaign = history.campaign
    headers = {"Authorization": f"Bearer {tokens.create(owner, 'test')[1]}"}

    def api(path):
        return owner_client.get(f"/api/v1/campaigns/{campaign.slug}/{path}", headers=headers).json()

    for _ in range(STEPS):
        history.step()
        campaign.refresh_from_db()
        listed = api("labels/")
        run, by_task = listed["run"], {row["task"]: row for row in listed["results"]}
        assert set(run["stale_because"]) == history.changes_since(run)

        table = exported(campaign, stale=True).set_index("task")
        assert set(table["run"]) == {run["id"]}
        assert set(table["stale"]) == {bool(run["stale_because"])}
        gold = history.read[run["id"]]["gold"]
        assert table["label"][table["status"] == "checked"].to_dict() == gold
        for task, row in table.astype(object).where(table.notna(), None).iterrows():
            counts = history.counted(run, task)
            found = api(f"items/{item(campaign, task).pk}/explanation/")
            assert [row[f"votes_{label}"] for label in LABELS] == counts
            assert [row[f"probability_{label}"] for label in LABELS] == found["probabilities"]
            for name in ("label", "status"):
                assert row[name] == found[name] == by_task.get(task, found)[name]
            assert row["probability"] == pytest.approx(by_task.get(task, {}).get("probability"))
            assert bool(found["sum"]) == any(counts)
            if found["sum"]:
                assert_adds_up(found)
            if history.random.random() < 0.4:
                page = owner_client.get(url(campaign, "item", item(campaign, task)))
                assert_page_says(text_of(page), found, counts)

    history.refresh()
    table = exported(campaign).filter(like="probability")
    with zipfile.ZipFile(io.BytesIO(b"".join(exports.export(campaign, "bundle").blocks))) as bundle:
        pd.testing.assert_frame_equal(pd.read_csv(bundle.open("labels.csv"))[table.columns], table)
    for format, read in READERS.items():
        file = io.BytesIO(b"".join(exports.export(campaign, "labels", format).blocks))
        np.testing.assert_allclose(read(file)[table.columns], table, atol=1e-12)
