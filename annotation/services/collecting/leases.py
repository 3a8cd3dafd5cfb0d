"""Handing out items, under the campaign's lock.

A lease is a slot on an item, held by a worker until they answer or `lease_ends_at` passes. With
quotas it is a slot of their group's share of the item, and the item's row is locked before that.
These statements run on every vote, so they are plain SQL.
"""

from datetime import timedelta
from functools import partial

from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Campaign, Item, Share, Worker
from annotation.models.item import new_shuffle_key
from annotation.queries.collecting import budget
from annotation.queries.sql import columns, defer, execute, instance, moment
from annotation.services.collecting import allocation
from annotation.services.locking import need_whole_campaign, row_lock

# Counting further than this would make joining a large campaign slow.
_MOST_COUNTED = 1000

# The row that has the slots goes by `slots`, and is an item or a share.
_IN_ORDER = "ORDER BY slots.claimed, slots.shuffle_key"
_LEAST_CLAIMED = f"{_IN_ORDER} LIMIT 1"

# The fields of a worker that change from one item to the next.
_TIMES = ("shown_at", "lease_ends_at", "last_answer_at", "call_due_at")
_VALUES = (
    *("assignment", "item_id", "sides_are_swapped"),
    *("last_assignment", "last_session", "vote_count", "abstentions"),
)
WORKER_FIELDS = frozenset(_TIMES + _VALUES)
NO_ITEM = {"item": None, "assignment": None, "lease_ends_at": None}


def take_next(campaign: Campaign, worker: Worker) -> Item | None:
    """Lease one of the least-claimed items that the worker has not seen, and nobody has locked."""
    if _is_in_no_group(campaign, worker):
        return None
    item = _take_free(campaign, worker)
    if item is None and allocation.top_up(campaign, worker):
        return _take_free(campaign, worker)
    return item


def _take_free(campaign: Campaign, worker: Worker) -> Item | None:
    wanted, lock = _wanted(campaign, worker), row_lock(skip_locked=True)
    pick = f"SELECT {_item_id(campaign)} {_wanted(campaign, worker, to_lock=True)}"
    # From a random point: a shared order leaves groups of workers who never overlap.
    onward = (
        f"{pick} AND slots.claimed = (SELECT slots.claimed {wanted} {_LEAST_CLAIMED})"
        f" AND slots.shuffle_key >= %(start)s ORDER BY slots.shuffle_key LIMIT 1 {lock}"
    )
    first = f"{pick} {_LEAST_CLAIMED} {lock}"
    for choice in (onward, first):
        if taken := execute(
            f"UPDATE labelhub_item SET leases = leases + 1 WHERE id = ({choice})"
            f" RETURNING {columns(Item)}",
            campaign=campaign.pk,
            worker=worker.pk,
            start=new_shuffle_key(),
        ):
            item = instance(Item, taken[0])
            worker.item_id = item.pk
            _change_share(item.pk, worker.quota_group, "leases = leases + 1")
            _extend(campaign, worker)
            return item
    return None


def save(worker: Worker) -> None:
    """Write the worker's `WORKER_FIELDS`."""
    execute(
        f"UPDATE labelhub_worker SET {' = %s, '.join(_TIMES + _VALUES)} = %s WHERE id = %s",
        *(moment(getattr(worker, name)) for name in _TIMES),
        *(getattr(worker, name) for name in _VALUES),
        worker.pk,
    )


def take(campaign: Campaign, worker: Worker, item_id: int, *, force: bool = False) -> bool:
    """Lease a slot on the item if it has one free. A studio's sketches always do."""
    if _is_in_no_group(campaign, worker) and not force:
        return False
    has_room = "claimed < target"
    if worker.quota_group is not None:
        # The share's row is read, and not locked.
        need_whole_campaign()
        has_room = (
            "(SELECT claimed < target FROM labelhub_share"
            f" WHERE item_id = labelhub_item.id AND quota_group = {worker.quota_group:d})"
        )
    lease = partial(
        execute,
        "UPDATE labelhub_item SET leases = leases + 1"
        f" WHERE id = %s AND ({has_room} OR %s) RETURNING id",
        item_id,
        force or campaign.is_studio,
    )
    if not (lease() or (allocation.make_room(campaign, worker, item_id) and lease())):
        return False
    _change_share(item_id, worker.quota_group, "leases = leases + 1")
    worker.item_id = item_id
    _extend(campaign, worker)
    return True


def keep(campaign: Campaign, worker: Worker) -> bool:
    """Renew the lease on the worker's item. One that ended is taken again if the slot is free."""
    if worker.item_id is None:
        return False
    if worker.lease_ends_at is None:
        # `is_full` relies on every slot being leased in one request and filled in a later one.
        need_whole_campaign()
        return take(campaign, worker, worker.item_id)
    _extend(campaign, worker)
    return True


