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
from annotation.queries.sql import execute, load

# SQLite makes a waiting writer sleep and try again. Threads that queue here go in at once.
_sqlite_writer = threading.Lock()

# Longer than SQLite's sleeps in the first 100 ms of waiting, so that any waiter wakes in the gap.
_GAP_SECONDS = 0.03

# PostgreSQL's statistics take a new campaign for an empty one, and it would then sort all its items
# on every vote. A worker's statements all have an index. These last until the transaction ends.
_FOLLOW_INDEXES = "SELECT " + ", ".join(
    f"set_config('{name}', 'off', true)"
    for name in ("enable_sort", "enable_seqscan", "enable_bitmapscan", "jit")
)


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
def locked_by_key(key: str, *, for_worker: bool = False) -> Iterator[Campaign]:
    with writing():
        if for_worker and connection.vendor == "postgresql":
            execute(_FOLLOW_INDEXES)
        # An update that changes nothing locks on both databases; SQLite has no FOR UPDATE.
        lock = "UPDATE labelhub_campaign SET item_count = item_count WHERE key = %s RETURNING *"
        if (campaign := load(Campaign, lock, key)) is None:
            raise NotFound("There is no such campaign.")
        yield campaign


def let_voters_in() -> None:
    """Call between the batches of a long job, which would otherwise keep SQLite's lock."""
    if connection.vendor == "sqlite" and Campaign.objects.filter(state="open").exists():
        time.sleep(_GAP_SECONDS)
