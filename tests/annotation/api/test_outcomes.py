"""Who finished, who is paid and who failed."""

from decimal import Decimal

import pytest

from annotation.models import Exclusion
from annotation.queries.recruiting import pay
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns
from tests.support import prolific
from tests.support.factories import Voter, import_votes, opened

pytestmark = pytest.mark.django_db

ANN, BOB, FIRST, SECOND = (digit * 24 for digit in "ab12")
CHECK = {"id": "check", "text": "Choose Opinion.", "label": "Opinion"}
PRACTICE = {"id": "try", "text": "Try this.", "label": "Factual"}
SURVEY = [{"id": "why", "text": "Why?", "kind": "text", "options": [], "required": True}]
STROKE = {"coords": [10, 10, 500, 400], "color": "#1c1e23", "width": 10}


def paid(items=4, **fields):
    return opened(items, platform="prolific", platform_options=prolific.CODES, **fields)


def enter(campaign, person=ANN, study=FIRST, session=None):
    ids = {"STUDY_ID": study, "SESSION_ID": session or person[:12] + study[:12]}
    return Voter(campaign, params={"PROLIFIC_PID": person} | ids)


def listed(campaign):
    return pay.table(campaign)[["worker", "study", "outcome", "answers"]].values.tolist()


def bonuses(campaign):
    lists = pay.prolific_lists(campaign, bonus=Decimal(1), bonus_per_answer=Decimal("0.1"))
    return {one.study: one.bonuses for one in lists}


def test_a_second_study_is_new_work_with_its_own_checks_and_pay():
    campaign = paid(5, items_per_worker=3, attention_checks=[CHECK])
    first = enter(campaign)
    first.answer_all("Opinion")

    second = enter(campaign, study=SECOND)
    assert second.step["progress"] == {"position": 1, "total": 3}
    # The first study's link and tab still show its exit, and leave the new work alone.
    assert enter(campaign).step["exit"] == first.next()["exit"] != {}
    assert (
        first.post("answer", assignment=second.step["assignment"], label="Opinion").status_code
        == 409
    )
    second.answer_all("Opinion")

    assert bonuses(campaign) == {FIRST: [f"{ANN},1.30"], SECOND: [f"{ANN},1.20"]}
    assert pay.table(campaign)["checks_passed"].tolist() == [1, 1]
    assert enter(campaign, study="3" * 24).step["exit"]["code"] == "NOTHING"


def test_work_is_listed_under_the_study_that_it_was_done_in():
    campaign = paid()
    abandoned = enter(campaign)
    enter(campaign, study=SECOND).answer_all()
    assert listed(campaign) == [[ANN, FIRST, "left-early", 0], [ANN, SECOND, "done", 4]]
    assert (abandoned.next()["exit"], list(bonuses(campaign))) == ({}, [SECOND])


def test_two_submissions_in_one_study_make_one_line():
    campaign = paid(items_per_worker=2)
    for session in ("c" * 24, "d" * 24):
        enter(campaign, session=session).answer_all()
    assert bonuses(campaign) == {FIRST: [f"{ANN},2.40"]}


def test_a_sketch_from_an_earlier_study_is_not_paid_again():
    campaign = paid(0, template="sketch-inspiration")
    outcomes = []
    for study, strokes in ((FIRST, 1), (SECOND, 0), ("3" * 24, 2)):
        artist = enter(campaign, study=study)
        if strokes:
            body = {"strokes": [STROKE] * strokes}
            artist.client.post(
                f"{artist.base}sketch/", body, "application/json", headers=artist.headers
            )
        artist.post("stop")
        outcomes.append(artist.step["outcome"])
    assert outcomes == ["done", "nothing-left", "done"]


@pytest.mark.parametrize("earlier", ["practice", "survey", "imported votes"])
def test_nothing_but_answers_to_items_is_work(earlier):
    steps = {"practice": {"practice": [PRACTICE]}, "survey": {"survey": SURVEY}}.get(earlier, {})
    campaign = paid(2, votes_per_item=1, survey_comes_first=True, **steps)
    if earlier == "imported votes":
        import_votes(campaign, [("t0", ANN, "Factual")])
    quick, late = enter(campaign, BOB), enter(campaign)
    for voter in (quick, late):
        if earlier == "survey":
            voter.post("survey", answers={"why": "Because."})
        elif earlier == "practice":
            voter.answer()
    campaigns.close(campaign)

    assert late.next()["exit"]["code"] == "NOTHING"
    assert bonuses(campaign) == {}


