import json
from datetime import timedelta

import pytest
from django.utils import timezone

import aggregation
from aggregation.simulation import simulate
from annotation.errors import Conflict, InputError
from annotation.models import Result, Run
from annotation.queries.background import health
from annotation.queries.reviewing import methods, results
from annotation.services.background import housekeeping, jobs, performing
from annotation.services.reviewing import analysis, runs
from annotation.services.setup import campaigns
from tests.support.factories import Voter, closed, draft, finish_jobs, import_rows, import_votes
from tests.support.review import asked

pytestmark = pytest.mark.django_db

TIED = [("t", f"w{number}", ["Factual", "Opinion"][number % 2]) for number in range(4)]


def by_task(campaign, method):
    table = results.item_results(results.labels_run(asked(campaign), method))
    return table.rename(index=dict(campaign.items.values_list("pk", "task")))


def queued_run():
    campaign = draft()
    import_votes(campaign, TIED)
    return runs.start(asked(campaign), "majority")


def go_silent(run):
    long_ago = timezone.now() - timedelta(minutes=1)
    Run.objects.filter(pk=run.pk).update(state="running", heartbeat_at=long_ago)


def test_stored_results_are_the_librarys():
    votes = simulate(items=40, workers=12, seed=1).votes.astype(str)
    campaign = closed(votes, preferred_label="Factual")
    for method in methods.standard(asked(campaign)):
        model = runs.estimator_for(
            asked(campaign), method, methods.usual_parameters(asked(campaign), method)
        ).fit(votes)
        stored = by_task(campaign, method).loc[model.probas_.index, "probability_1"]
        assert stored.tolist() == pytest.approx(model.probas_["Factual"].tolist(), abs=1e-6)


@pytest.mark.parametrize("method", aggregation.METHODS)
def test_every_method_runs_on_a_campaign(method):
    campaign = draft()
    import_votes(campaign, simulate(items=12, workers=6, seed=2).votes.astype(str))
    runs.start(asked(campaign), method)
    finish_jobs()
    assert len(by_task(campaign, method)) == 12


def test_a_tie_is_a_tie_and_an_abstention_is_no_class():
    campaign = closed([*TIED, ("t", "unsure", None), ("skipped", "unsure", None)])
    table = by_task(campaign, "majority")
    columns = ["label", "probability_1", "votes_0", "votes_1", "abstentions"]
    assert table.loc["t", columns].tolist() == [-1, 0.5, 2, 2, 1]
    assert table.loc["skipped", columns].tolist() == [-1, 0.5, 0, 0, 1]


def test_codes_keep_their_meaning_when_only_the_second_label_occurs():
    campaign = closed([(task, worker, "Factual") for task in "ab" for worker in "xy"])
    assert by_task(campaign, "majority")["probability_1"].tolist() == [1, 1]
    assert set(campaign.runs.values_list("state", flat=True)) == {"succeeded"}
    diagnosis = results.latest_of_kind(asked(campaign), Run.Kind.DIAGNOSTICS).summary
    assert json.loads(json.dumps(diagnosis, allow_nan=False))["agreement"] is None
    assert diagnosis["agreement_note"]


def test_held_out_gold_is_never_given_to_a_run():
    campaign = closed([(task, "w", "Factual") for task in ("given", "held")])
    import_rows(campaign, "gold", [{"task": "given", "label": "Opinion"}])
    import_rows(campaign, "gold", [{"task": "held", "label": "Opinion"}], hold_out=True)
    assert results.stale_because(asked(campaign), results.labels_run(asked(campaign))) == ["gold"]

    runs.start(asked(campaign), "majority")
    finish_jobs()

    table = by_task(campaign, "majority")
    assert table.loc[["given", "held"], ["label", "checked"]].to_numpy().tolist() == [
        [0, True],
        [1, False],
    ]


def test_a_new_vote_makes_results_stale():
    campaign = closed(TIED, items=1)
    run = results.labels_run(asked(campaign))
    assert results.stale_because(asked(campaign), run) == []
    campaigns.open(campaign)
    Voter(campaign).answer()
    campaign.refresh_from_db()
    assert results.stale_because(asked(campaign), run) == ["votes"]


@pytest.mark.parametrize(
    ("method", "parameters", "cause"),
    [
        ("best", {}, "no method 'best'"),
        ("majority", {"labels": ["a"]}, "no parameter 'labels'"),
        ("dawid-skene", {"n_iter": "many"}, "n_iter must be"),
        ("auto", {"preferred_label": "Neither"}, "not a label"),
    ],
)
def test_a_bad_method_or_parameter_is_refused_before_it_is_queued(method, parameters, cause):
    with pytest.raises(InputError, match=cause):
        runs.start(asked(draft()), method, parameters)
    assert not Run.objects.exists()


def test_closing_twice_queues_each_run_once():
    campaign = queued_run().campaign
    campaigns.close(campaign)
    campaigns.close(campaign)
    assert campaign.runs.count() == 6


def test_a_job_delivered_twice_runs_once():
    run = queued_run()
    performing.perform(run)
    performing.perform(run)
    run.refresh_from_db()
    assert (run.state, run.attempt, Result.objects.count()) == ("succeeded", 1, 1)


def test_a_run_cancelled_midway_publishes_nothing_and_can_be_retried():
    run = queued_run()

    def cancel_then_finish(attempt):
        jobs.cancel(Run.objects.get())
        analysis.perform(attempt)

    jobs.attempt(run, cancel_then_finish)
    assert (Run.objects.get().state, Result.objects.count()) == ("cancelled", 0)
    jobs.queue(run)
    finish_jobs()
    assert (Run.objects.get().state, Result.objects.count()) == ("succeeded", 1)
    with pytest.raises(Conflict):
        jobs.queue(run)


def test_a_worker_that_was_given_up_on_cannot_publish():
    run = queued_run()

    def stall_then_finish(attempt):
        go_silent(run)
        jobs.requeue_abandoned()
        jobs.attempt(Run.objects.get(), lambda later: None)
        analysis.perform(attempt)

    jobs.attempt(run, stall_then_finish)
    assert (Run.objects.get().attempt, Result.objects.count()) == (2, 0)


def test_a_job_that_keeps_killing_its_worker_is_given_up():
    run, states = queued_run(), []
    for _ in range(jobs.MOST_CRASHES):
        go_silent(run)
        jobs.requeue_abandoned()
        states.append(Run.objects.get().state)
    assert states == ["queued", "queued", "queued", "failed"]


def test_a_fault_fails_the_run_without_quoting_data():
    def fail(attempt):
        raise KeyError("a worker's secret")

    jobs.attempt(queued_run(), fail)
    run = Run.objects.get()
    assert (run.state, "KeyError" in run.error, "secret" in run.error) == ("failed", True, False)


def test_a_queued_run_says_why_it_waits():
    run = queued_run()
    assert "No Celery worker" in health.waiting_reason([run])
    housekeeping.sweep("test")
    assert health.waiting_reason([Run.objects.get()]) == ""
