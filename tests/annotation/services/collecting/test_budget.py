"""A campaign on a vote budget, through the worker API."""

from collections import Counter
from datetime import timedelta

import pandas as pd
import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

import aggregation
from annotation.errors import Conflict
from annotation.models import Guidance, Refit
from annotation.queries.collecting import budget
from annotation.queries.collecting.savings import savings
from annotation.queries.reviewing import results
from annotation.services.background import performing
from annotation.services.collecting import allocation, refitting
from annotation.services.locking import locked
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns, removal
from tests.support import factories
from tests.support.factories import Voter

pytestmark = pytest.mark.django_db

LABELS = ["Opinion", "Factual"]


def counts(campaign):
    return dict(campaign.items.values_list("task", "vote_count"))


def state(campaign):
    campaign.refresh_from_db()
    return campaign.state


def number_of(voter):
    return int(voter.step["item"]["text"].split()[-1])


def refit(campaign):
    job = refitting.request(campaign)
    performing.perform(job)
    job.refresh_from_db()
    assert job.error == ""
    campaign.refresh_from_db()


def guide(campaign, **values):
    """Act as a refit that found these items worth more votes, and the others worth none."""
    items = budget.standing(campaign)
    tasks = pd.Series(dict(campaign.items.values_list("pk", "task")))
    found = pd.DataFrame({"value": tasks.map(values).fillna(0), "confidence": 0.5})
    found["votes"] = items["counted"] - items["leases"]
    Guidance(campaign=campaign, items=found.to_parquet()).save()
    with locked(campaign):
        allocation.plan(campaign)


def collect(campaign, choose, workers, refit_every=None):
    """Have workers take turns until all are done. `choose` gives a label for an item's number."""
    voters, given = [Voter(campaign) for _ in range(workers)], 0
    while busy := [one for one in voters if one.step["state"] != "done"]:
        for voter in busy:
            if voter.step["state"] == "item" or voter.next()["state"] == "item":
                assert voter.answer(choose(number_of(voter))).status_code == 200
                given += 1
                if refit_every and given % refit_every == 0:
                    refit(campaign)
    campaign.refresh_from_db()


def test_with_no_refit_the_budget_is_spent_evenly_and_the_campaign_closes():
    campaign = factories.opened(6, vote_budget=20)
    collect(campaign, lambda item: "Factual", workers=5)
    assert Counter(counts(campaign).values()) == {3: 4, 4: 2}
    assert campaign.state == "closed"
    assert dict(campaign.items.values_list("task", "even_votes")) == counts(campaign)
    with pytest.raises(Conflict, match="has all the votes"):
        campaigns.open(campaign)


def test_a_vote_runs_the_same_statements_as_without_a_budget():
    def statements(**settings):
        voter = Voter(factories.opened(40, **settings))
        voter.answer()
        with CaptureQueriesContext(connection) as queries:
            for _ in range(10):
                voter.answer()
        # A pick that starts past the last item takes one more.
        return Counter(q["sql"][:25] for q in queries if "leases + 1" not in q["sql"][:50])

    def without_savepoints(found):
        return {sql: count for sql, count in found.items() if "SAVEPOINT" not in sql}

    assert without_savepoints(statements(vote_budget=120)) == without_savepoints(statements())


