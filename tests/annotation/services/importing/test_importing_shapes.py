"""Imports for several questions, many labels, reasons, pairs, context and warnings."""

from collections import Counter

import pytest
from django.core.files.base import ContentFile
from django.test import TestCase
from PIL import Image

from annotation import exports
from annotation.errors import InputError
from annotation.models import AnswerCount, Gold, Import, Item, Skip, Vote
from annotation.models.checksum import vote_checksum
from annotation.services import importing
from annotation.services.background import performing
from annotation.services.importing import staging
from annotation.services.setup import campaigns, removal
from tests.support.factories import Voter, draft, import_rows, import_votes, opened

pytestmark = pytest.mark.django_db

QUESTIONS = [
    {"name": "kind", "wording": "Which?", "labels": ["Opinion", "Factual"]},
    {"name": "tone", "wording": "How?", "labels": ["-1", "0", "+1", "Unsure"], "is_ordered": True},
]
PAIR = {"task": "p", "text_a": "One", "text_b": "Two"}
THREAD = [{"name": "headline", "format": "text"}]


class Killed(BaseException):
    pass


def answer(campaign, question, *rows):
    names = ["task", "worker", "label", "reason"]
    records = [dict(zip(names, row, strict=False)) for row in rows]
    return import_rows(campaign, "votes", records, question=question, layout="long")


def tallies(rows):
    return {str(row): (row.vote_count, row.abstentions, row.skip_count) for row in rows.all()}


def assert_answer_counts_are_exact():
    counts, checksums = Counter(), Counter()
    for vote in Vote.objects.all():
        key = (vote.question_id, vote.worker_id, -1 if vote.label is None else vote.label)
        counts[key] += 1
        checksums[key] += vote_checksum(vote.item_id, vote.worker_id, vote.label)
    stored = AnswerCount.objects.values_list("question", "worker", "label", "count", "checksum")
    assert set(stored) == {(*key, counts[key], checksums[key]) for key in counts}


def test_a_second_questions_votes_fill_no_more_slots():
    campaign = draft(2, questions=QUESTIONS)
    answer(campaign, None, ("t0", "a", "Factual"), ("t0", "b", ""), ("t1", "a", ""))
    summary = answer(campaign, "tone", ("t0", "a", "+1"), ("t0", "b", "Unsure"), ("t1", "a", ""))

    assert (summary["new_votes"], summary["new_workers"]) == (3, 0)
    assert tallies(campaign.items) == {"t0": (2, 0, 0), "t1": (0, 1, 0)}
    assert tallies(campaign.workers) == {"a": (1, 1, 0), "b": (1, 0, 0)}
    assert campaign.items.get(task="t0").claimed == 2
    assert_answer_counts_are_exact()


@pytest.mark.parametrize(
    ("question", "cause"),
    [("tone", "Row 3: the label '2' is not one of '-1', '0'"), ("mood", "no question 'mood'")],
)
def test_a_label_off_the_scale_or_an_unknown_question_stores_nothing(question, cause):
    campaign = draft(1, questions=QUESTIONS)
    with pytest.raises(InputError, match=cause):
        answer(campaign, question, ("t0", "a", "0"), ("new", "a", "2"))
    assert (Vote.with_staged.count(), Item.with_staged.count(), Import.objects.count()) == (0, 1, 1)


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx"])
def test_exported_votes_import_again_with_their_reasons(format, tmp_path):
    campaign, copy = (draft(0, questions=QUESTIONS) for _ in range(2))
    reasons = ["=1+1", 'Two\nlines, "quoted"', "a\n\\.\nb", "", "\\N"]
    labels = ["-1", "0", "+1", "Unsure", ""]
    answer(campaign, "tone", *zip("vwxyz", "aaabb", labels, reasons, strict=True))
    file = exports.export(campaign, "votes", format, question="tone")
    (path := tmp_path / f"votes.{format}").write_bytes(b"".join(file.blocks))

    assert importing.import_now(campaign, "votes", path, question="tone")["new_votes"] == 0
    importing.import_now(copy, "votes", path, question="tone")
    stored = copy.votes.order_by("item__task").values_list("label", "reason")
    assert list(stored) == list(zip([0, 1, 2, 3, None], reasons, strict=True))


def test_each_question_has_its_own_gold():
    campaign = draft(1, questions=QUESTIONS)
    import_rows(campaign, "gold", [{"task": "t0", "label": "Factual"}])
    items = [
        {"task": "t0", "text": "Text 0", "gold": "0"},
        {"task": "x", "text": "X", "gold": "-1"},
    ]
    summary = import_rows(campaign, "items", items, question="tone")
    import_rows(campaign, "gold", [{"task": "x", "label": "+1"}], question="tone", hold_out=True)

    assert (summary["new_items"], summary["changed_items"]) == (1, 1)
    assert set(
        Gold.objects.values_list("question__name", "item__task", "label", "is_held_out")
    ) == {
        ("kind", "t0", 1, False),
        ("tone", "t0", 1, False),
        ("tone", "x", 2, True),
    }


@pytest.mark.parametrize(("step", "stored"), [("_publish", 0), ("_settle", 2)])
def test_gold_is_whole_after_an_import_that_died_is_tried_again(step, stored, monkeypatch):
    def die(*arguments):
        raise Killed

    monkeypatch.setattr(staging, "_SETTLED_ROWS", 2)
    campaign = draft(0)
    text = "task,text,gold\n" + "".join(f"t{number},Text,Factual\n" for number in range(5))
    importing.start(job := importing.upload(campaign, "items", ContentFile(text, "items.csv")))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(staging, step, die)
        performing.perform(job)
    assert Gold.objects.count() == stored

    Import.objects.update(state="queued")
    performing.perform(job)

    assert Gold.objects.filter(label=1, item__target=5).count() == Item.with_staged.count() == 5


