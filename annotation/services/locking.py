"""Write transactions.

Whatever changes a campaign, its items, workers or votes first takes the campaign's lock. Workers'
requests share it on PostgreSQL, and all else holds it alone. "Locks" in docs/design.md has the
rules that keep sharers from deadlock.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from django.db import connection, transaction

from annotation.errors import NotFound
from annotation.models import Campaign
from annotation.queries import sql
from annotation.queries.snapshot import beginning

Result = TypeVar("Result")

NO_CAMPAIGN = "There is no such campaign."

# SQLite makes a waiting writer sleep and try again. Threads that queue here go in at once.
_sqlite_writer = threading.Lock()

# Longer than SQLite's sleeps in the first 100 ms of waiting, so that any waiter wakes in the gap.
_GAP_SECONDS = 0.03

# Advisory locks are granted in turn. Sharers of a row lock could keep a closing out for ever.
# The first number sets ours apart from a host project's.
_LOCK = "SELECT {}(1279411554, id::integer) FROM labelhub_campaign WHERE key = %s"

_is_sharing = ContextVar("is_sharing", default=False)


class _NeedsWholeCampaign(Exception):
    pass


@contextmanager
def writing() -> Iterator[None]:
    with ExitStack() as turn:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            turn.enter_context(_sqlite_writer)
            # In SQLite's default mode, a transaction that reads first fails instead of waiting.
            turn.enter_context(beginning("IMMEDIATE"))
        with transaction.atomic():
            # Registered first, so that other work on commit does not hold up the next writer.
            transaction.on_commit(turn.close)
            yield


@contextmanager
def locked(campaign: Campaign) -> Iterator[Campaign]:
    """Hold a campaign's lock alone, and bring the given instance up to date."""
    need_whole_campaign()
    with _alone(campaign.key):
        if (fresh := Campaign.objects.filter(key=campaign.key).first()) is None:
            raise NotFound(NO_CAMPAIGN)
        for field in Campaign._meta.concrete_fields:
            setattr(campaign, field.attname, getattr(fresh, field.attname))
        vars(campaign).pop("asked", None)
        yield campaign


def beside_other_workers(key: str, request: Callable[[], Result]) -> Result:
    """Run a worker's request as one transaction. If it cannot share the lock, it is run again."""
    if connection.vendor == "postgresql":
        with suppress(_NeedsWholeCampaign), _sharing(key):
            return request()
    with _alone(key):
        return request()


def need_whole_campaign() -> None:
    """Go on only if no other worker's request can be under way."""
    # Two sharers who each waited for the lock to themselves would deadlock, so they start again.
    if _is_sharing.get():
        raise _NeedsWholeCampaign


def row_lock(*, skip_locked: bool = False) -> str:
    """The end of a SELECT that keeps its rows from the others who share the lock."""
    if not _is_sharing.get():
        return ""
    return "FOR NO KEY UPDATE SKIP LOCKED" if skip_locked else "FOR NO KEY UPDATE"


def let_voters_in() -> None:
    """Call between the batches of a long job, which would otherwise keep SQLite's lock."""
    if connection.vendor == "sqlite" and Campaign.objects.filter(state="open").exists():
        time.sleep(_GAP_SECONDS)


@contextmanager
def _alone(key: str) -> Iterator[None]:
    with writing():
        if connection.vendor == "postgresql":
            sql.execute(_LOCK.format("pg_advisory_xact_lock"), key)
        yield


@contextmanager
def _sharing(key: str) -> Iterator[None]:
    with transaction.atomic(), sql.deferring():
        sql.defer(_LOCK.format("pg_advisory_xact_lock_shared"), key)
        before = _is_sharing.set(True)
        try:
            yield
        finally:
            _is_sharing.reset(before)
