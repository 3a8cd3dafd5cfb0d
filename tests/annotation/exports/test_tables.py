import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openpyxl
import pandas as pd
import pytest
from django.db import connection

from aggregation.files import read_votes
from annotation import exports
from annotation.errors import Conflict, InputError, NotFound
from annotation.exports import votes as vote_export
from annotation.queries.reviewing import results
from annotation.services.reviewing import curation, runs
from annotation.services.setup import campaigns
from tests.support import factories

pytestmark = pytest.mark.django_db

VOTES = [
    ("t0", "ann", "Factual"),
    ("t0", "bob", "Factual"),
    ("t0", "cyd", "Opinion"),
    ("t0", "dee", "Factual"),
    ("t1", "ann", "Opinion"),
    ("t1", "bob", "Factual"),
    ("t2", "ann", "Factual"),
    ("t3", "ann", None),
]
READERS = {
    "csv": lambda file: pd.read_csv(file, dtype={"task": str}, keep_default_na=False),
    "jsonl": lambda file: pd.DataFrame(map(json.loads, file)),
    "parquet": pd.read_parquet,
    "xlsx": lambda file: pd.read_excel(
        file, engine="openpyxl", dtype={"task": str}, keep_default_na=False
    ),
}


def content(campaign, what, format="csv", **options):
    return b"".join(exports.export(campaign, what, format, **options).blocks)


def test_labels_give_each_item_its_label_counts_and_status():
    campaign = factories.draft(5)
    factories.import_rows(campaign, "gold", [{"task": "t2", "label": "Opinion"}])
    factories.import_votes(campaign, VOTES)
    run = runs.start(campaign.asked[0], "majority").pk
    factories.finish_jobs()

    assert content(campaign, "labels", method="majority").decode().splitlines() == [
        "task,label,probability,probability_Opinion,probability_Factual,votes_Opinion,"
        "votes_Factual,abstentions,status,method,stale,text,gold,run",
        f"t0,Factual,0.75,0.25,0.75,1,3,0,labelled,majority,false,Text 0,,{run}",
        f"t1,,0.5,0.5,0.5,1,1,0,tied,majority,false,Text 1,,{run}",
        f"t2,Opinion,1,1,0,0,1,0,checked,majority,false,Text 2,Opinion,{run}",
        f"t3,,,,,0,0,1,no votes,majority,false,Text 3,,{run}",
        f"t4,,,,,0,0,0,no votes,majority,false,Text 4,,{run}",
    ]


def test_an_own_column_with_one_of_our_names_is_kept_beside_ours(table):
    campaign = factories.draft(0)
    own = {"Label": "a", "status": "b", "status (file)": "c", "source": "007"}
    factories.import_rows(campaign, "items", [{"task": "t0", "text": "Text"} | own])
    factories.import_votes(campaign, VOTES)
    campaigns.close(campaign)
    factories.finish_jobs()

    labels = table(campaign, "labels", method="majority")

    assert labels.iloc[0][["label", "status"]].tolist() == ["Factual", "labelled"]
    assert labels.iloc[0, -5:-1].to_dict() == {
        "Label (file)": "a",
        "status (file)": "b",
        "status (file) (2)": "c",
        "source": "007",
    }
    assert labels.iloc[1, -5:-1].tolist() == [""] * 4


@pytest.mark.parametrize("format", READERS)
def test_ids_survive_a_round_trip(format, tmp_path):
    ids = ["007", "7", "NA", "1e3", "=1+1", 'a,"b"', "é😀"]
    campaign = factories.closed([(task, task, "Factual") for task in ids])
    path = tmp_path / f"votes.{format}"
    path.write_bytes(content(campaign, "votes", format, identify=True))

    assert read_votes(path).table.values.tolist() == [[task, task, "Factual"] for task in ids]
    labels = READERS[format](io.BytesIO(content(campaign, "labels", format)))
    assert labels["task"].str.removeprefix("'").tolist() == ids


