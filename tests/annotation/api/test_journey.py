import pytest
from django.test import Client

from annotation.models import Exclusion, Run, Worker
from annotation.services.setup import campaigns
from tests.support.factories import Voter, draft, finish_jobs, import_rows, opened
from tests.support.review import exported

pytestmark = pytest.mark.django_db

CHECK = {"id": "check", "text": "Choose Opinion.", "label": "Opinion"}
PRACTICE = {"id": "try", "text": "Try this.", "label": "Factual", "feedback": "It can be checked."}


def test_the_template_mixes_in_one_check_and_asks_the_stance_last():
    campaign = opened(items=12, template="opinion-vs-factual")
    voter, seen = Voter(campaign), []
    while voter.step["state"] == "item":
        seen.append((voter.step["progress"], "attention" in voter.step["item"]["text"]))
        voter.answer("Opinion")

    assert seen == [({"position": n, "total": 13}, n == 7) for n in range(1, 14)]
    assert voter.step["state"] == "survey"
    voter.post("survey", answers={"stance": "Very conservative"})
    worker = Worker.objects.get()
    assert (voter.step["outcome"], worker.leaning, worker.attention_results) == ("done", 1, [True])
    assert campaign.votes.count() == 12


def test_a_draft_lets_nobody_in():
    campaign = draft()
    response = Client().post(f"/api/v1/work/{campaign.key}/join/", {}, "application/json")
    assert (response.status_code, campaign.workers.count()) == (409, 0)


def test_no_item_is_leased_before_consent_and_refusing_is_final():
    campaign = opened(consent="May we?")
    agreeing, refusing = Voter(campaign), Voter(campaign, "p1")
    assert agreeing.step["state"] == "consent"
    assert not campaign.items.filter(leases__gt=0).exists()

    agreeing.post("consent", agrees=True)
    refusing.post("consent", agrees=False)
    refusing.post("consent", agrees=True)

    assert agreeing.step["state"] == "item"
    assert refusing.step["outcome"] == Voter(campaign, "p1").step["outcome"] == "no-consent"


def test_practice_gives_feedback_and_stores_no_vote():
    campaign = opened(practice=[PRACTICE])
    voter = Voter(campaign)
    assert voter.step["practice"]

    feedback = voter.answer("Opinion").json()["feedback"]

    assert feedback == {
        "correct": False,
        "question": "q1",
        "label": "Factual",
        "text": "It can be checked.",
    }
    assert voter.step["progress"] == {"position": 1, "total": 3}
    assert (campaign.votes.count(), Worker.objects.get().attention_results) == (0, [])


def test_a_failed_check_sent_three_times_is_one_failure():
    voter = Voter(
        opened(items=3, attention_checks=[CHECK, CHECK | {"id": "b"}], failures_to_exit=2)
    )
    voter.answer()
    assignment = voter.step["assignment"]
    assert voter.step["item"]["text"] == CHECK["text"]

    replies = [voter.answer("Factual", assignment=assignment) for _ in range(3)]

    assert [set(reply.json()) for reply in replies] == [{"next"}] * 3
    assert (Worker.objects.get().attention_results, voter.step["state"]) == ([False], "item")


def test_enough_failed_checks_end_the_task():
    voter = Voter(opened(items=4, attention_checks=[CHECK], failures_to_exit=1))
    assert voter.answer_all("Factual")["outcome"] == "failed-checks"
    assert Worker.objects.get().answered == 2


def test_the_votes_of_someone_stopped_by_the_checks_neither_count_nor_fill_slots():
    campaign = opened(items=4, votes_per_item=1, attention_checks=[CHECK], failures_to_exit=1)
    careless = Voter(campaign, "careless")
    careless.answer_all("Factual")

    exclusion = Exclusion.objects.get()
    assert (str(exclusion.worker), exclusion.made_by) == ("careless", Exclusion.BY_RULE)
    assert exclusion.reason.startswith("Failed 1 attention check,")
    Voter(campaign, "careful").answer_all("Opinion")
    finish_jobs()

    campaign.refresh_from_db()
    assert campaign.state == "closed"
    assert exported(campaign)[["votes_Opinion", "votes_Factual"]].values.tolist() == [[1, 0]] * 4


def test_a_vote_records_the_wording_that_came_with_its_item():
    campaign = opened(question="Is it so?")
    voter = Voter(campaign)
    campaigns.update(campaign, question="Is it not so?")

    assert voter.step["question"] == "Is it so?"
    voter.answer()
    assert voter.step["question"] == "Is it not so?"
    voter.answer()

    assert exported(campaign, "votes")["wording"].tolist() == ["Is it so?", "Is it not so?"]


def test_option_order_is_balanced_fixed_and_recorded():
    campaign = opened()
    voters = [Voter(campaign) for _ in range(4)]
    orders = [voter.step["options"] for voter in voters]
    for voter in voters:
        voter.answer("Factual")

    assert orders == [["Opinion", "Factual"], ["Factual", "Opinion"]] * 2
    assert [voter.step["options"] for voter in voters] == orders
    recorded = campaign.votes.order_by("pk").values_list("label", "shown_order")
    assert list(recorded) == [(1, 0), (1, 1)] * 2


def test_the_survey_can_be_skipped_but_not_answered_wrongly():
    voter = Voter(opened(template="opinion-vs-factual", survey_comes_first=True))
    assert voter.post("survey", answers={"stance": "Purple"}).status_code == 400
    assert voter.post("survey", answers={"age": "30"}).status_code == 400
    assert voter.post("survey", answers={}).status_code == 200
    assert (voter.step["state"], Worker.objects.get().leaning) == ("item", None)


def test_whoever_gives_the_closing_vote_is_still_asked_the_survey():
    campaign = opened(items=1, votes_per_item=1, template="opinion-vs-factual")
    voter = Voter(campaign)
    assert voter.answer_all()["survey"] == campaign.survey
    finish_jobs()

    voter.post("survey", answers={"stance": "Moderate"})

    assert "survey" not in voter.step
    assert Worker.objects.get().leaning == 0.5
    assert Run.objects.get(state="queued").kind == "diagnostics"


def test_an_unpaid_worker_can_carry_on_when_items_are_added():
    campaign = opened(items=1)
    voter = Voter(campaign)
    voter.answer_all()
    import_rows(campaign, "items", [{"task": "new", "text": "A new one"}])
    assert voter.next()["progress"] == {"position": 2, "total": 2}


def test_removing_a_check_does_not_strand_whoever_is_looking_at_it():
    campaign = opened(items=2, attention_checks=[CHECK])
    voter = Voter(campaign)
    voter.answer()
    campaigns.update(campaign, attention_checks=[])
    assert voter.answer().status_code == 409
    assert voter.next()["item"]["text"].startswith("Text")