def test_four_chosen_votes_an_item_are_about_as_accurate_as_five_for_every_item():
    """Simulated votes. Most items are clear, but on some four votes each would end in a tie."""
    size, hard = 48, range(0, 48, 7)
    errs = {item: [item in hard and turn in (0, 2) for turn in range(12)] for item in range(size)}
    recorded = {item: [LABELS[(item + wrong) % 2] for wrong in errs[item]] for item in errs}

    def right(labels):
        return sum(label == LABELS[item % 2] for item, label in enumerate(labels))

    five = [(item, turn, recorded[item][turn]) for item in recorded for turn in range(5)]
    fixed = aggregation.create("dawid-skene").fit_predict(
        pd.DataFrame(five, columns=["task", "worker", "label"])
    )
    campaign = factories.opened(size, vote_budget=4 * size, uses_text=False)
    collect(campaign, lambda item: recorded[item].pop(0), workers=8, refit_every=15)
    got = counts(campaign)
    assert sum(got.values()) == 4 * size
    assert sum(got[f"t{item}"] for item in hard) >= 5 * len(hard)
    performing.perform(campaign.runs.get(method="auto"))
    # The items were stored in the order of their numbers.
    labels = results.item_results(results.result(campaign.asked[0]))["label"]
    assert right(labels.map(dict(enumerate(LABELS)))) >= right(fixed) - 2 == size - 2

    spent, confidence = zip(*savings(campaign).curve, strict=True)
    assert spent == tuple(range(15, 4 * size, 15))
    assert confidence[-1] > confidence[0]
    assert Refit.objects.count() == 1
    assert set(campaign.runs.values_list("kind", flat=True)) == {"labels", "diagnostics"}


def test_the_first_votes_that_were_not_chosen_are_recorded():
    campaign = factories.opened(4, vote_budget=9)
    Voter(campaign).answer_all()
    guide(campaign, t2=1)
    second = Voter(campaign)
    assert number_of(second) == 2
    second.answer()
    assert counts(campaign)["t2"] == 2
    assert set(campaign.items.values_list("even_votes", flat=True)) == {1}


def test_when_refits_stop_the_rest_is_spread_evenly():
    campaign = factories.opened(8, vote_budget=40)
    Voter(campaign).answer_all()
    guide(campaign, t0=100, t1=100)
    collect(campaign, lambda item: "Factual", workers=8)
    assert set(counts(campaign).values()) == {5}
    assert campaign.state == "closed"


def test_slots_that_no_worker_can_take_move_to_other_items():
    campaign = factories.opened(4, vote_budget=8)
    Voter(campaign).answer_all()
    campaign.items.filter(task="t0").update(target=5)
    campaign.items.exclude(task="t0").update(target=1)
    assert Voter(campaign).answer_all()["state"] == "done"
    assert set(counts(campaign).values()) == {2}
    assert state(campaign) == "closed"


def test_the_least_is_kept_for_workers_who_are_yet_to_come():
    campaign = factories.opened(2, vote_budget=4, least_votes=2)
    first = Voter(campaign)
    seen = number_of(first)
    first.answer()
    first.post("stop")
    for _ in range(3):
        one = Voter(campaign)
        one.answer()
        one.post("stop")
    assert counts(campaign) == {f"t{seen}": 2, f"t{1 - seen}": 2}


def test_what_the_most_leaves_unspent_is_saved_and_what_closing_leaves_is_not():
    campaign = factories.opened(3, vote_budget=30, most_votes=2)
    collect(campaign, lambda item: "Factual", workers=4)
    assert (campaign.state, savings(campaign).spent, savings(campaign).saved) == ("closed", 6, 24)

    early = factories.opened(3, vote_budget=30)
    Voter(early).answer_all()
    campaigns.close(early)
    refit(early)
    assert (savings(early).left, savings(early).saved) == (27, 0)


def test_confidence_closes_the_campaign_but_not_on_thin_evidence():
    campaign = factories.opened(10, vote_budget=100, stop_confidence=0.9)
    for _ in range(3):
        assert state(campaign) == "open"
        voter = Voter(campaign)
        while voter.step["state"] == "item":
            voter.answer(LABELS[number_of(voter) % 2])
        refit(campaign)
    assert campaign.state == "closed"
    assert savings(campaign).saved == 100 - sum(counts(campaign).values()) >= 70
    assert min(counts(campaign).values()) >= 2

    # Three unanimous votes on each of two items cannot show errors to be so rare.
    few = factories.opened(2, vote_budget=100, stop_confidence=0.9)
    for _ in range(3):
        Voter(few).answer_all()
    refit(few)
    assert few.state == "open"


