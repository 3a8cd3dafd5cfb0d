import io

import pandas as pd
import pytest
from typer.testing import CliRunner

from aggregation import InputError
from labelhub.cli import app
from tests.support.piloted import crowd, pilot

TERMS = "--items 1000 --seconds-per-answer 6 --hourly-pay 12 --fee-percent 50"


def planned(words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout)), result.stderr


def test_a_plan_from_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    votes, gold = crowd(40)
    votes.to_csv("votes.csv", index=False)
    gold.to_csv("gold.csv")

    table, notes = planned(f"plan votes.csv --gold gold.csv --plot plan.svg {TERMS}")

    assert table["cost"][2] == 99
    assert "12.00 an hour and a fee of 50%" in notes
    assert "Forecast accuracy" in (tmp_path / "plan.svg").read_text()
    table, notes = planned("plan votes.csv")
    assert [*table] == ["spending", "votes_per_item", "stability", "low", "high", "answers"]
    assert "give --seconds-per-answer" in notes
    with pytest.raises(InputError, match="Hourly pay must be a number from 0"):
        planned("plan votes.csv --hourly-pay -1")


def test_a_campaigns_plan_is_computed_once(db):
    campaign = pilot()

    assert "accuracy" in planned("campaign plan pilot")[0]
    assert planned(f"campaign plan pilot {TERMS}")[0]["cost"][2] == 99
    assert campaign.runs.count() == 1
