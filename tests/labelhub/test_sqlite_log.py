import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from annotation.services.background import housekeeping
from annotation.services.setup import removal
from tests.support import factories


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has such a log")
@pytest.mark.django_db(transaction=True)
def test_a_log_that_a_long_export_held_is_emptied_afterwards():
    log = Path(f"{connection.settings_dict['NAME']}-wal")
    factories.draft()
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as export:
        export.execute("BEGIN")
        export.execute("SELECT * FROM labelhub_item").fetchone()
        removal.flush_log(tries=1)
        assert log.stat().st_size
    housekeeping.sweep("tests")
    assert b"Text 0" not in log.read_bytes()
