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
from annotation.queries.reviewing import methods
from annotation.services.reviewing import curation, runs
from annotation.services.setup import campaigns, tokens
from annotation.templatetags.labelhub_review import confidence
from tests.support import factories
from tests.support.review import asked, exported, item, text_of, url, worker

QUESTIONS = [
    {"name": "kind", "wording": "Which?", "labels": ["Opinion", "Factual"]},
    {
        "name": "tone",
        "wording": "How?",
        "labels": ["Mild", "Firm", "Sharp", "Rude"],
        "is_ordered": True,
    },
    {"name": "topic", "wording": "On what?", "labels": ["Sport", "Art", "News"]},
]
TASKS = [f"t{number}" for number in range(6)]
TRIALS = [("auto", {"n_iter": 2}), ("majority", {}), ("dla", {}), ("confirmation-bias", {})]
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda file: pd.read_json(file, lines=True, precise_float=True),
    "xlsx": lambda file: pd.read_excel(file, engine="openpyxl"),
}
STEPS = 14


class History:
    """An owner who acts at random, and remembers what each question's result should rest on."""

    def __init__(self, seed, owner, questions):
        self.random, self.owner = random.Random(seed), owner
        self.campaign = factories.draft(len(TASKS), owner=owner, questions=questions)
        self.labels = {question["name"]: question["labels"] for question in questions}
        self.exclusions = {}
        self.inputs = {
            name: {"votes": {}, "gold": {}, "exclusions": self.exclusions, "settings": ""}
            for name in self.labels
        }
        # By run id, its question's inputs when it was computed.
        self.read = {}
        for name in [*self.labels] * 3:
            self.import_votes(name)
        self.refresh()

    def step(self):
        actions = [self.import_votes, self.check, self.exclude, self.change_settings]
        action = self.random.choice([*actions, self.hold_out, self.try_and_choose, self.refresh])
        action(self.random.choice([*self.labels]))

    def import_votes(self, name):
        votes, labels = self.inputs[name]["votes"], self.labels[name]
        voter = f"w{len(votes)}"
        # Nobody votes on the last item.
        tasks = self.random.sample(TASKS[:-1], 4)
        answers = [labels[-1], *self.random.choices([*labels * 3, None], k=3)]
        votes[voter] = ballot = dict(zip(tasks, answers, strict=True))
        rows = [{"task": task, "worker": voter, "label": ballot[task]} for task in ballot]
        factories.import_rows(self.campaign, "votes", rows, layout="long", question=name)

    def check(self, name):
        task, label = self.random.choice(TASKS), self.random.choice([*self.labels[name], None])
        curation.set_gold(asked(self.campaign, name), item(self.campaign, task), label)
        self.inputs[name]["gold"].pop(task, None)
        self.inputs[name]["gold"] |= {task: label} if label else {}
        self.finish()

    def hold_out(self, name):
        task = self.random.choice(TASKS)
        rows = [{"task": task, "label": self.random.choice(self.labels[name])}]
        factories.import_rows(self.campaign, "gold", rows, hold_out=True, question=name)
        self.inputs[name]["gold"].pop(task, None)

    def exclude(self, name):
        voter = self.random.choice(["w1", "w2"])
        if self.exclusions.pop(voter, None):
            curation.undo_exclusion(worker(self.campaign, voter).exclusions.first(), self.owner)
        else:
            chosen = [worker(self.campaign, voter).pk]
            [exclusion] = curation.exclude(self.campaign, chosen, "At random", self.owner)
            self.exclusions[voter] = bool(exclusion)

    def change_settings(self, name):
        labels = self.labels[name]
        preferred = self.random.choice([*labels, ""]) if len(labels) == 2 else ""
        self.inputs[name]["settings"] = preferred
        changes = {"preferred_label": preferred, "has_right_answer": self.random.random() > 0.3}
        entries = [{"name": each} | (changes if each == name else {}) for each in self.labels]
        campaigns.update(self.campaign, questions=entries)

    def try_and_choose(self, name):
        question = asked(self.campaign, name)
        suitable = [trial for trial in TRIALS if trial[0] in methods.offered(question)]
        trial = runs.start(question, *self.random.choice(suitable))
        self.finish()
        if self.random.random() < 0.7:
            runs.choose(trial)

    def refresh(self, name=None):
        runs.refresh(self.campaign)
        self.finish()

    def finish(self):
        factories.finish_jobs()
        for run in self.campaign.runs.exclude(pk__in=self.read):
            assert run.state == "succeeded", run.error
            self.read[run.pk] = copy.deepcopy(self.inputs[run.question.name])

    def changes_since(self, name, run):
        then, now = self.read[run["id"]], self.inputs[name]
        changed = {part for part in now if then[part] != now[part]}
        if "preferred_label" not in run["summary"]["parameters"]:
            changed -= {"settings"}
        return changed

    def counted(self, name, run, task):
        then = self.read[run["id"]]
        ballots = [one for voter, one in then["votes"].items() if voter not in then["exclusions"]]
        return [[ballot.get(task) for ballot in ballots].count(one) for one in self.labels[name]]


