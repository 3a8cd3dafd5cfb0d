import pytest
from django.test import Client
from django.urls import reverse
from pytest_django.asserts import assertContains, assertNotContains

from annotation.services.setup import campaigns, sharing
from tests.support import factories

PAGE, DOWNLOAD = (reverse(f"annotation:{name}", args=["pilot"]) for name in ("export", "download"))


@pytest.fixture
def campaign(owner):
    votes = [("t0", "secret", "Factual"), ("t1", "secret", "Opinion")]
    return factories.closed(votes, slug="pilot", owner=owner)


def test_a_download_is_named_for_what_it_holds(campaign, owner_client):
    response = owner_client.get(DOWNLOAD, {"what": "labels", "method": "dla", "format": "jsonl"})

    run = campaign.runs.get(method="dla").pk
    assert response["Content-Disposition"].endswith(f'="pilot-labels-dla-run{run}.jsonl"')
    content = response.getvalue()
    assert content.startswith(b'{"task":"t0","label":"Factual","probability":1.0,')
    assert content.count(b'"run":%d' % run) == 2


def test_only_editors_may_identify_workers(campaign, owner_client):
    viewer = factories.sign_in(Client(), factories.user("viewer"))
    sharing.add_collaborator(campaign, "viewer", "viewer")
    identified = {"what": "votes", "identify": "on"}

    assertContains(owner_client.get(DOWNLOAD, identified), "secret")
    assertNotContains(viewer.get(DOWNLOAD, {"what": "votes"}), "secret")
    assertNotContains(viewer.get(PAGE), "Identify workers")
    assert viewer.get(DOWNLOAD, identified).status_code == 403


def test_stale_labels_need_a_tick(campaign, owner_client):
    campaigns.open(campaign)
    factories.import_votes(campaign, [("t0", "bob", "Opinion")])

    assertContains(owner_client.get(PAGE), "The votes changed")
    assertContains(owner_client.get(DOWNLOAD, {"what": "labels"}), "stale", status_code=400)
    run = campaign.runs.get(method="auto").pk
    for asked in ({"what": "labels", "run": run}, {"what": "workers"}):
        assertContains(owner_client.get(DOWNLOAD, asked), "results are stale", status_code=400)
    response = owner_client.get(DOWNLOAD, {"what": "workers", "stale": "on"})
    assert response["Content-Disposition"].endswith('-stale.csv"')
    response = owner_client.get(DOWNLOAD, {"what": "labels", "run": run, "stale": "on"})
    assert response["Content-Disposition"].endswith('-stale.csv"')
    assertContains(response, ",auto,true,", count=2)


def test_before_results_only_votes_workers_and_the_report_are_offered(owner, owner_client):
    factories.draft(slug="pilot", owner=owner)

    assertContains(owner_client.get(PAGE), '<form class="download"', count=3)
    for asked in ({"what": "labels"}, {"what": "votes", "format": "pdf"}, {}):
        assertContains(owner_client.get(DOWNLOAD, asked), 'role="alert"', status_code=400)


@pytest.mark.parametrize("what", ["labels", "votes", "workers", "bundle"])
def test_a_download_is_a_finished_file_of_known_length(
    what, campaign, owner_client, django_assert_num_queries
):
    for address in (DOWNLOAD, "/api/v1/campaigns/pilot/export/"):
        response = owner_client.get(address, {"what": what})
        with django_assert_num_queries(0):
            assert int(response["Content-Length"]) == len(response.getvalue()) > 0
