"""Which run is the campaign's result."""

import pytest

from annotation.errors import Conflict
from annotation.queries.reviewing import results
from annotation.services.background import jobs, performing
from annotation.services.reviewing import curation, runs
from annotation.services.setup import campaigns, removal
from tests.support import factories, review
from tests.support.factories import finish_jobs
from tests.support.review import asked, exported, item, worker


@pytest.fixture
def campaign(db):
    return review.worked_example(has_right_answer=True)


def result(campaign):
    campaign.refresh_from_db()
    return results.result(asked(campaign))


def tried(campaign, method="auto", parameters=None, **options):
    run = runs.start(asked(campaign), method, parameters, **options)
    finish_jobs()
    return run


def test_a_trial_changes_nothing_and_a_refresh_does_not_take_it_up(campaign):
    first, shown, table = (
        result(campaign),
        results.runs_by_method(asked(campaign)),
        exported(campaign),
    )

    for method, parameters in [("auto", {"n_iter": 2}), ("auto", {}), ("majority", {})]:
        tried(campaign, method, parameters)

    assert results.runs_by_method(asked(campaign)) == shown
    assert exported(campaign).equals(table)
    runs.refresh(campaign)
    finish_jobs()
    assert (result(campaign).pk > first.pk, result(campaign).parameters) == (True, {})


def test_a_choice_outlasts_refreshes_and_an_erasure_until_another_is_made(campaign):
    runs.choose(trial := tried(campaign, "mace", {"n_iter": 4}))
    assert result(campaign) == trial
    assert set(exported(campaign)["run"]) == {trial.pk}

    for change in [
        lambda: campaigns.close(campaign),
        lambda: curation.set_gold(asked(campaign), item(campaign, "t0"), "Factual"),
        lambda: campaigns.update(campaign, has_right_answer=False),
        lambda: removal.erase_worker(worker(campaign, "eve")),
    ]:
        before = result(campaign)
        change()
        finish_jobs()
        after = result(campaign)
        assert (after.method, after.parameters, after.pk > before.pk) == (
            "mace",
            {"n_iter": 4},
            True,
        )

    runs.choose(results.labels_run(asked(campaign), "dla"))
    campaigns.update(campaign, has_right_answer=True)
    assert result(campaign).method == "auto", "The recommendation is followed again"


def test_checked_labels_hold_after_a_run_without_them(campaign):
    curation.set_gold(asked(campaign), item(campaign, "t1"), "Opinion")
    blind = tried(campaign, uses_gold=False)

    with pytest.raises(Conflict, match="leaves out spot checks"):
        runs.choose(blind)
    for _ in ("before a refresh", "after it"):
        for table in (exported(campaign), exported(campaign, method="auto")):
            assert table.loc[1, ["label", "status"]].tolist() == ["Opinion", "checked"]
        runs.refresh(campaign)
        finish_jobs()


def test_a_refresh_under_way_does_not_undo_a_choice(campaign):
    trial = tried(campaign, parameters={"n_iter": 2})
    runs.refresh(campaign)

    runs.choose(trial)
    finish_jobs()

    assert result(campaign) == trial


def test_a_refresh_that_is_retried_brings_its_newer_votes(campaign):
    jobs.cancel(cancelled := runs.refresh_method(asked(campaign), "auto"))
    performing.perform(runs.refresh_method(asked(campaign), "auto"))
    campaigns.open(campaign)
    factories.import_votes(campaign, [("t7", "fay", "Factual")])

    jobs.queue(cancelled)
    finish_jobs()

    assert result(campaign) == cancelled


def test_running_the_results_own_method_supplies_a_missing_or_stale_result(db):
    campaign = factories.opened()
    for name in ("ann", "bob"):
        factories.import_votes(campaign, [("t0", name, "Factual")])
        assert tried(campaign, parameters={"n_iter": 2}) != result(campaign)
        assert tried(campaign) == result(campaign)


def test_copies_count_once_except_under_the_baseline(db):
    by_method = results.runs_by_method(asked(review.worked_example()))

    merges = {name: run.summary["parameters"]["merge_copies"] for name, run in by_method.items()}

    assert [merges[name] for name in ("auto", "dla", "confirmation-bias")] == [True] * 3
    assert not merges["majority"]
