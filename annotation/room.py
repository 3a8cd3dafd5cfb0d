"""Stopping long work before it fills the disk, and knowing when something has."""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

from annotation.conf import options
from annotation.errors import Conflict

NO_ROOM = "The server's disk has no room for this. Ask whoever runs the site to free some."

# Left for votes, and for taking the stopped work back. A small disk keeps a twentieth.
_RESERVE_BYTES = 2**27
_POSTGRES_DISK_FULL = "53100"


def check() -> None:
    """Refuse to go on if the private files or an SQLite database are short of space."""
    places = [options().FILES_DIR]
    if connection.vendor == "sqlite":
        places.append(connection.settings_dict["NAME"])
    for usage in (shutil.disk_usage(place) for place in places if Path(place).exists()):
        if usage.free < min(_RESERVE_BYTES, usage.total // 20):
            raise Conflict(NO_ROOM)


@contextmanager
def explained() -> Iterator[None]:
    """Turn a write that fails for lack of room into a refusal that says so."""
    try:
        yield
    except OSError as error:
        if ran_out(error):
            raise Conflict(NO_ROOM) from None
        raise


def ran_out(error: Exception) -> bool:
    """Whether this error of a file or a database says that the disk is full."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return (
        getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error.__cause__, "sqlstate", None) == _POSTGRES_DISK_FULL
    )
