"""Reading many things as they stood at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

from annotation.queries.sql import execute


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction that sees nothing written after its first query, and holds up no writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        with beginning("DEFERRED"), transaction.atomic():
            yield


@contextmanager
def beginning(mode: str) -> Iterator[None]:
    """Begin SQLite's transactions in this mode, whichever the host has chosen."""
    sqlite: Any = connection
    sqlite.ensure_connection()
    hosts_mode, sqlite.transaction_mode = sqlite.transaction_mode, mode
    try:
        yield
    finally:
        sqlite.transaction_mode = hosts_mode
