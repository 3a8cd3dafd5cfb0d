"""Several questions, reasons and the order of labels."""

from collections import Counter

import pytest

from annotation.models import Vote, Worker
from annotation.services.setup import campaigns
from annotation.signals import vote_stored
from tests.support.factories import Voter, import_rows, opened

pytestmark = pytest.mark.django_db

SCALE, TOPICS = ["Low", "Medium", "High"], ["Arts", "Law", "Sport", "Trade"]
QUESTIONS = [
    {"name": "bias", "wording": "How biased?", "labels": SCALE, "is_ordered": True},
    {"name": "topic", "wording": "About what?", "labels": TOPICS, "reason": "required"},
]
GOOD = {"bias": "High", "topic": ("Law", "It names a court.")}


def stored():
    votes = Vote.objects.order_by("pk")
    return [(vote.question.label_of(vote.label), vote.reason) for vote in votes]


def test_one_request_stores_every_answer_and_announces_each(django_capture_on_commit_callbacks):
    voter, heard = Voter(opened(questions=QUESTIONS)), []
    assert (voter.step["question"], voter.step["options"]) == ("How biased?", SCALE)
    assert voter.step["questions"][1] == {
        "name": "topic",
        "text": "About what?",
        "options": TOPICS,
        "ordered": False,
        "compares_pair": False,
        "reason": "required",
    }

    def receiver(vote, **kwargs):
        heard.append(vote)

    vote_stored.connect(receiver)
    with django_capture_on_commit_callbacks(execute=True):
        voter.answer_each(**GOOD)
    vote_stored.disconnect(receiver)

    assert stored() == [("High", ""), ("Law", "It names a court.")]
    assert heard == list(Vote.objects.order_by("pk"))
    assert (Worker.objects.get().answered, voter.step["progress"]["position"]) == (1, 2)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"bias": "High"}, "(topic) is missing"),
        (GOOD | {"bias": "Huge"}, "bias: 'Huge' is not a label"),
        (GOOD | {"mood": "High"}, "no question 'mood'"),
        (GOOD | {"topic": "Law"}, "give a reason"),
        (GOOD | {"topic": ("Law", " \n")}, "give a reason"),
        (GOOD | {"topic": ("Law", "x" * 2001)}, "2000 characters"),
        (GOOD | {"bias": ("High", "Why not")}, "does not ask for a reason"),
    ],
)
def test_one_bad_answer_is_named_and_none_is_stored(answers, cause):
    voter = Voter(opened(questions=QUESTIONS))
    response = voter.answer_each(**answers)
    assert (response.status_code, stored()) == (400, [])
    assert cause in response.json()["error"]["message"]
    assert voter.answer_each(**GOOD).status_code == 200


@pytest.mark.parametrize(
    "body",
    [
        {"label": "High"},
        {"label": "High", "answers": {}},
        {"answers": ["High"]},
        {"answers": {"bias": "High", "topic": "Law"}},
        {"answers": {"bias": {}, "topic": None}},
    ],
)
def test_a_body_of_the_wrong_shape_is_refused(body):
    voter = Voter(opened(questions=QUESTIONS))
    assert voter.post("answer", assignment=voter.step["assignment"], **body).status_code == 400


def test_no_reason_is_owed_for_not_knowing_and_one_label_fills_the_slot():
    campaign = opened(items=1, questions=QUESTIONS)
    assert Voter(campaign).answer_each(bias="Low", topic=None).status_code == 200
    assert Voter(campaign).answer_each(bias=None, topic=None).status_code == 200
    item = campaign.items.get()
    assert (item.vote_count, item.abstentions) == (1, 1)


def test_a_single_question_takes_its_reason_beside_the_label():
    voter = Voter(opened(reason="optional"))
    voter.answer(reason=" It has a date. ")
    voter.answer()
    assert stored() == [("Factual", "It has a date."), ("Factual", "")]


def test_a_retry_must_match_in_every_label_and_reason():
    voter = Voter(opened(questions=QUESTIONS))
    step = voter.step
    statuses = []
    for answers in (GOOD, GOOD, GOOD | {"bias": "Low"}, GOOD | {"topic": ("Law", "Else")}):
        voter.step = step
        statuses.append(voter.answer_each(**answers).status_code)
    assert (statuses, len(stored())) == ([200, 200, 409, 409], 2)


def test_labels_stand_in_each_place_equally_often_and_a_scale_is_at_most_reversed():
    campaign = opened(items=1, votes_per_item=8, questions=QUESTIONS)
    shown = []
    for _ in range(8):
        voter = Voter(campaign)
        shown += [question["options"] for question in voter.step["questions"]]
        voter.answer_each(**GOOD)

    assert shown[::2] == [SCALE, SCALE[::-1]] * 4
    places = Counter(place for order in shown[1::2] for place in enumerate(order))
    assert list(places.values()) == [2] * 16
    assert shown == [
        [vote.question.labels[code] for code in vote.question.orders[vote.shown_order]]
        for vote in campaign.votes.order_by("pk")
    ]


def test_each_question_records_its_own_wording():
    campaign = opened(questions=QUESTIONS)
    voter = Voter(campaign)
    campaigns.update(campaign, questions=[{"name": "bias"}, {"name": "topic", "wording": "On?"}])
    voter.answer_each(**GOOD)
    voter.answer_each(**GOOD)
    assert [vote.wording for vote in campaign.votes.order_by("pk")] == [0, 0, 0, 1]


def test_a_check_asks_every_question_and_grades_the_one_it_names():
    check = {"id": "p", "text": "A trial began.", "question": "topic", "label": "Law"}
    voter = Voter(opened(questions=QUESTIONS, practice=[check]))
    step = voter.step
    assert voter.answer_each(topic=GOOD["topic"]).status_code == 400

    feedback = voter.answer_each(**GOOD).json()["feedback"]

    assert feedback == {"correct": True, "question": "topic", "label": "Law", "text": ""}
    voter.step = step
    assert voter.answer_each(**GOOD).json()["feedback"] == feedback
    assert stored() == []


def test_a_worker_moves_on_when_an_import_answers_part_of_their_item():
    campaign = opened(items=2, questions=QUESTIONS)
    voter = Voter(campaign, "p1")
    held = Worker.objects.get().item
    import_rows(campaign, "votes", [{"task": held.task, "worker": "p1", "label": "Low"}])

    assert voter.answer_each(**GOOD).status_code == 409
    assert voter.next()["item"]["text"] != held.text
    assert voter.answer_each(**GOOD).status_code == 200
    assert voter.step["outcome"] == "done"
    assert not campaign.items.filter(leases__gt=0).exists()