def test_a_formula_stays_text_in_a_spreadsheet(table):
    campaign = factories.draft(0)
    factories.import_rows(campaign, "items", [{"task": "t0", "text": "=SUM(A1)", "=x": "@y"}])
    factories.import_votes(campaign, VOTES)
    campaigns.close(campaign)
    factories.finish_jobs()

    assert table(campaign, "labels").iloc[0, -3:-1].to_dict() == {"text": "'=SUM(A1)", "'=x": "'@y"}
    sheet = openpyxl.load_workbook(io.BytesIO(content(campaign, "labels", "xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2][-3:-1]] == [
        ("=SUM(A1)", "s"),
        ("@y", "s"),
    ]


def test_votes_carry_time_order_and_exclusion(table, owner):
    campaign = factories.opened(1)
    factories.Voter(campaign, "ann").answer("Factual")
    factories.Voter(campaign, "bob").answer(None)
    ann, bob = campaign.workers.order_by("pk")
    curation.exclude(campaign, [bob.pk], "Too quick", owner)
    campaign.votes.filter(worker=ann).update(seconds=1.23456, shown_order=1)
    campaign.votes.filter(worker=bob).update(seconds=2, shown_order=0)

    votes = table(campaign, "votes")

    assert pd.to_datetime(votes.pop("time")).tolist() == [
        vote.created_at for vote in campaign.votes.order_by("pk")
    ]
    assert list(votes) == ["task", "worker", "label", "seconds", "shown_first", "excluded"]
    assert votes.values.tolist() == [
        ["t0", ann.pseudonym, "Factual", "1.235", "Factual", "false"],
        ["t0", bob.pseudonym, "", "2", "Opinion", "true"],
    ]


@pytest.mark.parametrize("format", READERS)
def test_chunks_of_imported_and_live_votes_make_one_table(format, monkeypatch):
    monkeypatch.setattr(vote_export, "_CHUNK_ROWS", 4)
    campaign = factories.opened(4)
    factories.import_votes(campaign, VOTES)
    factories.Voter(campaign).answer_all()

    votes = READERS[format](io.BytesIO(content(campaign, "votes", format)))

    assert votes["time"].fillna("").astype(bool).tolist()[8:] == [True] * 4
    assert len(votes) == 12


@pytest.mark.parametrize("what", ["votes", "workers"])
@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_an_empty_campaign_gives_a_header(what, format):
    empty = READERS[format](io.BytesIO(content(factories.draft(0), what, format, identify=True)))

    assert empty.empty
    assert "worker" in empty


def test_workers_have_rates_and_dla_weights_before_any_results(table):
    campaign = factories.draft(0)
    factories.import_votes(campaign, [*VOTES, ("t4", "ann", "Factual")])

    ann = table(campaign, "workers", identify=True).iloc[0]

    assert ann[:7].to_dict() == {
        "worker": "ann",
        "votes": "4",
        "abstentions": "1",
        "rate_Opinion": "0.25",
        "rate_Factual": "0.75",
        "dla_weight_Opinion": "0.75",
        "dla_weight_Factual": "0.25",
    }
    assert ann["confirmation_bias"] == ""


def test_workers_have_diagnostics_or_one_methods_findings(table):
    campaign = factories.closed(VOTES)
    fitted = results.worker_results(results.labels_run(campaign.asked[0], "confirmation-bias"))

    by_em = table(campaign, "workers", method="confirmation-bias")
    by_dla = table(campaign, "workers", method="dla")

    assert {"confirmation_bias", "lean", "verdict", "evidence"} <= set(table(campaign, "workers"))
    assert by_em["ignores_items"].map(float).tolist() == fitted["ignores_items"].tolist()
    assert by_dla["weight_Opinion"].map(float).tolist() == pytest.approx(
        by_dla["dla_weight_Opinion"].map(float).tolist()
    )


def test_identities_are_exported_only_when_asked_for(owner):
    campaign = factories.closed([*VOTES, ("t0", "secret-id", "Opinion")])
    secret = campaign.workers.filter(outside_id="secret-id")
    secret.update(
        survey={"stance": "secret-view"},
        attributes={"votes": "secret-age"},
        leaning=0.123456,
    )
    secret.get().submissions.create(outside_id="secret-session", started_at=campaign.created_at)
    curation.exclude(campaign, [secret.get().pk], "secret-reason", owner)
    factories.finish_jobs()

    for what in ("labels", "votes", "workers"):
        assert b"secret" not in content(campaign, what)
    assert b"0.123456" not in content(campaign, "workers")
    last = json.loads(content(campaign, "workers", "jsonl", identify=True).splitlines()[-1])
    assert (last["worker"], last["excluded"], last["votes"]) == ("secret-id", True, 1)
    assert dict(list(last.items())[-7:]) == {
        "pseudonym": secret.get().pseudonym,
        "source": "import",
        "stated_leaning": 0.123456,
        "exclusion_reason": "secret-reason",
        "survey_stance": "secret-view",
        "platform_submission": "secret-session",
        "votes (file)": "secret-age",
    }


def test_an_undone_exclusion_leaves_one_row_that_is_not_excluded(table, owner):
    campaign = factories.closed(VOTES)
    for _ in range(2):
        [exclusion] = curation.exclude(campaign, [campaign.workers.first().pk], "Why", owner)
        curation.undo_exclusion(exclusion, owner)

    assert table(campaign, "workers")["excluded"].tolist() == ["false"] * 4
    assert set(table(campaign, "votes")["excluded"]) == {"false"}


def test_stale_labels_are_refused_unless_their_run_is_named(table):
    campaign = factories.closed(VOTES, slug="pilot")
    run = results.labels_run(campaign.asked[0])
    campaigns.open(campaign)
    factories.import_votes(campaign, [("t1", "cyd", "Opinion")])

    with pytest.raises(Conflict, match="stale: the votes changed"):
        exports.export(campaign, "labels")
    with pytest.raises(Conflict, match="could not reproduce"):
        exports.export(campaign, "bundle", run=run)
    assert (
        exports.export(campaign, "labels", run=run).file_name
        == f"pilot-labels-auto-run{run.pk}-stale.csv"
    )
    assert set(table(campaign, "labels", run=run)["stale"]) == {"true"}
    with pytest.raises(Conflict, match="diagnostics results are stale"):
        exports.export(campaign, "workers")
    assert set(table(campaign, "workers", stale=True)["stale"]) == {"true"}


@pytest.mark.parametrize("what", ["labels", "votes", "workers"])
def test_simulated_votes_are_called_simulated(what, table):
    campaign = factories.closed(VOTES, is_simulated=True)

    assert exports.export(campaign, what).file_name.endswith("-simulated.csv")
    assert set(table(campaign, what)["simulated"]) == {"true"}


def test_refusals_come_before_the_first_byte():
    campaign, other = factories.closed(VOTES), factories.closed(VOTES)
    campaign.items.update(text="x" * 40_000)

    with pytest.raises(InputError, match="a cell holds at most 32,767"):
        exports.export(campaign, "labels", "xlsx")
    with pytest.raises(InputError, match="Unknown format"):
        exports.export(campaign, "votes", "pdf")
    with pytest.raises(InputError, match="Cannot export 'pay'"):
        exports.export(campaign, "pay")
    with pytest.raises(NotFound, match="no results for 'glad'"):
        exports.export(campaign, "labels", method="glad")
    for run in (results.labels_run(other.asked[0]), campaign.runs.get(kind="diagnostics")):
        with pytest.raises(InputError, match="no labels to export"):
            exports.export(campaign, "labels", run=run)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("what", ["votes", "workers"])
def test_an_export_is_one_snapshot_while_people_vote(what):
    campaign = factories.opened(4, votes_per_item=1000)
    factories.import_votes(campaign, VOTES)
    before = b"".join(exports.export(campaign, what).blocks)

    def vote():
        with closing(connection):
            factories.Voter(campaign).answer()

    def vote_after_each_read(execute, statement, *rest):
        result = execute(statement, *rest)
        if statement.startswith("SELECT"):
            elsewhere.submit(vote).result()
        return result

    with ThreadPoolExecutor(1) as elsewhere, connection.execute_wrapper(vote_after_each_read):
        file = exports.export(campaign, what)

    assert b"".join(file.blocks) == before
    assert campaign.votes.count() > len(VOTES) + 1
