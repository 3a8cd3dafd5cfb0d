"""Deleting private files in step with the rows that name them.

A file is noted in the transaction that stops naming it, and deleted after that. So a kill in
between leaves neither a row without its file nor a file for ever.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.db import transaction
from filelock import BaseFileLock, FileLock, Timeout

from annotation import media
from annotation.conf import options
from annotation.models import Leftover
from annotation.services.locking import writing

_AT_ONCE = 900
_PATIENCE_SECONDS = 0.2


def discard(names: Iterable[str]) -> None:
    """Delete these files or folders once the transaction has committed."""
    if Leftover.objects.bulk_create(Leftover(name=name) for name in names if name):
        transaction.on_commit(clear, robust=True)


def clear() -> None:
    """Delete what has been discarded, unless a backup may still need it."""
    if not Leftover.objects.exists():
        return
    with suppress(Timeout), deletion_lock().acquire(_PATIENCE_SECONDS):
        while names := dict(Leftover.objects.values_list("pk", "name")[:_AT_ONCE]):
            for name in names.values():
                media.delete(name)
            with writing():
                Leftover.objects.filter(pk__in=names).delete()


def deletion_lock() -> BaseFileLock:
    """While this is held, every file that the database has named stays."""
    folder = Path(options().FILES_DIR)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(folder / "deletion.lock")
