import json
import re
import shlex

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from typer.testing import CliRunner

from aggregation.simulation import simulate
from annotation.services import importing
from annotation.services.collecting import studio
from annotation.services.reviewing import curation, runs
from annotation.services.setup import campaigns
from labelhub.cli import app
from tests.support import factories

pytestmark = pytest.mark.django_db


def stroke(x):
    return {"coords": [x, 1, 2.5, 3], "color": "#112233", "width": 4}


@pytest.mark.parametrize(
    ("method", "parameters"),
    [("auto", {}), ("dla", {}), ("confirmation-bias", {"n_iter": 3}), ("dawid-skene", {})],
)
def test_the_cards_command_reproduces_the_labels(method, parameters, unpack, owner, monkeypatch):
    first, second = "-Yes, it's so", "skip"
    campaign = factories.draft(0, labels=[first, second], preferred_label=second)
    crowd = simulate(items=30, workers=9, votes_per_item=4, labels=(first, second))
    votes = crowd.votes.astype(object)
    votes.loc[::11, "label"] = None
    factories.import_votes(campaign, votes)
    gold = crowd.truth.rename("label").rename_axis("task").reset_index()
    factories.import_rows(campaign, "gold", gold[:3])
    factories.import_rows(campaign, "gold", gold[3:9], hold_out=True)
    curation.exclude(campaign, list(campaign.workers.values_list("pk", flat=True)[:2]), "?", owner)
    runs.start(campaign.asked[0], method, parameters)
    factories.finish_jobs()

    monkeypatch.chdir(folder := unpack(campaign, method=method))
    [command] = re.findall("^labelhub aggregate .*", (folder / "README.md").read_text(), re.M)
    result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)

    assert result.exit_code == 0, result.output
    ours, again = (pd.read_csv(name, index_col="task") for name in ("labels.csv", "reproduced.csv"))
    pd.testing.assert_frame_equal(again, ours.loc[again.index, again.columns], atol=1e-6)
    assert len(again) == 30
    assert len(pd.read_csv("votes.csv")) + len(pd.read_csv("left_out.csv")) == len(votes)


def test_datasets_loads_the_images(unpack, load, tmp_path):
    (images := tmp_path / "images").mkdir()
    for colour in ("red", "blue"):
        Image.new("RGB", (3, 2), colour).save(images / f"{colour}.png")
    campaign = factories.draft(1)
    importing.import_now(campaign, "items", images)
    factories.import_votes(campaign, [("red.png", "ann", "Factual"), ("t0", "ann", "Opinion")])
    runs.start(campaign.asked[0], "majority")
    factories.finish_jobs()

    folder = unpack(campaign, method="majority")

    rows = {row["task"]: row for row in load(folder)}
    assert (rows["t0"]["text"], rows["t0"]["image"]) == ("Text 0", None)
    assert rows["red.png"]["image"].getpixel((0, 0)) == (255, 0, 0)
    assert [rows[task]["label"] for task in ("red.png", "blue.png")] == ["Factual", None]
    paths = pd.read_csv(folder / "labels.csv", index_col="task")["image"]
    assert Image.open(folder / paths["blue.png"]).getpixel((0, 0)) == (0, 0, 255)


def test_a_studio_gives_the_versions_seen_and_no_hidden_sketch(unpack, load, table):
    campaign = factories.opened(0, template="sketch-inspiration")
    artists = [factories.Voter(campaign) for _ in range(3)]

    def call(artist, method, action, **body):
        send = getattr(artist.client, method)
        reply = send(f"{artist.base}{action}/", body, "application/json", headers=artist.headers)
        assert reply.status_code < 300, reply.content
        return reply

    for number, artist in enumerate(artists):
        call(artist, "post", "sketch", strokes=[stroke(number)])
    kept, hidden, _ = campaign.items.order_by("pk")
    for item in (kept, hidden):
        seen = call(artists[2], "post", "peek", sketch=item.pk).json()
        artists[2].post("answer", assignment=seen["assignment"], label="Yes")
    call(artists[0], "post", "sketch", strokes=[stroke(0), stroke(9)])
    studio.set_hidden(hidden, True)
    campaigns.close(campaign)
    factories.finish_jobs()

    folder = unpack(campaign)

    assert list(load(folder)["strokes"]) == [[stroke(0), stroke(9)], [stroke(2)]]
    assert json.loads((folder / "sketch_versions.jsonl").read_text()) == {
        "task": kept.task,
        "sketch_version": 1,
        "strokes": [stroke(0)],
    }
    votes = pd.read_csv(folder / "votes.csv")
    assert votes[["task", "sketch_version"]].values.tolist() == [[kept.task, 1]]
    assert table(campaign, "labels")["status"].tolist() == ["tied", "hidden", "no votes"]


def test_the_card_keeps_text_as_text_and_names_nobody(unpack, load, owner):
    markup = "<script>x</script> [a](http://b) *c*\n---\n```\n# d"
    votes = [(f"t{n}", name, None if n else "No") for n in range(2) for name in ("secret", "bob")]
    labels = {"labels": ["<b>Yes</b>", "No"]}
    texts = dict.fromkeys(["title", "question", "instructions"], markup)
    campaign = factories.closed(votes, is_simulated=True, **labels, **texts)
    secret = campaign.workers.get(outside_id="secret")
    curation.exclude(campaign, [secret.pk], "secret is my cousin", owner)
    factories.finish_jobs()

    folder = unpack(campaign)

    card = (folder / "README.md").read_text()
    tags = set(re.findall(r"<(\w+)", MarkdownIt().render(card.split("\n---\n", 1)[1])))
    assert tags == {"h1", "h2", "p", "strong", "pre", "code", "ul", "li"}
    for fact in (
        markup,
        "The votes are simulated",
        "Workers excluded: 1.",
        "## Bias and agreement",
    ):
        assert fact in card
    assert len(load(folder)) == 2
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert b"secret" not in path.read_bytes()
        assert campaign.key.encode() not in path.read_bytes()


def test_the_card_gives_every_wording_with_its_answers(unpack):
    campaign = factories.opened(3, question="Is it so?")
    factories.Voter(campaign).answer_all()
    campaigns.update(campaign, question="Is it not so?")
    factories.import_votes(campaign, [("t0", "ann", "Opinion")])
    campaigns.close(campaign)
    factories.finish_jobs()

    card = (unpack(campaign) / "README.md").read_text()

    assert "The wording of the question was changed" in card
    assert re.findall(r"as follows: (\d).\s+```text\n(.*)", card) == [
        ("3", "Is it so?"),
        ("1", "Is it not so?"),
    ]
    assert f"- Run: {campaign.runs.get(method='auto').pk}\n" in card


def test_the_card_records_the_rule_on_attention_checks(unpack):
    check = {"id": "c", "text": "Choose Opinion.", "label": "Opinion"}
    campaign = factories.opened(4, attention_checks=[check], failures_to_exit=1)
    for label in ("Factual", "Opinion"):
        factories.Voter(campaign).answer_all(label)
    campaigns.close(campaign)
    factories.finish_jobs()

    folder = unpack(campaign)

    card = (folder / "README.md").read_text()
    assert (
        "end a worker's task: 1. Workers stopped for failed checks: 1, of whom excluded: 1" in card
    )
    assert pd.read_csv(folder / "left_out.csv")["label"].tolist() == ["Factual"] * 2