def settle(worker: Worker, tally: str) -> None:
    """End the worker's lease, and count its outcome under `tally` for the item and the worker."""
    if worker.lease_ends_at is None:
        need_whole_campaign()
    ended = f"leases = leases - {worker.lease_ends_at is not None:d}"
    defer(f"UPDATE labelhub_item SET {ended}, {tally} = {tally} + 1 WHERE id = %s", worker.item_id)
    _change_share(worker.item_id, worker.quota_group, f"{ended}, {_in_share(tally, 1)}")
    setattr(worker, tally, getattr(worker, tally) + 1)
    worker.item_id = worker.lease_ends_at = None


def unsettle(worker: Worker, item_id: int, tally: str) -> None:
    execute(f"UPDATE labelhub_item SET {tally} = {tally} - 1 WHERE id = %s", item_id)
    _change_share(item_id, worker.quota_group, _in_share(tally, -1))
    setattr(worker, tally, getattr(worker, tally) - 1)


def release(worker: Worker) -> None:
    if worker.lease_ends_at is not None:
        _free_slot(worker.item_id, worker.quota_group)
    worker.item_id = worker.lease_ends_at = None


def take_off_screens(items: QuerySet[Item]) -> None:
    """Withdraw items that are about to go or to change. Whoever has one is given another."""
    Worker.with_staged.filter(item__in=items).update(**NO_ITEM)
    Share.objects.filter(item__in=items, leases__gt=0).update(leases=0)
    items.filter(leases__gt=0).update(leases=0)


def release_overdue(campaign: Campaign) -> None:
    _end_leases("lease_ends_at < %s", campaign.pk, moment(timezone.now()))


def release_silent(campaign: Campaign, waiter: Worker) -> bool:
    """End the leases of pages that are late to call, and return whether there were any.

    Only someone who would wait does this, so an outage costs nobody a slot that is not needed.
    """
    # The waiter's own row is saved last, and may still show a lease that they have ended.
    silent = "lease_ends_at IS NOT NULL AND call_due_at < %s AND id <> %s"
    params = campaign.pk, moment(timezone.now()), waiter.pk
    if not execute(f"SELECT 1 FROM labelhub_worker WHERE campaign_id = %s AND {silent}", *params):
        return False
    _end_leases(silent, *params)
    return True


def release_all(campaign: Campaign) -> None:
    _end_leases("lease_ends_at IS NOT NULL", campaign.pk)


def release_one(campaign: Campaign, worker: Worker) -> None:
    _end_leases("lease_ends_at IS NOT NULL AND id = %s", campaign.pk, worker.pk)


def release_beyond_quotas(campaign: Campaign) -> None:
    """End the leases that could take a group past its quota. Whoever answers first has the rest."""
    if campaign.quotas:
        _end_leases(
            "lease_ends_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM labelhub_share"
            " WHERE item_id = labelhub_worker.item_id"
            " AND quota_group = labelhub_worker.quota_group AND claimed <= target)",
            campaign.pk,
        )


def count_free(campaign: Campaign, worker: Worker, at_most: int | None = None) -> int:
    """Count the items that the worker could be given. Past a thousand it is an estimate."""
    if _is_in_no_group(campaign, worker):
        return 0
    at_most = campaign.item_count if at_most is None else at_most
    unseen = campaign.item_count - worker.answered - worker.skip_count
    if campaign.vote_budget and campaign.state != Campaign.State.CLOSED:
        # A budget opens more slots whenever these run out.
        return min(unseen, budget.roughly_left(campaign), at_most)
    [(count,)] = execute(
        f"SELECT COUNT(*) FROM (SELECT 1 {_wanted(campaign, worker)}"
        f" {_IN_ORDER} LIMIT {min(at_most, _MOST_COUNTED)}) free",
        campaign=campaign.pk,
        worker=worker.pk,
    )
    return count if count < _MOST_COUNTED else min(max(count, unseen - 1), at_most)


def might_come_back(campaign: Campaign, worker: Worker) -> bool:
    """Whether an item that the worker has not seen is short of votes but leased to others."""
    if _is_in_no_group(campaign, worker):
        return False
    # One statement, so that a slot which changes hands meanwhile is seen as one or the other.
    [(free, leased)] = execute(
        f"SELECT (SELECT slots.id {_wanted(campaign, worker)} {_LEAST_CLAIMED}),"
        f" (SELECT slots.id {_leased_and_short(campaign)} {_for(campaign, worker)} LIMIT 1)",
        campaign=campaign.pk,
        worker=worker.pk,
    )
    if free:
        # `take_next` passed over it, since another request had it locked.
        need_whole_campaign()
    return bool(leased)


