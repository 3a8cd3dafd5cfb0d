"""Campaigns with several questions, more than two labels, pairs and context."""

import io
import zipfile

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from annotation.models import Campaign, Item, Vote
from tests.support import factories

STUDY = "campaigns/study/"
SCALE = ["Low", "Middle", "High"]
QUESTIONS = [
    {"name": "biased", "wording": "Is it biased?", "labels": ["No", "Yes"]},
    {"name": "tone", "wording": "How heated?", "labels": SCALE, "is_ordered": True},
]
ANSWERS = {
    "biased": {"t0": ["Yes", "Yes", None], "t1": ["No", "No", "No"]},
    "tone": {"t0": ["High", "High", "Middle"], "t1": ["Low", None, "Low"]},
}


@pytest.fixture
def study(api):
    api.post("campaigns/", {"slug": "study", "questions": QUESTIONS}, 201)
    for name, by_task in ANSWERS.items():
        votes = [
            {"task": task, "worker": f"w{worker}", "label": label}
            for task, labels in by_task.items()
            for worker, label in enumerate(labels)
        ]
        assert api.post(f"{STUDY}votes/?question={name}", {"votes": votes}, 201)["new_votes"] == 6
    return Campaign.objects.get()


@pytest.fixture
def closed_study(api, study):
    api.post(STUDY + "close/")
    factories.finish_jobs()


def test_questions_are_read_changed_and_sent_back(api):
    created = api.post("campaigns/", {"slug": "study", "questions": QUESTIONS}, 201)
    assert (created["question"], created["labels"]) == ("Is it biased?", ["No", "Yes"])
    first, second = created["questions"]
    assert second == second | QUESTIONS[1] | {"result": None, "recommended_method": "auto"}

    changed = api.patch(STUDY, {"questions": [second | {"reason": "required"}, first]})
    assert changed["questions"] == [second | {"reason": "required"}, first]
    assert (changed["labels"], changed["is_ordered"]) == (SCALE, True)
    assert api.get("campaigns/")["results"][0]["labels"] == SCALE

    renamed = api.patch(STUDY, {"questions": [{"name": "heat", "stored_name": "tone"}]})
    assert renamed["questions"] == [second | {"name": "heat", "reason": "required"}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"questions": []}, "from 1 to 10 questions"),
        ({"questions": [{"name": "biased"}]}, "cannot be removed"),
        ({"questions": [{"name": "biased"}, {"name": "tone", "labels": ["A", "B"]}]}, "are votes"),
        ({"questions": [{"name": "biased", "lables": []}]}, "lables: Unknown here"),
        ({"questions": QUESTIONS, "question": "Another?"}, "only once"),
        ({"labels": list("abcdefghijklmnopqrstu")}, "no more than 20"),
        ({"context_fields": [{"name": "thread", "format": "html"}]}, "not a valid choice"),
        (
            {"practice": [{"id": "p", "text": "T", "label": "No", "question": "tone"}]},
            "'No' is not",
        ),
        ({"practice": [{"id": "p", "text": "T", "label": "No", "question": "x"}]}, "no question"),
        ({"practice": [{"id": "p", "text": "", "label": "No", "pair": ["A"]}]}, "two texts"),
    ],
)
def test_a_bad_question_or_check_is_named_and_nothing_changes(api, study, change, cause):
    before = api.get(STUDY)
    assert cause in api.patch(STUDY, change, 400)["error"]["message"]
    assert api.get(STUDY) == before


def test_context_a_warning_and_checks_with_pairs_are_settings(api, study):
    check = {"id": "c", "text": "", "label": "High", "question": "tone", "pair": ["A", "B"]}
    changes = {"content_warning": "Insults", "practice": [check | {"context": {"thread": "Hi"}}]}
    changed = api.patch(STUDY, changes | {"context_fields": [{"name": "thread"}]})
    assert changed == changed | changes | {"context_fields": [{"name": "thread", "format": "text"}]}