def test_labels_that_change_during_an_import_stop_it(monkeypatch):
    campaign, publish = draft(0), staging._publish

    def relabel(attempt, plan):
        campaign.questions.update(labels=["Factual", "Opinion"])
        publish(attempt, plan)

    monkeypatch.setattr(staging, "_publish", relabel)
    with pytest.raises(InputError, match="labels were changed"):
        import_rows(campaign, "items", [{"task": "x", "text": "X", "gold": "Factual"}])
    assert not Item.with_staged.exists()


def test_a_campaign_of_pairs_takes_no_single_item_that_workers_would_get():
    campaign = draft(0, template="pairwise-preference")
    with pytest.raises(InputError, match="compares pairs, and item 'x' is not one"):
        import_rows(campaign, "items", [PAIR, {"task": "x", "text": "Alone"}])

    import_votes(campaign, [("p", "a", "B")])
    with pytest.raises(InputError, match="'p' is not a pair"):
        campaigns.open(campaign)
    import_rows(campaign, "items", [PAIR])
    campaigns.open(campaign)

    with pytest.raises(InputError, match="item 'x' is not one"):
        import_votes(campaign, [("x", "a", "A")])
    assert {side["text"] for side in Voter(campaign).step["item"]["pair"]} == {"One", "Two"}


def test_context_and_a_warning_can_be_added_and_a_blank_cell_keeps_them():
    campaign = draft(0, context_fields=THREAD)
    summary = import_rows(campaign, "items", [{"task": "x", "text": "X", "topic": "Tax"}])
    assert "no column 'headline'" in summary["notes"][0]

    import_rows(
        campaign, "items", [{"task": "x", "headline": "Big news for us all", "warning": "W"}]
    )
    import_rows(campaign, "items", [{"task": "x", "headline": "", "warning": "", "topic": "Law"}])

    item = campaign.items.get()
    assert (item.text, item.warning) == ("X", "W")
    assert item.columns == {"headline": "Big news for us all", "topic": "Law"}


@pytest.mark.parametrize("column", ["text_a", "text_b", "warning", "headline"])
def test_what_workers_were_shown_never_changes(column):
    campaign, row = draft(0, context_fields=THREAD), PAIR | {"warning": "W", "headline": "H"}
    import_rows(campaign, "items", [row])

    assert import_rows(campaign, "items", [row])["changed_items"] == 0
    with pytest.raises(InputError, match=f"item 'p' with a different .*{column}"):
        import_rows(campaign, "items", [row | {column: "Other"}])


def test_columns_that_were_the_items_own_before_they_had_a_role_stay_so():
    campaign, own = draft(1), {"text_a": "Half", "Warning": "Mine"}
    campaign.items.update(columns=own)
    campaign.item_columns = list(own)
    campaign.save()

    rows = [{"task": f"t{number}", "text": f"Text {number}"} | own for number in range(2)]
    summary = import_rows(campaign, "items", rows)

    assert (summary["new_items"], summary["changed_items"]) == (1, 0)
    assert list(campaign.items.values_list("text_a", "warning", "columns")) == [("", "", own)] * 2


def test_a_pairs_images_are_stored_once_and_go_with_their_last_item(tmp_path, settings):
    (folder := tmp_path / "pairs").mkdir()
    (folder / "items.csv").write_text("task,image_a,image_b\np,red,blue\nq,green,red\n")
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (4, 4), colour).save(folder / f"{colour}.png")
    campaign = draft(0)
    importing.import_now(campaign, "items", folder)
    assert importing.import_now(campaign, "items", folder)["changed_items"] == 0
    (folder / "items.csv").write_text("task,image\np,green\n")
    with pytest.raises(InputError, match="'p' would be a pair and also have an image"):
        importing.import_now(campaign, "items", folder)

    with TestCase.captureOnCommitCallbacks(execute=True):
        removal.delete_item(campaign.items.get(task="p"))

    kept = {path.read_bytes() for path in settings.LABELHUB["FILES_DIR"].rglob("*.png")}
    assert kept == {(folder / name).read_bytes() for name in ("red.png", "green.png")}


def test_reasons_and_skips_go_with_an_erased_worker_or_a_deleted_item():
    campaign = opened(3, questions=QUESTIONS, content_warning="Strong language")
    for name in ("ann", "bob"):
        answer(campaign, "kind", ("t0", name, "Factual", f"Says {name}"))
        answer(campaign, "tone", ("t0", name, "0"))
        voter = Voter(campaign, name)
        for _ in range(2):
            assert voter.post("skip", assignment=voter.step["assignment"]).status_code == 200

    removal.erase_worker(campaign.workers.get(outside_id="ann"))
    removal.delete_item(campaign.items.get(task="t2"))

    assert set(Vote.objects.values_list("reason", flat=True)) == {"Says bob", ""}
    assert tallies(campaign.items) == {"t0": (1, 0, 0), "t1": (0, 0, 1)}
    assert tallies(campaign.workers) == {"bob": (1, 0, 1)}
    assert_answer_counts_are_exact()
    removal.delete_campaign(campaign)
    assert not Skip.objects.exists()
