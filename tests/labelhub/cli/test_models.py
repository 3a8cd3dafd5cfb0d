import io

import pandas as pd
import pytest
from typer.testing import CliRunner

from aggregation import InputError
from labelhub.cli import app
from tests.support.modelled import GOOD, LABELS, POOR, TRUTH, VOTES, voted


def run(words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def table(words):
    return pd.read_csv(io.StringIO(run(words).stdout))


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = TRUTH[["task"]].assign(text="Text", slant=[0, 1] * 60)
    workers = pd.DataFrame({"worker": range(10), "team": ["a", "b"] * 5})
    files = {"votes": VOTES, "models": LABELS, "gold": TRUTH, "items": items, "workers": workers}
    for name, rows in files.items():
        rows.to_csv(f"{name}.csv", index=False)


def test_an_audit_of_files():
    command = "audit votes.csv models.csv"

    assert table(f"{command} --gold gold.csv")["gold_items"].tolist() == [120, 120]
    assert table(f"{command} --items items.csv --table slants")["items"].tolist() == [60] * 4
    assert len(table(f"{command} --workers workers.csv --by team --table groups")) == 4
    with pytest.raises(InputError, match="needs items that have slants"):
        run(f"{command} --table slants")


def test_a_campaign_gives_the_figures_that_its_files_do(db):
    voted()
    assert "added 240 model labels" in run("campaign import-models audited models.csv").stderr

    found = table("campaign audit audited --epsilon 0.2")

    of_files = table("audit votes.csv models.csv --epsilon 0.2 --labels Opinion,Factual")
    pd.testing.assert_frame_equal(found, of_files)
    assert found["passes"].tolist() == [True, False]
    assert "labels inform" in run("campaign use-models audited on").stderr
    run(["campaign", "remove-model", "audited", POOR])
    assert run("campaign models audited").stdout == f"{GOOD}\t120 labels\n"
    assert len(table("campaign export audited --what models")) == 120
