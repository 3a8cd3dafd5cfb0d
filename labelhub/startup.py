"""Getting Django and the database ready, for any command that needs them."""

import atexit
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from aggregation.errors import InputError

WAIT_MINUTES = 30
# Any number that no other program on the same PostgreSQL database locks.
_MIGRATION_LOCK = 0x4C6162656C487562


def prepare() -> None:
    """Set Django up, and create or migrate the database if it needs it."""
    django.setup()
    # Closing folds SQLite's write-ahead log into its file.
    atexit.register(connection.close)
    with _one_process_at_a_time():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    too_long = f"Another process has been migrating the database for {WAIT_MINUTES} minutes."
    if connection.vendor == "sqlite":
        try:
            with FileLock(settings.DATA_DIR / "migrate.lock", timeout=WAIT_MINUTES * 60):
                yield
        except Timeout:
            raise InputError(too_long) from None
        return
    with connection.cursor() as cursor:
        deadline = time.monotonic() + WAIT_MINUTES * 60
        while not _try_lock(cursor):
            if time.monotonic() > deadline:
                raise InputError(too_long)
            time.sleep(0.1)
        yield
        cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def _try_lock(cursor: Any) -> bool:
    cursor.execute("SELECT pg_try_advisory_lock(%s)", [_MIGRATION_LOCK])
    return cursor.fetchone()[0]