def assert_adds_up(found, labels):
    parts, votes = found["sum"]["parts"], pd.DataFrame(found["results"]).dropna()
    weights = [votes["weight"][votes["label"] == label].sum() for label in labels]
    scores = np.sum([weights, *(part["amounts"] for part in parts[1:])], axis=0)
    assert (parts[0]["amounts"], found["sum"]["scores"]) == (
        pytest.approx(weights),
        pytest.approx(scores),
    )
    if found["sum"]["is_log"]:
        shares = softmax(scores)
    else:
        shares = scores / scores.sum() if scores.any() else softmax(scores)
    if found["status"] != "checked":
        assert found["probabilities"] == pytest.approx(shares)


def assert_page_says(text, found, labels, counts):
    if found["sum"]:
        assert "Score " + " ".join(f"{score:z.2f}" for score in found["sum"]["scores"]) in text
        assert " ".join(map(confidence, found["probabilities"])) in text
        assert all(f"{one} {count} vote" in text for one, count in zip(labels, counts, strict=True))
    if found.get("rating") is not None:
        assert f"Debiased {found['rating']:.2f} 90% interval {found['rating_low']:.2f}" in text
        assert f"Plain mean {np.average(range(1, len(labels) + 1), weights=counts):.2f}" in text
    badge = found["label"] or {"tied": "Tie", "no votes": "No votes"}[found["status"]]
    assert f"Label {badge}" in text
    assert f"#{found['run']['id']}" in text
    assert ("These results are out of date" in text) == bool(found["run"]["stale_because"])


def assert_views_agree(history, name, client, headers):
    campaign, labels, query = history.campaign, history.labels[name], {"question": name}

    def api(path):
        return client.get(
            f"/api/v1/campaigns/{campaign.slug}/{path}", query, headers=headers
        ).json()

    listed = api("labels/")
    run, by_task = listed["run"], {row["task"]: row for row in listed["results"]}
    assert set(run["stale_because"]) == history.changes_since(name, run)

    table = exported(campaign, stale=True, **query).set_index("task")
    assert set(table["run"]) == {run["id"]}
    assert set(table["stale"]) == {bool(run["stale_because"])}
    gold = history.read[run["id"]]["gold"]
    assert table["label"][table["status"] == "checked"].to_dict() == gold
    for task, row in table.astype(object).where(table.notna(), None).iterrows():
        counts = history.counted(name, run, task)
        found = api(f"items/{item(campaign, task).pk}/explanation/")
        assert [row[f"votes_{label}"] for label in labels] == counts
        assert [row[f"probability_{label}"] for label in labels] == found["probabilities"]
        for field in ("label", "status", "rating", "rating_low", "rating_high"):
            assert row.get(field) == found.get(field)
            assert by_task.get(task, found).get(field) == pytest.approx(found.get(field))
        assert row["probability"] == pytest.approx(by_task.get(task, {}).get("probability"))
        assert bool(found["sum"]) == any(counts)
        is_rated = name == "tone" and run["method"] == "auto" and any(counts)
        assert (found.get("rating") is not None) == is_rated
        if found["sum"]:
            assert_adds_up(found, labels)
        if history.random.random() < 0.4:
            page = client.get(url(campaign, "item", item(campaign, task)), query)
            assert_page_says(text_of(page), found, labels, counts)


def assert_formats_agree(campaign, name):
    def download(*what):
        return io.BytesIO(b"".join(exports.export(campaign, *what, question=name).blocks))

    table = exported(campaign, question=name).filter(like="probability")
    with zipfile.ZipFile(download("bundle")) as bundle:
        pd.testing.assert_frame_equal(pd.read_csv(bundle.open("labels.csv"))[table.columns], table)
    for format, read in READERS.items():
        np.testing.assert_allclose(
            read(download("labels", format))[table.columns], table, atol=1e-12
        )


@pytest.mark.parametrize(("seed", "questions"), [(0, 1), (1, 1), (2, 2), (3, 3)])
def test_every_view_of_each_result_agrees_after_every_step(seed, questions, owner, owner_client):
    history = History(seed, owner, QUESTIONS[:questions])
    headers = {"Authorization": f"Bearer {tokens.create(owner, 'test')[1]}"}

    for _ in range(STEPS):
        history.step()
        history.campaign.refresh_from_db()
        for name in history.labels:
            assert_views_agree(history, name, owner_client, headers)

    history.refresh()
    for name in history.labels:
        assert_formats_agree(history.campaign, name)
