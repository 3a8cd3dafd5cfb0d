import errno
import sqlite3
from contextlib import closing
from importlib.metadata import version

import pytest
from django.db import OperationalError
from typer.testing import CliRunner

from annotation.models import Item
from labelhub.cli import app
from labelhub.cli.refusals import explain
from tests.support import factories

pytestmark = pytest.mark.django_db


def run(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_the_version_is_printed():
    assert run("--version").stdout == f"labelhub {version('labelhub')}\n"


def test_accounts_are_listed():
    factories.user("root", is_superuser=True)
    factories.user("ann", is_active=False)
    assert run("user", "list").stdout == "ann\tinactive\tnever\nroot\tsuperuser\tnever\n"


def test_create_takes_the_column_options_that_its_refusals_suggest(tmp_path):
    (items := tmp_path / "items.csv").write_text("nr,says,topic\n1,Tea is best.,taste\n")

    created = run(
        *("campaign", "create", "pilot", "--template", "opinion-vs-factual", "--labels", "No,Yes"),
        *("--items", items, "--task-column", "nr", "--text-column", "says"),
    )

    assert Item.objects.values_list("task", "text").get() == ("1", "Tea is best.")
    assert "still read “Opinion” in the question" in created.stderr


def test_a_pause_that_reopens_says_so():
    campaign = factories.closed([("t0", "ann", "Factual")])
    assert "from closed to paused" in run("campaign", "pause", campaign.slug).stderr


def test_a_full_disk_is_named_whatever_was_being_written():
    with closing(sqlite3.connect(":memory:")) as database, pytest.raises(sqlite3.Error) as full:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE more (pages)")
    failed = OperationalError()
    failed.__cause__ = full.value
    for error in (failed, OSError(errno.ENOSPC, "No space left on device")):
        assert explain(error).startswith("The disk is full.")
