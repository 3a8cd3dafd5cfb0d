"""A run is stale exactly when something that it read has changed."""

import pytest

from annotation.queries.reviewing import results
from annotation.queries.reviewing.inputs import Inputs
from annotation.services import tallies
from annotation.services.collecting import studio
from annotation.services.reviewing import curation, runs
from annotation.services.setup import campaigns, removal
from tests.support import factories, review
from tests.support.factories import Voter, finish_jobs, import_rows, import_votes
from tests.support.review import asked, item, worker

GOLD = [{"task": "t0", "label": "Factual"}]
EVERY_RUN = ["auto", "majority", "blind", "set", "diagnostics"]


@pytest.fixture
def campaign(db):
    return factories.opened(8)


@pytest.fixture
def stale(campaign):
    """Compute runs that read different things. Return a function that says which are stale."""
    import_votes(campaign, review.votes_of(review.BALLOTS))
    started = [
        runs.start(asked(campaign), "auto"),
        runs.start(asked(campaign), "majority"),
        runs.start(asked(campaign), "dla", uses_gold=False),
        runs.start(asked(campaign), "confirmation-bias", {"preferred_label": "Factual"}),
        *runs.start_diagnostics(campaign),
    ]
    finish_jobs()

    def causes():
        campaign.refresh_from_db()
        inputs, stored = Inputs(asked(campaign)), campaign.runs.in_bulk()
        found = (inputs.stale_because(stored[run.pk]) for run in started)
        return {name: why for name, why in zip(EVERY_RUN, found, strict=True) if why}

    assert {run.state for run in campaign.runs.all()} == {"succeeded"}
    assert causes() == {}
    return causes


def test_settings_count_for_the_runs_that_read_them(campaign, stale):
    campaigns.update(campaign, preferred_label="Opinion")
    assert stale() == {"auto": ["settings"], "diagnostics": ["settings"]}

    campaigns.update(campaign, preferred_label="", has_right_answer=False)
    assert stale() == {"diagnostics": ["settings"]}

    campaigns.update(campaign, has_right_answer=True, question="Which one?", votes_per_item=9)
    assert stale() == {}


def test_gold_counts_unless_it_is_held_out(campaign, stale):
    import_rows(campaign, "gold", GOLD, hold_out=True)
    assert stale() == {}

    import_rows(campaign, "gold", GOLD)
    assert stale() == {name: ["gold"] for name in ("auto", "majority", "set")}

    curation.set_gold(asked(campaign), item(campaign, "t0"), None)
    assert stale() == {}


def test_stated_sides_count_for_the_diagnostics_alone(campaign, stale):
    import_rows(campaign, "items", [{"task": "new", "text": "New"}])
    assert stale() == {}

    import_rows(campaign, "items", [{"task": "new", "slant": 0}])
    assert stale() == {"diagnostics": ["slants"]}
    removal.delete_item(item(campaign, "new"))
    assert stale() == {}

    import_rows(campaign, "workers", [{"worker": "ann", "leaning": 0}])
    import_rows(campaign, "items", [{"task": "t0", "slant": 1}])
    assert stale() == {"diagnostics": ["leanings", "slants"]}


@pytest.mark.parametrize("label", ["Opinion", "Factual", None])
def test_an_answer_counts_until_it_is_taken_back(label, campaign, stale):
    voter = Voter(campaign)
    assignment = voter.step["assignment"]

    voter.answer(label)
    assert stale() == {name: ["votes"] for name in EVERY_RUN}
    assert voter.post("undo", assignment=assignment).status_code == 200
    assert stale() == {}


def test_an_answer_that_is_changed_counts(campaign):
    voter = Voter(campaign)
    assignment = voter.step["assignment"]
    voter.answer("Opinion")
    runs.start(asked(campaign), "auto")
    finish_jobs()
    assert results.stale_because(asked(campaign), results.result(asked(campaign))) == []

    voter.post("undo", assignment=assignment)
    voter.answer("Factual")

    assert results.stale_because(asked(campaign), results.result(asked(campaign))) == ["votes"]


def test_an_exclusion_counts_and_the_excluded_workers_votes_do_not(campaign, stale, owner):
    [exclusion] = curation.exclude(campaign, [worker(campaign, "dan").pk], "A test", owner)
    assert stale() == {name: ["exclusions"] for name in EVERY_RUN}
    runs.start(asked(campaign), "auto")
    finish_jobs()
    curation.undo_exclusion(exclusion, owner)
    assert stale() == {}

    curation.exclude(campaign, [exclusion.worker_id], "Again", owner)
    import_votes(campaign, [("t0", "dan", "Opinion")])
    assert results.stale_because(asked(campaign), results.result(asked(campaign))) == []


def test_imported_votes_count_from_the_moment_they_show(campaign, stale, monkeypatch):
    recount, seen = tallies.recount, []
    monkeypatch.setattr(tallies, "recount", lambda *rows: (seen.append(stale()), recount(*rows)))

    import_votes(campaign, [("t7", "ann", "Opinion")])

    assert seen[0] == stale() == {name: ["votes"] for name in EVERY_RUN}


def test_a_hidden_sketch_takes_its_votes_with_it(db):
    campaign = factories.draft(0, template="sketch-inspiration")
    strokes = '[{"coords": [1, 1, 5, 5], "color": "#000000", "width": 4}]'
    import_rows(campaign, "items", [{"task": task, "strokes": strokes} for task in "ab"])
    import_votes(campaign, [("a", "ann", "Yes"), ("b", "ann", "No")])
    campaigns.close(campaign)
    finish_jobs()
    before = results.result(asked(campaign))

    studio.set_hidden(item(campaign, "a"), True)
    finish_jobs()

    assert results.stale_because(asked(campaign), before) == ["votes"]
    assert results.stale_because(asked(campaign), results.result(asked(campaign))) == []
