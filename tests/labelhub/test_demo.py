import os

from django.contrib.auth.models import User

from annotation.models import Campaign
from annotation.queries.reviewing import results
from labelhub import demo
from labelhub.cli import hosting


def test_the_demo_has_five_campaigns_and_a_new_password_each_time(db):
    passwords = [demo.install()[1].removeprefix("  Password: ") for _ in range(2)]
    assert [User.objects.get().check_password(each) for each in passwords] == [False, True]
    assert {
        campaign.slug: (campaign.state, campaign.is_simulated, campaign.votes.exists())
        for campaign in Campaign.objects.all()
    } == {
        "demo-opinions": ("open", False, False),
        "demo-sketches": ("open", False, False),
        "demo-pairs": ("open", False, False),
        "demo-ratings": ("closed", True, True),
        "demo-results": ("closed", True, True),
    }
    runs = Campaign.objects.get(slug="demo-results").runs
    assert list(runs.values_list("state", flat=True)) == ["succeeded"] * 7
    assert runs.get(kind="groups").summary["tests"]["pattern"] < 0.05
    ratings = Campaign.objects.get(slug="demo-ratings").question_named()
    assert results.item_results(results.result(ratings))["rating"].between(1, 5).all()


def test_the_demo_keeps_out_of_the_site_that_the_environment_describes(tmp_path, monkeypatch):
    production = dict.fromkeys(["DATABASE_URL", "REDIS_URL", "LABELHUB_SECRET_KEY"], "real")
    monkeypatch.setattr(os, "environ", production | {"LABELHUB_DATA_DIR": str(tmp_path)})
    monkeypatch.setattr("labelhub.startup.prepare", lambda: None)
    monkeypatch.setattr("labelhub.server.serve", lambda *given, **named: None)

    hosting.demo(8123)

    assert {name: text for name, text in os.environ.items() if "DJANGO" not in name} == {
        "LABELHUB_DATA_DIR": str(tmp_path / "demo"),
        "LABELHUB_PUBLIC_URL": "http://127.0.0.1:8123",
    }