def test_abstentions_skips_imports_and_undone_votes_cost_nothing():
    campaign = factories.draft(4, vote_budget=6, content_warning="Care")
    factories.import_votes(campaign, [("t0", "ann", "Factual"), ("bare", "ann", "Factual")])
    campaigns.open(campaign)
    voter = Voter(campaign, "ann")
    voter.answer(None)
    voter.skip()
    assignment = voter.step["assignment"]
    voter.answer()
    assert budget.spent(campaign) == 1
    voter.post("undo", assignment=assignment)
    voter.post("stop")
    assert budget.spent(campaign) == 0
    collect(campaign, lambda item: "Factual", workers=3)
    assert (campaign.state, sum(counts(campaign).values())) == ("closed", 6 + 2)


def test_an_item_that_nobody_can_answer_gives_its_votes_to_the_others():
    campaign = factories.opened(3, vote_budget=6)
    collect(campaign, lambda item: "Factual" if item else None, workers=8)
    assert (counts(campaign)["t0"], budget.spent(campaign)) == (0, 6)
    assert campaign.state == "closed"


def test_an_excluded_workers_votes_were_paid_for_and_are_replaced_within_the_budget(owner):
    check = {"id": "c", "text": "Check 99", "label": "Opinion"}
    campaign = factories.opened(4, vote_budget=6, attention_checks=[check], failures_to_exit=1)
    assert Voter(campaign).answer_all("Factual")["outcome"] == "failed-checks"
    lost = {task for task, count in counts(campaign).items() if count}
    Voter(campaign).answer_all("Opinion")
    assert len(lost) == 2
    assert counts(campaign) == {f"t{n}": 1 + (f"t{n}" in lost) for n in range(4)}
    curation.exclude(campaign, [campaign.workers.last().pk], "Why", owner)
    with pytest.raises(Conflict, match="Raise the budget"):
        curation.replace_excluded_votes(campaign)


def test_erasing_imported_votes_opens_no_slots_beyond_the_budget():
    campaign = factories.draft(2, vote_budget=4)
    factories.import_votes(campaign, [(f"t{n}", "ann", "Factual") for n in range(2)])
    campaigns.open(campaign)
    refit(campaign)
    removal.erase_worker(campaign.workers.get())
    assert (Refit.objects.count(), bytes(Guidance.objects.get().starts)) == (0, b"")
    collect(campaign, lambda item: "Factual", workers=4)
    assert counts(campaign) == {"t0": 2, "t1": 2}


def test_a_late_answer_is_taken_though_a_refit_moved_its_slot():
    campaign = factories.opened(4, vote_budget=8)
    Voter(campaign).answer_all()
    slow = Voter(campaign)
    task = f"t{number_of(slow)}"
    campaign.workers.exclude(item=None).update(lease_ends_at=timezone.now() - timedelta(hours=1))
    Voter(campaign).post("stop")
    guide(campaign, **{other: 1 for other in counts(campaign) if other != task})
    assert campaign.items.get(task=task).target == 1
    assert slow.answer().status_code == 200
    assert counts(campaign)[task] == 2


def test_a_late_answer_that_spends_the_last_vote_brings_no_further_item():
    campaign = factories.opened(2, vote_budget=3)
    Voter(campaign).answer_all()
    slow = Voter(campaign)
    campaign.workers.exclude(item=None).update(lease_ends_at=timezone.now() - timedelta(hours=1))
    assert slow.answer().json()["next"]["state"] == "done"
    assert (state(campaign), budget.spent(campaign)) == ("closed", 3)


def test_items_that_come_and_go_share_the_budget():
    campaign = factories.opened(2, vote_budget=6)
    Voter(campaign).answer_all()
    factories.import_rows(
        campaign, "items", [{"task": f"t{n}", "text": f"Text {n}"} for n in (2, 3)]
    )
    removal.delete_item(campaign.items.get(task="t3"))
    collect(campaign, lambda item: "Factual", workers=3)
    assert counts(campaign) == {"t0": 2, "t1": 2, "t2": 2}


