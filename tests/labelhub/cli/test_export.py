import zipfile

import pandas as pd
import pytest
from typer.testing import CliRunner

from annotation.errors import InputError
from annotation.queries.reviewing import results
from annotation.services.setup import campaigns
from labelhub.cli import app
from tests.support import factories

pytestmark = pytest.mark.django_db

VOTES = [("t0", "ann", "Factual"), ("t1", "ann", "Opinion"), ("t1", "bob", "Opinion")]


def export(campaign, *arguments):
    words = ["campaign", "export", campaign.slug, *map(str, arguments)]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def cells(result, count):
    return [line.split(",")[:count] for line in result.stdout.splitlines()]


def test_votes_go_to_standard_output():
    result = export(factories.closed(VOTES), "--what", "votes", "--identify")

    assert cells(result, 3) == [["task", "worker", "label"], *map(list, VOTES)]


def test_the_extension_gives_the_format(tmp_path):
    campaign = factories.closed(VOTES)

    export(campaign, "--method", "majority", "-o", tmp_path / "labels.parquet")
    export(campaign, "--what", "bundle", "-o", tmp_path / "all.zip")

    assert pd.read_parquet(tmp_path / "labels.parquet")["label"].tolist() == ["Factual", "Opinion"]
    assert "README.md" in zipfile.ZipFile(tmp_path / "all.zip").namelist()
    assert export(campaign, "--what", "bundle", "-o", tmp_path / "all.csv").exit_code == 2


def test_a_method_that_has_not_run_on_a_closed_campaign_is_computed():
    result = export(factories.closed(VOTES), "--method", "dawid-skene")

    assert result.stdout.count(",dawid-skene,false,") == 2


def test_stale_labels_are_computed_again_unless_their_run_is_named():
    campaign = factories.closed(VOTES)
    old = results.labels_run(campaign.asked[0], "majority")
    campaigns.open(campaign)
    factories.import_votes(campaign, [("t0", "bob", "Opinion"), ("t0", "cyd", "Opinion")])

    assert cells(export(campaign, "--method", "majority"), 2)[1] == ["t0", "Opinion"]
    assert cells(export(campaign, "--run", old.pk), 2)[1] == ["t0", "Factual"]


def test_a_refusal_leaves_an_existing_file_alone(tmp_path):
    (path := tmp_path / "labels.csv").write_text("earlier")

    with pytest.raises(InputError, match="no results yet"):
        export(factories.opened(), "-o", path)
    assert path.read_text() == "earlier"


def test_a_trial_is_exported_once_it_is_chosen_and_then_kept_up_to_date():
    campaign = factories.closed(VOTES)

    def command(*words):
        words = ["campaign", words[0], campaign.slug, *words[1:]]
        return CliRunner().invoke(app, words, catch_exceptions=False)

    said = command("run", "--method", "mace", "--param", "n_iter=4", "--wait").stderr
    assert export(campaign).stdout.count(",auto,false,") == 2
    command("choose", said.split()[-1])
    assert export(campaign).stdout.count(",mace,false,") == 2

    campaigns.open(campaign)
    factories.import_votes(campaign, [("t0", "bob", "Opinion")])
    assert export(campaign).stdout.count(",mace,false,") == 2
    command("refresh", "--wait")
    assert (
        list(campaign.runs.filter(method="mace").values_list("parameters", "state"))
        == [({"n_iter": 4}, "succeeded")] * 3
    )
