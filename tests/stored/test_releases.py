"""What any release stored must open whole. `record.py` makes the recordings."""

import json
import urllib.request
from importlib.metadata import version
from pathlib import Path

import pytest
from django.core.management import call_command

from tests.stored.folders import unpack
from tests.support.servers import DIRECT, call

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/data.zip"))


def test_the_models_have_their_migrations_and_a_recording(db):
    call_command("makemigrations", "--check", "--dry-run")
    assert version("labelhub") in RELEASES


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("kind", ["site", "distributed_site"])
def test_a_releases_data_folder_opens_with_the_same_exports(release, kind, request):
    expected = json.loads((HERE / release / "expected.json").read_text())
    site = request.getfixturevalue(kind)
    unpack(release, site)
    site.serve()

    def download(path):
        headers = {"Authorization": f"Bearer {expected['api_token']}"}
        request = urllib.request.Request(f"{site.url}/api/v1/campaigns/{path}", headers=headers)
        with DIRECT.open(request) as response:
            return response.read()

    for path, rows in expected["exports"].items():
        found = map(json.loads, download(f"{path}&format=jsonl&identify=true").splitlines())
        # A later release may add columns.
        assert [{name: row[name] for name in rows[0]} for row in found] == rows != [], path
    [image] = [
        item for item in json.loads(download("study/items/"))["results"] if item["kind"] == "image"
    ]
    assert download(f"study/items/{image['id']}/image/").startswith(b"\x89PNG")
    assert download("studio/export/?what=bundle").startswith(b"PK")

    worker = expected["worker"]
    answer = {"assignment": worker["next"]["assignment"], "label": "Opinion"}
    assert call(f"{site.url}{worker['base']}answer/", answer, worker["token"])[0] == 200
