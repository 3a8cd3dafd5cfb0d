import shutil
from types import SimpleNamespace

import pytest

from labelhub.web.gateway import ALLOWED, ASKED

MB = 2**20


@pytest.mark.parametrize(("free", "is_taken"), [(1000, True), (500, False), (0, False)])
def test_an_upload_must_leave_room_for_votes(owner_client, monkeypatch, free, is_taken):
    usage = SimpleNamespace(total=10_000 * MB, free=free * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    reply = owner_client.post("/new/", **{ASKED: 100 * MB})
    assert (ALLOWED in reply.wsgi_request.META) == is_taken
    assert ("no room" in reply.text) != is_taken
    assert owner_client.get("/healthz").json()["disk"] == bool(free)
