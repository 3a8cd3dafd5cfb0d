"""The one script and one style sheet of the worker's page."""

import gzip
import re

import pytest

from annotation.services.setup import campaigns
from tests.support import factories

pytestmark = pytest.mark.django_db


def assets_of(client):
    html = client.get(f"/w/{factories.opened().key}/").text
    return re.findall(r'(?:href|src)="(/[^"]+)"', html)


def test_each_is_compressed_kept_for_good_and_needs_no_query(client, django_assert_num_queries):
    styles, script = assets_of(client)
    for path, kind in ((styles, "text/css"), (script, "text/javascript")):
        with django_assert_num_queries(0):
            plain, zipped = client.get(path), client.get(path, headers={"Accept-Encoding": "gzip"})
        assert plain["Content-Type"] == f"{kind}; charset=utf-8"
        assert gzip.decompress(zipped.content) == plain.content
        assert "immutable" in zipped["Cache-Control"]
        assert "Cookie" not in zipped["Vary"]


def test_the_script_has_no_import_or_export_left(client):
    script = client.get(assets_of(client)[1]).text
    assert re.findall(r"^(?:import|export)\b.*|\bimport\(.*", script, re.MULTILINE) == []


def test_another_version_is_answered_but_not_kept(client):
    assert client.get("/w/assets/0123.js")["Cache-Control"] == "no-store"
    assert client.get("/w/assets/0123.py").status_code == 404


def test_the_page_follows_an_edit_and_holds_no_earlier_visitor(client):
    campaign = factories.opened(instructions="Before <!-- config -->")
    first = client.get(f"/w/{campaign.key}/", {"worker": "first-id"}).text
    assert first.count('id="config"') == 1
    assert "first-id" not in client.get(f"/w/{campaign.key}/", {"worker": "second-id"}).text
    campaigns.update(campaign, instructions="After")
    assert "<p>After</p>" in client.get(f"/w/{campaign.key}/").text
