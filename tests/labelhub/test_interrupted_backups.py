"""Backups and restores in this process, on whichever database the tests use."""

import shutil

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from annotation.models import Campaign, Item
from annotation.services import importing
from annotation.services.background import performing
from annotation.services.importing import staging
from labelhub import backups, dumps
from tests.support import factories
from tests.support.kills import Killed

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr("labelhub.startup.prepare", lambda: None)


@pytest.fixture
def empty(settings):
    def empty():
        call_command("flush", interactive=False, verbosity=0)
        shutil.rmtree(settings.LABELHUB["FILES_DIR"])

    return empty


def die(*arguments):
    raise Killed


def test_a_backup_taken_just_as_an_import_ends_restores_whole(tmp_path, monkeypatch, empty):
    votes = ContentFile(b"task,worker,label\nnew,ann,Factual\nt0,ann,Factual\n", "votes.csv")
    job = importing.upload(factories.draft(items=1), "votes", votes)
    importing.start(job)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(staging, "_settle", die)
        performing.perform(job)
    dump = dumps.dump

    def dump_and_let_the_import_end(path):
        dump(path)
        job.campaign.imports.filter(pk=job.pk).update(state="queued")
        performing.perform(job)

    monkeypatch.setattr(dumps, "dump", dump_and_let_the_import_end)
    backups.back_up(tmp_path / "backup.zip")
    empty()
    backups.restore(tmp_path / "backup.zip")

    assert set(Item.objects.values_list("target", "vote_count")) == {(5, 1)}


def test_each_stage_can_be_killed_and_tried_again(tmp_path, monkeypatch, settings, empty):
    def killed_before(stage, work):
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(f"labelhub.{stage}", die)
            # A killed process does not clear its scratch folder.
            patch.setattr(shutil, "rmtree", lambda *given, **named: None)
            work(backup)

    backup = tmp_path / "backup.zip"
    job = importing.upload(factories.draft(), "items", ContentFile(b"kept", "draft.csv"))
    for stage in ("dumps.dump", "backups._pack", "backups._move_for_good"):
        killed_before(stage, backups.back_up)
        assert not backup.exists()
        backups.back_up(backup)
        backup.replace(tmp_path / "whole.zip")
    (tmp_path / "whole.zip").replace(backup)

    for stage in ("backups._move_files", "backups._move_for_good", "dumps.load"):
        empty()
        killed_before(stage, backups.restore)
        assert not Campaign.objects.exists()
        assert stage != "dumps.load" or (tmp_path / "secret_key").exists()
        backups.restore(backup)
        assert Item.objects.count() == 3
        assert (settings.LABELHUB["FILES_DIR"] / job.upload).read_bytes() == b"kept"
    assert (tmp_path / "secret_key").read_text() == settings.SECRET_KEY
    assert not [*tmp_path.glob("*.partial"), *tmp_path.glob("restoring")]
