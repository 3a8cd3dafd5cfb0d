"""A vote budget through the REST API and the command line."""

import json

import pytest
from typer.testing import CliRunner

from annotation.errors import InputError
from annotation.models import Campaign
from labelhub.cli import app
from tests.annotation.api.rest.conftest import Api
from tests.support.factories import Voter

pytestmark = pytest.mark.django_db


def command(*words):
    return CliRunner().invoke(app, ["campaign", *map(str, words)], catch_exceptions=False)


def test_a_budget_is_set_by_command_and_followed_and_changed_through_the_api(owner, tmp_path):
    (items := tmp_path / "items.csv").write_text("task,text\na,One\nb,Two\nc,Three\n")
    create = ["create", "b", "--question", "Which?", "--labels", "Opinion,Factual"]
    create += ["--items", items, "--owner", "owner"]
    with pytest.raises(InputError, match="too small to give each of the 3 items one vote"):
        command(*create, "--vote-budget", 2)
    assert command(*create, "--most-votes", 2).exit_code == 2
    assert command(*create, "--vote-budget", 9, "--votes-per-item", 3).exit_code == 2
    assert not Campaign.objects.exists()

    command(*create, "--vote-budget", 9, "--least-votes", 2, "--stop-confidence", 0.9)
    command("open", "b")
    Voter(Campaign.objects.get()).answer_all()
    assert "3 of 9 spent, 6 left. No Celery worker" in command("status", "b").stdout
    api = Api(owner)
    progress = api.get("campaigns/b/progress/")
    budget = json.loads(command("status", "b", "--json").stdout)["budget"]
    assert progress["budget"].items() <= budget.items()
    assert [budget[name] for name in ("least", "most", "stop_confidence")] == [2, 10, 0.9]
    assert (progress["votes_needed"], progress["complete_items"]) == (6, 0)

    assert "at least 6" in str(api.patch("campaigns/b/", {"vote_budget": 5}, 400))
    assert "taste" in str(api.patch("campaigns/b/", {"has_right_answer": False}, 400))
    assert api.patch("campaigns/b/", {"vote_budget": None})["vote_budget"] is None
    assert api.get("campaigns/b/progress/")["budget"] is None
