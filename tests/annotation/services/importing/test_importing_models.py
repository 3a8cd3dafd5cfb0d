import pandas as pd
import pytest
from django.core.exceptions import ValidationError

from annotation.errors import InputError
from annotation.models import Item, Prediction, PredictionSet
from annotation.queries.reviewing import predictions
from annotation.services import importing
from annotation.services.background import housekeeping
from annotation.services.importing import staging
from annotation.services.setup import campaigns, deletion, removal
from tests.support import factories
from tests.support.review import exported

pytestmark = pytest.mark.django_db


def add(campaign, *rows, **options):
    table = pd.DataFrame(rows, columns=["task", "worker", "label"])
    return factories.import_rows(campaign, "models", table, **options)


def listed(campaign, question=None):
    models = predictions.counted(predictions.annotators(campaign.question_named(question)))
    return [(model.title, model.prompt, model.labels) for model in models]


def undo(campaign, summary):
    importing.undo(job := campaign.imports.get(pk=summary["id"]))
    factories.finish_jobs()
    job.refresh_from_db()
    return job.summary["undone"]


def stored():
    return PredictionSet.with_staged.count(), Prediction.with_staged.count()


def test_imports_add_to_a_model_and_are_undone_in_any_order():
    campaign = factories.draft()
    first = add(campaign, ("t0", "m", "Opinion"), ("t9", "m", "Opinion"))
    second = add(campaign, ("t0", "m", "Opinion"), ("t1", "m", "Factual"), model_prompt="Say")
    assert importing.describe(first)[:2] == [
        "One model's label per row: added 1 model label.",
        "Left out: labels of tasks that are not in the campaign (1).",
    ]
    assert add(campaign, ("t1", "m", "Factual"))["left_out"] == {
        "labels that are already stored": 1
    }
    assert (listed(campaign), stored()) == ([("m", "Say", 2)], (2, 2))

    assert undo(campaign, first)["removed_model_labels"] == 1
    assert listed(campaign) == [("m", "Say", 1)]
    undo(campaign, second)
    assert stored() == (0, 0)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (("t0", "m", "Factual"), {}, "already has a different label for task 't0'"),
        (("t1", "m", "Factual"), {"model_prompt": "Tell"}, "already has a different prompt"),
        (("t1", "m", "Unclear"), {}, "'Unclear' is not one of 'Opinion', 'Factual'"),
    ],
)
def test_a_refused_file_stores_nothing(row, options, message):
    campaign = factories.draft()
    add(campaign, ("t0", "m", "Opinion"), model_prompt="Say")

    with pytest.raises(InputError, match=message):
        add(campaign, ("t2", "other", "Opinion"), row, **options)

    assert stored() == (1, 1)


def test_a_failure_after_staging_stores_nothing(monkeypatch):
    campaign = factories.draft()

    def fail(attempt, plan):
        assert (stored(), listed(campaign)) == ((1, 1), [])
        raise InputError("Stopped.")

    monkeypatch.setattr(staging, "_publish", fail)
    with pytest.raises(InputError, match="Stopped"):
        add(campaign, ("t0", "m", "Opinion"))

    assert stored() == (0, 0)


def test_each_question_has_its_own_models_which_fix_its_labels():
    asked = [{"name": name, "wording": name, "labels": ["x", name]} for name in "ab"]
    campaign = factories.draft(questions=asked)

    add(campaign, ("t0", "m", "b"), question="b", model_version="2")

    assert (listed(campaign), listed(campaign, "b")) == ([], [("m (2)", "", 1)])
    with pytest.raises(ValidationError, match="cannot change once"):
        campaigns.update(campaign, questions=[{"name": "a"}, {"name": "b", "labels": ["b", "x"]}])


def test_an_export_can_be_imported_again():
    campaign, other = factories.draft(), factories.draft()
    add(campaign, ("t0", "=m", "Opinion"), ("t1", "=m", "Factual"), model_prompt="Say\nit")
    add(campaign, ("t0", "=m", "Factual"), model_version="2")

    factories.import_rows(other, "models", exported(campaign, "models"))

    assert listed(other) == [("=m", "Say\nit", 2), ("=m (2)", "", 1)]
    pd.testing.assert_frame_equal(exported(other, "models"), exported(campaign, "models"))


def test_a_removal_that_was_killed_is_finished_by_the_sweep(monkeypatch):
    campaign = factories.draft()
    add(campaign, ("t0", "m", "Opinion"), ("t0", "n", "Opinion"))
    with monkeypatch.context() as killed:
        killed.setattr(deletion, "purge_models", lambda: None)
        removal.remove_model(campaign, predictions.named(campaign.asked[0], "m").pk)
    assert (listed(campaign), stored()) == ([("n", "", 1)], (2, 2))
    add(campaign, ("t0", "m", "Factual"))

    housekeeping.sweep("worker")

    assert (listed(campaign), stored()) == ([("m", "", 1), ("n", "", 1)], (2, 2))
    removal.delete_campaign(campaign)
    assert stored() == (0, 0)


def test_an_item_that_a_model_labelled_outlasts_the_undoing_of_its_import():
    campaign = factories.draft()
    items = {"id": campaign.imports.get().pk}
    add(campaign, ("t1", "m", "Opinion"))

    assert undo(campaign, items)["kept_items"] == 1
    assert Item.objects.get().predictions.count() == 1