def test_counts_are_those_of_the_question_asked_for(api, study):
    def counts(path):
        return [(row["label_votes"], row["abstentions"]) for row in api.every(STUDY + path)]

    assert counts("items/") == [([0, 2], 1), ([3, 0], 0)]
    assert counts("items/?question=tone&limit=1") == [([0, 1, 2], 0), ([2, 0, 0], 1)]
    assert counts("workers/") == [([1, 1], 0), ([1, 1], 0), ([1, 0], 1)]
    assert counts("workers/?question=tone") == [([1, 0, 1], 0), ([0, 0, 1], 1), ([1, 1, 0], 0)]
    assert api.get(STUDY + "progress/")["label_votes"] == [3, 2]
    assert api.get(STUDY + "progress/?question=tone")["label_votes"] == [2, 1, 2]


@pytest.mark.parametrize(
    "path", ["items", "workers", "votes", "progress", "runs", "labels", "diagnostics", "export"]
)
def test_an_unknown_question_is_named_with_the_known_ones(api, study, path):
    error = api.get(f"{STUDY}{path}/?question=mood", 404)["error"]
    assert error["message"] == "There is no question 'mood' here. Use biased, tone."


@pytest.mark.parametrize("limit", [1, 2, 3, 5])
def test_paging_gives_every_answer_once_wherever_a_page_ends(api, study, limit):
    def listed(query=""):
        rows = api.every(f"{STUDY}votes/?limit={limit}{query}")
        return [(row["outside_id"], row["task"], row["question"], row["label"]) for row in rows]

    sent = [
        (f"w{worker}", task, name, ANSWERS[name][task][worker])
        for worker in range(3)
        for task in ("t0", "t1")
        for name in ANSWERS
    ]
    assert listed() == sent
    for name in ANSWERS:
        assert listed(f"&question={name}") == [vote for vote in sent if vote[2] == name]
    item = api.id_of(STUDY + "items/?task=t1")
    assert listed(f"&item={item}") == [vote for vote in sent if vote[1] == "t1"]


def test_a_label_off_the_scale_stores_no_vote(api, study):
    votes = [{"task": "t0", "worker": name, "label": name} for name in ("High", "Yes")]
    error = api.post(STUDY + "votes/?question=tone", {"votes": votes}, 400)["error"]
    assert "'Yes'" in error["message"]
    assert Vote.with_staged.count() == 12


def test_each_question_has_its_own_gold(api, study):
    path = f"{STUDY}items/{api.id_of(STUDY + 'items/?task=t0')}/"
    api.patch(path, {"gold": "Yes"})
    api.patch(path + "?question=tone", {"gold": "Yes"}, 400)
    held_out = {"items": [{"task": "t0", "gold": "High"}], "hold_out": True}
    api.post(STUDY + "items/?question=tone", held_out, 201)
    shown = [api.get(path + query) for query in ("", "?question=tone")]
    assert [(one["gold"], one["gold_is_held_out"]) for one in shown] == [
        ("Yes", False),
        ("High", True),
    ]


def test_a_file_is_imported_for_a_question_which_can_be_corrected(api, study):
    content = b"task,worker,label,reason\nt0,w9,Middle,Some shouting\n"
    upload = api.upload(STUDY + "imports/?question=biased", "votes", "v.csv", content)
    path = f"{STUDY}imports/{upload['id']}/"
    assert upload["options"]["question"] == "biased"
    api.get(path + "preview/", 400)
    api.patch(path, {"question": "tone"})
    api.post(path + "start/", status=202)
    factories.finish_jobs()
    vote = api.every(STUDY + "votes/")[-1]
    assert (vote["question"], vote["label"], vote["reason"]) == ("tone", "Middle", "Some shouting")


