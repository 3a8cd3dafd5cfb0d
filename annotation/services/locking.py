"""Write transactions.

Whatever changes a campaign, its items, workers or votes first locks the campaign's row. That one
lock is why no item passes its target, no vote slips in after closing, and nothing deadlocks.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connection, transaction

from annotation.errors import NotFound
from annotation.models import Campaign

# SQLite makes a waiting writer sleep and try again. Threads that queue here go in at once.
_sqlite_writer = threading.Lock()

# Longer than SQLite's sleeps in the first 100 ms of waiting, so that any waiter wakes in the gap.
_GAP_SECONDS = 0.03


@contextmanager
def writing() -> Iterator[None]:
    with ExitStack() as turn:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            turn.enter_context(_sqlite_writer)
            turn.enter_context(_beginning_immediately())
        with transaction.atomic():
            # Registered first, so that other work on commit does not hold up the next writer.
            transaction.on_commit(turn.close)
            yield


@contextmanager
def _beginning_immediately() -> Iterator[None]:
    """In SQLite's default mode, a transaction that reads first fails instead of waiting."""
    sqlite: Any = connection
    sqlite.ensure_connection()
    hosts_mode, sqlite.transaction_mode = sqlite.transaction_mode, "IMMEDIATE"
    try:
        yield
    finally:
        sqlite.transaction_mode = hosts_mode


@contextmanager
def locked(campaign: Campaign) -> Iterator[Campaign]:
    """Lock a campaign and bring the given instance up to date."""
    with locked_by_key(campaign.key) as fresh:
        for field in Campaign._meta.concrete_fields:
            setattr(campaign, field.attname, getattr(fresh, field.attname))
        vars(campaign).pop("asked", None)
        yield campaign


@contextmanager
def locked_by_key(key: str) -> Iterator[Campaign]:
    with writing():
        if (
            campaign := Campaign.objects.select_for_update(no_key=True).filter(key=key).first()
        ) is None:
            raise NotFound("There is no such campaign.")
        yield campaign


def let_voters_in() -> None:
    """Call between the batches of a long job, which would otherwise keep SQLite's lock."""
    if connection.vendor == "sqlite" and Campaign.objects.filter(state="open").exists():
        time.sleep(_GAP_SECONDS)
