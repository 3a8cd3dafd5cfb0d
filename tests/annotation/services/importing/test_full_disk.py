import errno
import shutil

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.db import connection

from annotation.errors import Conflict
from annotation.models import Item
from annotation.queries.sql import execute
from annotation.services import importing
from annotation.services.background import performing
from tests.support import factories

pytestmark = pytest.mark.django_db

ITEMS = "task,text\n" + "".join(f"n{number},{'long ' * 200}\n" for number in range(500))


@pytest.fixture
def job():
    job = importing.upload(factories.draft(), "items", ContentFile(ITEMS.encode(), "items.csv"))
    importing.start(job)
    return job


def test_an_upload_with_no_room_says_so(monkeypatch):
    def save(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    campaign = factories.draft(items=0)
    monkeypatch.setattr(FileSystemStorage, "_save", save)
    with pytest.raises(Conflict, match="disk has no room"):
        importing.upload(campaign, "items", ContentFile(b"x", "items.csv"))


def test_an_import_stops_while_there_is_still_room_for_votes(job, monkeypatch):
    usage = shutil.disk_usage(".")._replace(total=10**10, free=10**7)
    monkeypatch.setattr(shutil, "disk_usage", lambda place: usage)

    performing.perform(job)

    job.refresh_from_db()
    assert (job.state, Item.with_staged.count()) == ("failed", 3)
    assert "disk has no room" in job.error


@pytest.mark.django_db(transaction=True)
def test_an_import_that_fills_the_database_fails_and_can_be_discarded(job):
    if connection.vendor != "sqlite":
        # PostgreSQL has no quota, so a trigger raises the error of a full disk.
        execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql"
            " AS 'BEGIN RAISE disk_full; END'; CREATE TRIGGER no_room BEFORE INSERT"
            " ON labelhub_item EXECUTE FUNCTION no_room()"
        )
        release = "DROP FUNCTION no_room CASCADE"
    else:
        execute("VACUUM")
        execute("PRAGMA max_page_count = 1")
        release = "PRAGMA max_page_count = 1000000000"
    try:
        performing.perform(job)
        job.refresh_from_db()
        assert (job.state, "disk has no room" in job.error) == ("failed", True)
        importing.remove(job)
    finally:
        execute(release)
    assert job.campaign.imports.count() == 1