def test_a_budget_can_be_set_changed_and_dropped_during_a_study():
    campaign = factories.opened(3)
    Voter(campaign).answer_all()
    holder = Voter(campaign)
    with pytest.raises(ValidationError, match="4 votes are spent or being answered"):
        campaigns.update(campaign, vote_budget=3)
    campaigns.update(campaign, vote_budget=4)
    assert holder.answer_all()["state"] == "done"
    assert (state(campaign), budget.spent(campaign)) == ("closed", 4)

    campaigns.update(campaign, vote_budget=6)
    campaigns.open(campaign)
    collect(campaign, lambda item: "Factual", workers=2)
    assert (campaign.state, set(counts(campaign).values())) == ("closed", {2})

    campaigns.update(campaign, vote_budget=None)
    assert set(campaign.items.values_list("target", flat=True)) == {5}


def test_a_budget_below_the_least_for_every_item_is_refused_with_the_sum():
    campaign = factories.draft(5, vote_budget=4)
    with pytest.raises(Conflict, match=r"each of the 5 items one vote\. Raise it to at least 5"):
        campaigns.open(campaign)
    with pytest.raises(ValidationError, match=r"5 items 2 votes\. Raise it to at least 10"):
        campaigns.update(campaign, vote_budget=9, least_votes=2)


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"has_right_answer": False}, "vote_budget"),
        ({"studio_prompt": "Draw"}, "vote_budget"),
        ({"least_votes": 3, "most_votes": 2}, "most_votes"),
        ({"stop_confidence": 95}, "stop_confidence"),
        ({"stop_confidence": float("nan")}, "stop_confidence"),
    ],
)
def test_settings_that_make_no_sense_are_refused(given, field):
    with pytest.raises(ValidationError) as refusal:
        factories.draft(0, vote_budget=10, **given)
    assert list(refusal.value.message_dict) == [field]


def test_an_item_is_as_sure_as_its_least_sure_question_and_pairs_need_no_text():
    questions = [
        {"name": "better", "wording": "Which?", "labels": ["A", "B"], "compares_pair": True},
        {"name": "kind", "wording": "Kind?", "labels": ["x", "y", "z"]},
    ]
    campaign = factories.draft(0, questions=questions, vote_budget=100)
    pairs = [{"task": f"t{n}", "text_a": f"a{n}", "text_b": f"b{n}"} for n in range(12)]
    factories.import_rows(campaign, "items", pairs)
    for name, labels in (("better", "AB"), ("kind", "xy")):
        rows = [
            {"task": f"t{n}", "worker": w, "label": labels[n % 2]} for n in range(12) for w in "abc"
        ]
        if name == "kind":
            rows[0]["label"], rows[1]["label"] = "y", "z"
        factories.import_rows(campaign, "votes", rows, question=name, layout="long")
    campaigns.open(campaign)
    refit(campaign)
    found, disputed = budget.guidance(campaign), campaign.items.get(task="t0").pk
    assert (found["confidence"].idxmin(), found["value"].idxmax()) == (disputed, disputed)
    voter = Voter(campaign)
    assert voter.answer_each(better="A", kind="x").status_code == 200
    assert budget.spent(campaign) == 1


def test_refits_are_queued_only_when_there_is_something_new(monkeypatch):
    def queued():
        refitting.request_all_due()
        found = Refit.objects.filter(state="queued").count()
        for job in Refit.objects.all():
            performing.perform(job)
        return found

    Voter(factories.opened(3)).answer_all()
    campaign = factories.opened(4, vote_budget=12)
    assert queued() == 0
    Voter(campaign).answer_all()
    monkeypatch.setattr(refitting, "REST_TO_WORK", 0)
    assert (queued(), queued()) == (1, 0)

    starts, fit = [], aggregation.Auto.fit
    monkeypatch.setattr(
        aggregation.Auto, "fit", lambda *a, **k: starts.append(k["start"]) or fit(*a, **k)
    )
    Voter(campaign).answer_all()
    campaigns.close(campaign)
    assert (queued(), queued()) == (1, 0)
    assert len(starts) == 1 and starts[0]
    assert [spent for spent, _ in savings(campaign).curve] == [4, 8]