def test_leaving_during_a_pause_asks_the_checks_and_is_leaving_early():
    campaign = paid(attention_checks=[CHECK])
    voter = enter(campaign)
    campaigns.pause(campaign)
    voter.answer()

    voter.post("stop")
    assert voter.step["item"]["text"] == CHECK["text"]
    voter.answer("Opinion")

    assert (voter.step["outcome"], voter.step["exit"]) == ("left-early", {})
    assert (listed(campaign), bonuses(campaign)) == ([[ANN, FIRST, "left-early", 1]], {})


@pytest.mark.parametrize("why", ["share done", "told to wait", "unpaid"])
def test_stopping_is_finishing_where_no_work_was_turned_down(why):
    campaign = opened(2) if why == "unpaid" else paid(2, votes_per_item=1)
    voter = enter(campaign)
    if why == "share done":
        campaigns.update(campaign, items_per_worker=1)
        campaigns.pause(campaign)
    other = enter(campaign, BOB)
    voter.answer()
    other.post("stop")

    voter.post("stop")

    assert voter.step["outcome"] == "done"


def test_an_excluded_worker_gets_no_more_items_and_keeps_their_pay(owner):
    campaign = paid()
    voter, idle = enter(campaign), enter(campaign, BOB)
    voter.answer()

    curation.exclude(campaign, [worker.pk for worker in campaign.workers.all()], "Why", owner)

    assert not campaign.items.filter(leases__gt=0).exists()
    assert voter.answer().status_code == 409
    assert [one.next()["outcome"] for one in (voter, idle)] == ["done", "nothing-left"]
    assert enter(campaign, study=SECOND).step["outcome"] == "nothing-left"
    assert bonuses(campaign) == {FIRST: [f"{ANN},1.10"]}


def test_correcting_a_check_regrades_everyone_and_takes_no_exit_back():
    mistaken = CHECK | {"label": "Factual"}
    campaign = paid(attention_checks=[mistaken], failures_to_exit=1)
    honest, finished, at_work = (enter(campaign, digit * 24) for digit in "abc")
    assert honest.answer_all("Opinion")["outcome"] == "failed-checks"
    finished.answer_all("Factual")
    for _ in range(3):
        at_work.answer("Factual")

    campaigns.update(campaign, attention_checks=[CHECK])

    assert pay.table(campaign)["checks_passed"].tolist() == [1, 0, 0]
    assert bonuses(campaign) == {FIRST: [f"{ANN},1.20\n{BOB},1.40"]}
    outcomes = [voter.next()["outcome"] for voter in (honest, finished, at_work)]
    assert outcomes == ["done", "done", "failed-checks"]
    assert [str(one.worker) for one in Exclusion.objects.filter(undone_at=None)] == ["c" * 24]


def test_rewriting_a_check_regrades_nobody_and_asks_again_whoever_is_reading_it():
    campaign = paid(attention_checks=[CHECK], failures_to_exit=1)
    honest, careless, reading = (enter(campaign, digit * 24) for digit in "abc")
    honest.answer_all("Opinion")
    careless.answer_all("Factual")
    for _ in range(2):
        reading.answer()

    campaigns.update(campaign, attention_checks=[CHECK | {"text": "Factual!", "label": "Factual"}])

    assert pay.table(campaign)["checks_passed"].tolist() == [1, 0, 0]
    assert careless.next()["outcome"] == "failed-checks"
    assert reading.answer("Opinion").status_code == 409
    assert reading.next()["item"]["text"] == "Factual!"


@pytest.mark.parametrize(
    "edit",
    [
        {"practice": [PRACTICE]},
        {"attention_checks": [CHECK]},
        {"consent": "May we?"},
        {"survey": SURVEY},
        None,
    ],
    ids=lambda edit: next(iter(edit or ["pause"])),
)
def test_no_later_change_takes_the_exit_from_someone_who_finished(edit):
    campaign = opened(platform_options={"code": "C1"})
    voter = Voter(campaign)
    last = voter.answer_all()

    campaigns.update(campaign, **edit) if edit else campaigns.pause(campaign)

    assert voter.next() == last | {"can_undo": bool(edit)}


def test_going_back_from_the_last_screen_leaves_someone_finished():
    campaign = opened(1, platform_options={"code": "C1"})
    voter = Voter(campaign)
    assignment = voter.step["assignment"]
    voter.answer()

    voter.post("undo", assignment=assignment)
    assert (voter.step["state"], pay.table(campaign)["outcome"].tolist()) == ("item", ["done"])
    campaigns.close(campaign)

    assert voter.next()["exit"] == {"code": "C1"}


def test_spaces_alone_do_not_answer_a_required_question():
    voter = Voter(opened(survey=SURVEY, survey_comes_first=True))
    assert voter.post("survey", answers={"why": " \n"}).status_code == 400
