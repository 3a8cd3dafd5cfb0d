import io

import pandas as pd
import pytest
from typer.testing import CliRunner

from aggregation import InputError
from aggregation.simulation.groups import simulate_groups
from labelhub.cli import app
from tests.support.grouped import divided


def run(words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout)), result.stderr


def test_groups_in_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crowd = simulate_groups(lean=0.3, votes_per_item=12)
    crowd.votes.to_csv("votes.csv", index=False)
    stance = crowd.groups.map({"g0": "liberal", "g1": "very conservative"})
    stance.rename("stance").to_csv("workers.csv", index_label="worker")
    command = "groups votes.csv --workers workers.csv --by"

    table, notes = run(
        f"{command} stance --population Left=1 --population Right=3 --soft-labels s.csv"
    )

    assert table[["group", "workers", "weight"]].values.tolist() == [
        ["Left", 30, 0.25],
        ["Right", 30, 0.75],
    ]
    assert "The groups differ" in notes
    assert pd.read_csv("s.csv").groupby("group")["share_1"].mean().idxmax() == "Left"
    with pytest.raises(InputError, match=r"no attribute 'age'\. It has: leaning"):
        run(f"{command} age")


def test_groups_in_a_campaign(db):
    divided()

    soft, _ = run("campaign export teams --what groups --attribute team")
    table, notes = run("campaign groups teams --by team")

    assert soft["voters"].tolist() == [8, 14] * 4
    assert table["share_Factual"].tolist() == [0, 0.7321]
    assert "Items that divide the groups: 3 of 4 searched." in notes
    with pytest.raises(InputError, match="only one value"):
        run("campaign groups teams --by source")