def test_a_scale_has_probabilities_for_every_label_and_a_rating(api, closed_study):
    page = api.get(STUDY + "labels/?question=tone")
    high, low = page["results"]
    assert page["run"]["id"] == api.get(STUDY)["questions"][1]["result"]
    assert (high["label"], high["label_votes"], low["label"]) == ("High", [0, 1, 2], "Low")
    assert high["probabilities"][2] == high["probability"]
    assert sum(high["probabilities"]) == pytest.approx(1)
    assert low["rating"] < high["rating"]
    assert high["rating_low"] < high["rating"] < high["rating_high"]
    assert api.get(STUDY + "labels/")["results"][0]["rating"] is None

    explained = api.get(f"{STUDY}items/{high['item']}/explanation/?question=tone")
    assert [row["label"] for row in explained["results"]] == ANSWERS["tone"]["t0"]
    for name in ("probabilities", "rating", "mean"):
        assert explained[name] == pytest.approx(high[name])
    assert len(explained["sum"]["scores"]) == 3


def test_a_run_implies_its_question(api, closed_study):
    run = api.id_of(STUDY + "runs/?question=tone&method=majority")
    assert api.get(f"{STUDY}runs/{run}/")["question"] == "tone"
    assert [row["label"] for row in api.every(f"{STUDY}labels/?run={run}&limit=1")] == [
        "High",
        "Low",
    ]
    assert api.get(f"{STUDY}runs/{run}/compare/")["after"]["counts"] == [1, 0, 1, 0]
    assert api.every(f"{STUDY}runs/{run}/workers/")[0]["weights"] == [1, 1, 1]
    for query in (f"run={run}", "question=tone"):
        file = io.BytesIO(api.send("get", f"{STUDY}export/?{query}", status=200).getvalue())
        assert pd.read_csv(file)["label"].tolist() == ["High", "Low"]
    refusal = api.get(f"{STUDY}labels/?run={run}&question=biased", 404)
    assert "of the question 'tone'" in refusal["error"]["message"]


def test_runs_are_started_for_a_question(api, closed_study):
    worker = api.id_of(STUDY + "workers/?outside_id=w0")
    bodies = {"runs": {"method": "majority"}, "what-if": {"workers": [worker]}, "diagnostics": None}
    started = [api.post(f"{STUDY}{to}/?question=tone", body, 202) for to, body in bodies.items()]
    factories.finish_jobs()
    finished = [api.get(f"{STUDY}runs/{run['id']}/") for run in started]
    assert [(run["question"], run["state"]) for run in finished] == [("tone", "succeeded")] * 3
    assert api.get(STUDY + "diagnostics/?question=tone") == finished[-1]
    assert api.get(STUDY + "diagnostics/")["question"] == "biased"
    queued = api.post(STUDY + "refresh/", status=202)["runs"]
    assert {run["question"] for run in queued} == {"biased", "tone"}


def test_a_method_that_needs_two_labels_says_so(api, study):
    needs_two = {method["name"]: method["needs_two_labels"] for method in api.every("methods/")}
    assert (needs_two["confirmation-bias"], needs_two["auto"]) == (True, False)
    body = {"method": "confirmation-bias"}
    refusal = api.post(STUDY + "runs/?question=tone", body, 400)
    assert "needs two labels" in refusal["error"]["message"]
    api.post(STUDY + "runs/", body, 202)


def test_votes_on_a_pair_say_what_was_shown(api):
    question = {"wording": "Which?", "labels": ["A", "Tie", "B"], "compares_pair": True}
    settings = {"slug": "study", "questions": [question | {"reason": "optional"}]}
    api.post("campaigns/", settings, 201)
    pairs = [{"task": f"p{n}", "text_a": "Tea", "text_b": "Coffee"} for n in range(30)]
    assert "half a pair" in str(
        api.post(STUDY + "items/", {"items": [pairs[0] | {"text_b": ""}]}, 400)
    )
    api.post(STUDY + "items/", {"items": pairs}, 201)
    assert {(row["kind"], row["text_b"]) for row in api.every(STUDY + "items/")} == {
        ("pair", "Coffee")
    }
    api.post(STUDY + "open/")
    voter = factories.Voter(Campaign.objects.get())
    while voter.step["state"] == "item":
        assert voter.answer("A", reason=voter.step["item"]["pair"][0]["text"]).status_code == 200

    names = ("reason", "sides_were_swapped", "label")
    assert {
        (*map(vote.get, names), *vote["shown_order"]) for vote in api.every(STUDY + "votes/")
    } == {
        ("Tea", False, "A", "A", "Tie", "B"),
        ("Coffee", True, "B", "B", "Tie", "A"),
    }


