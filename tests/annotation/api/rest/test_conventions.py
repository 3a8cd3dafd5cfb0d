import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.services.recruiting import invitations
from annotation.services.reviewing import curation, runs
from annotation.services.setup import sharing, tokens
from tests.support import factories


@pytest.mark.parametrize(
    ("method", "path", "body", "media_type", "status", "cause"),
    [
        ("GET", "nothing/here/", "", "", 404, "/api/v1/docs/"),
        ("POST", "campaigns", "", "", 404, "end with a slash"),
        ("GET", "", "", "", 404, "no such address"),
        ("GET", "campaigns/none/", "", "", 404, "Not found"),
        ("DELETE", f"tokens/{10**30}/", "", "", 404, "Not found"),
        ("PUT", "campaigns/", "", "", 405, "PUT"),
        ("POST", "campaigns/", "{", "application/json", 400, "not valid JSON"),
        ("POST", "campaigns/", "[]", "application/json", 400, "Expected a dictionary"),
        ("POST", "campaigns/", "null", "application/json", 400, "No data"),
        ("POST", "campaigns/", "", "application/json", 400, "slug: This field is required"),
        ("POST", "campaigns/", "slug=a", "text/plain", 415, "text/plain"),
        pytest.param("POST", "tokens/", " " * 2**22, "application/json", 413, "at most", id="big"),
        ("GET", "campaigns/?limit=1001", "", "", 400, "limit"),
        ("GET", "campaigns/?limit=", "", "", 400, "limit"),
        ("GET", "campaigns/?limit=1&limit=2", "", "", 400, "once"),
        ("GET", "campaigns/?cursor=abc", "", "", 400, "cursor"),
        ("GET", "campaigns/?page=2", "", "", 400, "Use limit, cursor"),
    ],
)
def test_every_error_has_one_shape(api, method, path, body, media_type, status, cause):
    response = api.client.generic(method, f"/api/v1/{path}", body, media_type)
    assert response.status_code == status
    assert list(response.json()) == ["error"]
    assert list(response.json()["error"]) == ["code", "message", "fields"]
    assert cause in response.json()["error"]["message"]


def test_a_list_is_paged_newest_first_without_repeats_as_rows_are_added(api):
    for number in range(3):
        factories.draft(0, slug=f"c{number}", owner=api.user)
    first = api.get("campaigns/?limit=2")
    factories.draft(0, slug="later", owner=api.user)
    assert [row["slug"] for row in first["results"] + api.every(first["next"])] == [
        "c2",
        "c1",
        "c0",
    ]


def test_queries_do_not_grow_with_the_rows(api):
    crowd = [(f"t{task}", f"w{worker}", "Factual") for task in range(12) for worker in range(12)]
    campaign = factories.closed(crowd, items=12, slug="study", owner=api.user)
    run = campaign.runs.get(method="auto").pk
    curation.exclude(
        campaign, list(campaign.workers.values_list("pk", flat=True))[:6], "x", api.user
    )
    runs.start(campaign.question_named(), "glad")
    campaign.workers.update(joined_at=campaign.created_at)
    for worker in campaign.workers.all():
        worker.submissions.create(platform="link", started_at=campaign.created_at)
    invitations.invite(campaign, "abcdef")
    for name in "abc":
        sharing.add_collaborator(campaign, factories.user(name).username, "viewer")
        factories.draft(0, owner=api.user)
        tokens.create(api.user, name)
    api.get("campaigns/")

    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            assert len(api.get(path)["results"]) > 1
        return len(captured)

    # One for the token, one for the campaign, perhaps one for its questions, and then the page.
    expected = dict.fromkeys(["exclusions", "imports", "pay", "collaborators", "invitations"], 3)
    expected |= {"items": 6, "workers": 6, "votes": 5, "runs": 12, "labels": 12}
    expected |= {f"runs/{run}/workers": 7}
    assert {name: queries(f"campaigns/study/{name}/") for name in expected} == expected
    assert [queries("campaigns/"), queries("tokens/")] == [3, 2]


def test_a_fault_of_the_server_has_the_same_shape_and_is_logged(api, furnished, settings, caplog):
    shutil.rmtree(settings.LABELHUB["FILES_DIR"])
    api.client.raise_request_exception = False
    error = api.get(f"campaigns/study/items/{furnished[1]['items']}/image/", 500)["error"]
    assert error["code"] == "server_error"
    assert "labelhub-files" in caplog.text
    assert "labelhub-files" not in error["message"]