def is_full(campaign: Campaign) -> bool:
    # Whoever leases a free slot asks this again when they have answered.
    # In the order of the index, so that PostgreSQL reads that.
    first = "ORDER BY slots.quota_group LIMIT 1" if campaign.quotas else _LEAST_CLAIMED
    if execute(f"SELECT 1 {_free(campaign)} {first}", campaign=campaign.pk):
        return False
    # Side by side, the last two votes would each see the other's lease, and neither would close.
    need_whole_campaign()
    if execute(f"SELECT 1 {_leased_and_short(campaign)} LIMIT 1", campaign=campaign.pk):
        return False
    if campaign.vote_budget and (budget.holders(campaign).exists() or allocation.top_up(campaign)):
        return False
    if not campaign.items.filter(has_content=True).exists():
        return False
    # An import gives its new items their targets last of all.
    return not campaign.imports.filter(is_published=True, finished_at=None).exists()


def _free(campaign: Campaign, *, to_lock: bool = False) -> str:
    """The rows that have a free slot, on items that some question can be asked about."""
    # Told the id, PostgreSQL would take a new campaign for an empty one and sort all its items.
    is_free = "slots.campaign_id = (SELECT %(campaign)s) AND slots.claimed < slots.target"
    if not campaign.quotas:
        free = f"FROM labelhub_item slots WHERE {is_free} AND has_content"
    elif to_lock:
        # A pick locks the rows of both. SQLite reads the left table of a CROSS JOIN first.
        free = "FROM labelhub_share slots CROSS JOIN labelhub_item item"
        free += f" WHERE item.id = slots.item_id AND {is_free} AND has_content"
    else:
        # Only such items have shares, and PostgreSQL is slow to plan a join.
        return f"FROM labelhub_share slots WHERE {is_free}"
    if all(question.compares_pair for question in campaign.asked):
        return f"{free} AND (text_a <> '' OR image_a <> '')"
    return free


def _wanted(campaign: Campaign, worker: Worker, *, to_lock: bool = False) -> str:
    return f"{_free(campaign, to_lock=to_lock)} {_for(campaign, worker)}"


def _leased_and_short(campaign: Campaign) -> str:
    held = "labelhub_item slots ON slots.id = holder.item_id"
    if campaign.quotas:
        held = (
            "labelhub_share slots"
            " ON slots.item_id = holder.item_id AND slots.quota_group = holder.quota_group"
        )
    return (
        f"FROM labelhub_worker holder JOIN {held}"
        " WHERE holder.campaign_id = %(campaign)s AND lease_ends_at IS NOT NULL"
        " AND claimed - leases < target"
    )


def _for(campaign: Campaign, worker: Worker) -> str:
    """The conditions for slots of the worker's own group, on items that they have not seen."""
    own = f"AND slots.quota_group = (SELECT {worker.quota_group:d}) " if campaign.quotas else ""
    # OFFSET keeps this a look-up for each item. As a join it can read all the worker's votes.
    tables = ["labelhub_vote", "labelhub_skip"] if worker.skip_count else ["labelhub_vote"]
    return own + " ".join(
        f"AND NOT EXISTS (SELECT 1 FROM {table}"
        f" WHERE worker_id = %(worker)s AND item_id = {_item_id(campaign)} LIMIT 1 OFFSET 0)"
        for table in tables
    )


def _item_id(campaign: Campaign) -> str:
    return "slots.item_id" if campaign.quotas else "slots.id"


def _is_in_no_group(campaign: Campaign, worker: Worker) -> bool:
    return bool(campaign.quotas) and worker.quota_group is None


def _extend(campaign: Campaign, worker: Worker) -> None:
    worker.lease_ends_at = timezone.now() + timedelta(seconds=campaign.lease_seconds)


def _end_leases(condition: str, *params: object) -> None:
    need_whole_campaign()
    # The worker keeps the item on screen, and can still answer it if nobody takes the slot.
    ended = execute(
        "UPDATE labelhub_worker SET lease_ends_at = NULL"
        f" WHERE campaign_id = %s AND {condition} RETURNING item_id, quota_group",
        *params,
    )
    for item_id, group in ended:
        _free_slot(item_id, group)


def _free_slot(item_id: int | None, group: int | None) -> None:
    defer("UPDATE labelhub_item SET leases = leases - 1 WHERE id = %s", item_id)
    _change_share(item_id, group, "leases = leases - 1")


def _change_share(item_id: int | None, group: int | None, change: str) -> None:
    if group is not None:
        statement = f"UPDATE labelhub_share SET {change} WHERE item_id = %s AND quota_group = %s"
        defer(statement, item_id, group)


def _in_share(tally: str, change: int) -> str:
    if tally == "vote_count":
        return f"vote_count = vote_count + {change}"
    return f"passes_left = passes_left + {-change}"
