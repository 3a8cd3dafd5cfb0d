import io
import json
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from aggregation import InputError
from aggregation.simulation import simulate
from labelhub.cli.evaluate import evaluate

app = typer.Typer(rich_markup_mode=None)
app.command()(evaluate)


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crowd = simulate(items=40, sides=False)
    crowd.votes.to_csv("votes.csv", index=False)
    crowd.truth.str.lower().to_csv("truth.csv")
    (crowd.truth + " statement " + crowd.truth.index).rename("text").to_csv("items.csv")
    return crowd.truth


def test_each_method_is_scored_against_its_own_labels_and_the_truth():
    command = "votes.csv --items items.csv --truth truth.csv --method dla --method auto"

    result = CliRunner().invoke(app, f"{command} --preferred-label factual")

    scores = pd.read_csv(io.StringIO(result.stdout)).query("measure == 'F1'")
    assert scores[["method", "against", "value", "items"]].to_numpy().tolist() == [
        [method, against, 1, 40]
        for method in ("dla", "auto")
        for against in ("own labels", "truth")
    ]


def test_quick_draw_sketches_are_evaluated_into_a_file(truth):
    lines = []
    for n, (task, label) in enumerate(truth.items()):
        stroke = [[0, 250], [0, n]] if label == "Factual" else [[0, n], [0, 250]]
        lines.append(json.dumps({"key_id": task, "drawing": [stroke]}))
    Path("items.ndjson").write_text("\n".join(lines))

    result = CliRunner().invoke(app, "votes.csv --items items.ndjson --method dla -o out.parquet")

    assert (result.exit_code, result.stdout) == (0, "")
    scores = pd.read_parquet("out.parquet").set_index("measure")
    assert set(scores["against"]) == {"own labels"}
    assert scores.loc["F1", "value"] > 0.9


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="There is no method 'best'"):
        CliRunner().invoke(app, "votes.csv --items items.csv --method best", catch_exceptions=False)


def test_an_input_is_never_overwritten():
    before = Path("truth.csv").read_bytes()

    result = CliRunner().invoke(app, "votes.csv --items items.csv --truth truth.csv -o truth.csv")

    assert result.exit_code == 2
    assert Path("truth.csv").read_bytes() == before


def test_a_scale_is_evaluated_though_some_of_its_labels_are_too_rare_to_learn():
    true = pd.Series(["low"] * 8 + ["middle"] * 8 + ["high"] * 8 + ["extreme"], name="label")
    true = true.rename(index="t{}".format).rename_axis("task")
    pd.concat(true.reset_index().assign(worker=name) for name in "abc").to_csv("votes.csv")
    true.replace("extreme", "none").to_csv("truth.csv")
    (true + " statement " + true.index).rename("text").to_csv("items.csv")
    scale = "--labels none,low,middle,high,extreme --ordered --method auto --method majority"

    result = CliRunner().invoke(app, f"votes.csv --items items.csv --truth truth.csv {scale}")

    scores = pd.read_csv(io.StringIO(result.stdout)).query("measure == 'accuracy'")
    assert scores[["value", "items"]].to_numpy().tolist() == [[24 / 25, 25]] * 4


def test_pairs_are_refused():
    Path("items.csv").write_text("task,text,text_a,text_b\nt1,A prompt,One,Two\n")
    with pytest.raises(InputError, match="not from pairs"):
        CliRunner().invoke(app, "votes.csv --items items.csv", catch_exceptions=False)