def test_both_images_of_a_pair_are_downloaded(api):
    factories.draft(0, slug="study", owner=api.user)
    archive, pictures = io.BytesIO(), {}
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("items.csv", "task,image_a,image_b\np,red.png,blue.png\n")
        for colour in ("red", "blue"):
            Image.new("RGB", (2, 2), colour).save(picture := io.BytesIO(), "PNG")
            files.writestr(f"{colour}.png", pictures.setdefault(colour, picture.getvalue()))
    upload = api.upload(STUDY + "imports/", "items", "pairs.zip", archive.getvalue())
    api.post(f"{STUDY}imports/{upload['id']}/start/", status=202)
    factories.finish_jobs()

    (item,) = api.every(STUDY + "items/")
    sides = [api.send("get", item[side], status=200).getvalue() for side in ("image_a", "image_b")]
    assert sides == list(pictures.values())
    assert "?side=a" in api.get(f"{STUDY}items/{item['id']}/image/", 404)["error"]["message"]


def test_a_skip_is_counted_apart_from_the_answers(api):
    campaign = factories.draft(0, slug="study", owner=api.user)
    api.post(STUDY + "items/", {"items": [{"task": "t", "text": "T", "warning": "Insults"}]}, 201)
    api.post(STUDY + "open/")
    voter = factories.Voter(campaign)
    assert voter.post("skip", assignment=voter.step["assignment"]).status_code == 200
    (item,), (worker,) = api.every(STUDY + "items/"), api.every(STUDY + "workers/")
    assert item["warning"] == "Insults"
    for counted in (item, worker, api.get(STUDY + "progress/")):
        assert (counted["skips"], counted["abstentions"]) == (1, 0)


def test_an_own_column_stays_one_though_a_file_would_read_it_as_a_warning_or_a_side(api):
    factories.draft(0, slug="study", owner=api.user)
    item = {"task": "t", "text": "T", "columns": {"warning": "none", "text_a": "A"}}
    api.post(STUDY + "items/", {"items": [item]}, 201)
    assert list(Item.objects.values_list("columns", "warning")) == [(item["columns"], "")]
    api.post(STUDY + "items/", {"items": [item | {"task": "u", "warning": "Insults"}]}, 400)


def test_queries_do_not_grow_with_the_rows(api, closed_study):
    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            api.get(STUDY + path)
        return len(captured)

    for name in ("items", "workers", "votes", "labels"):
        path = f"{name}/?question=tone"
        assert queries(path + "&limit=1") == queries(path)


def test_a_worker_is_described_on_a_scale(api):
    campaign = factories.opened(20, slug="study", owner=api.user, questions=QUESTIONS)
    answers = {"biased": {"label": "No"}, "tone": {"label": "High"}}
    for voter in (factories.Voter(campaign, name) for name in ("ann", "bob")):
        while voter.step["state"] == "item":
            voter.post("answer", assignment=voter.step["assignment"], answers=answers)
    worker = api.id_of(STUDY + "workers/?outside_id=ann")
    conduct = api.get(f"{STUDY}workers/{worker}/conduct/?question=tone")
    assert (conduct["votes"], conduct["streak"]["label"]) == (20, "High")

    run = api.post(STUDY + "diagnostics/?question=tone", status=202)
    factories.finish_jobs()
    rows = api.every(f"{STUDY}runs/{run['id']}/workers/")
    assert [row["learned"]["votes"] for row in rows] == [20, 20]
