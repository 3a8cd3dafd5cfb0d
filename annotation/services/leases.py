"""Handing out items. Everything here runs under the campaign's lock.

A lease is a slot on an item, held by a worker until they answer or `lease_ends_at` passes.
These statements run on every vote, so they are plain SQL.
"""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

from annotation.models import AnswerCount, Campaign, Vote, Worker
from annotation.models.checksum import vote_checksum
from annotation.models.item import new_shuffle_key
from annotation.queries.sql import execute

# Counting further than this would make joining a large campaign slow.
_MOST_COUNTED = 1000


def pick(campaign: Campaign, worker: Worker) -> int | None:
    """Choose one of the least-claimed items that the worker has not seen."""
    wanted = _wanted(campaign, worker)
    first = execute(f"SELECT id, claimed {wanted} ORDER BY claimed, shuffle_key LIMIT 1")
    if not first:
        return None
    # From a random point: a shared order leaves groups of workers who never overlap.
    onward = execute(
        f"SELECT id {wanted} AND claimed = %s AND shuffle_key >= %s ORDER BY shuffle_key LIMIT 1",
        first[0][1],
        new_shuffle_key(),
    )
    return (onward or first)[0][0]


def take(campaign: Campaign, worker: Worker, item_id: int, *, force: bool = False) -> bool:
    """Lease a slot on the item if it has one free. A studio's sketches always do."""
    if not execute(
        "UPDATE labelhub_item SET leases = leases + 1"
        " WHERE id = %s AND (claimed < target OR %s) RETURNING id",
        item_id,
        force or campaign.is_studio,
    ):
        return False
    worker.item_id = item_id
    _extend(campaign, worker)
    return True


def keep(campaign: Campaign, worker: Worker) -> bool:
    """Renew the lease on the worker's item. One that ended is taken again if the slot is free."""
    if worker.item_id is None:
        return False
    if worker.lease_ends_at is None:
        return take(campaign, worker, worker.item_id)
    _extend(campaign, worker)
    return True


def release(worker: Worker) -> None:
    if worker.lease_ends_at is not None:
        _free_slot(worker.item_id)
    worker.item_id = worker.lease_ends_at = None


def release_overdue(campaign: Campaign) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    _end_leases("lease_ends_at < %s", campaign.pk, now)


def release_all(campaign: Campaign) -> None:
    _end_leases("lease_ends_at IS NOT NULL", campaign.pk)


def has_voted_on_item(worker: Worker) -> bool:
    """Whether an import has answered the item in front of the worker, in their name."""
    return Vote.with_staged.filter(worker=worker, item=worker.item_id).exists()


def has_label(votes: list[Vote]) -> bool:
    return any(vote.label is not None for vote in votes)


def count_votes(worker: Worker, votes: list[Vote]) -> bool:
    """Turn the worker's lease into votes. Return whether the item then has no free slot."""
    _count_answers(votes, 1)
    return _settle(worker, _tally_of(votes))


def count_skip(worker: Worker) -> None:
    _settle(worker, "skip_count")


def uncount_votes(worker: Worker, votes: list[Vote]) -> None:
    tally = _tally_of(votes)
    execute(f"UPDATE labelhub_item SET {tally} = {tally} - 1 WHERE id = %s", votes[0].item_id)
    setattr(worker, tally, getattr(worker, tally) - 1)
    _count_answers(votes, -1)


def _tally_of(votes: list[Vote]) -> str:
    return "vote_count" if has_label(votes) else "abstentions"


def _settle(worker: Worker, tally: str) -> bool:
    [(is_taken,)] = execute(
        f"UPDATE labelhub_item SET leases = leases - %s, {tally} = {tally} + 1"
        " WHERE id = %s RETURNING claimed >= target",
        int(worker.lease_ends_at is not None),
        worker.item_id,
    )
    setattr(worker, tally, getattr(worker, tally) + 1)
    worker.item_id = worker.lease_ends_at = None
    return bool(is_taken)


def _count_answers(votes: list[Vote], change: int) -> None:
    for vote in votes:
        execute(
            "INSERT INTO labelhub_answercount (question_id, worker_id, label, count, checksum)"
            " VALUES (%s, %s, %s, %s, %s) ON CONFLICT (worker_id, question_id, label) DO UPDATE SET"
            " count = labelhub_answercount.count + excluded.count,"
            " checksum = labelhub_answercount.checksum + excluded.checksum",
            vote.question_id,
            vote.worker_id,
            AnswerCount.ABSTENTION if vote.label is None else vote.label,
            change,
            change * vote_checksum(vote.item_id, vote.worker_id, vote.label),
        )


def count_free(campaign: Campaign, worker: Worker) -> int:
    """Count the items that the worker could be given. Past a thousand it is an estimate."""
    [(count,)] = execute(
        f"SELECT COUNT(*) FROM (SELECT 1 {_wanted(campaign, worker)}"
        f" ORDER BY claimed, shuffle_key LIMIT {_MOST_COUNTED}) free"
    )
    return count if count < _MOST_COUNTED else max(count, campaign.item_count - worker.answered - 1)


def might_come_back(campaign: Campaign, worker: Worker) -> bool:
    """Whether an item that the worker has not seen is short of votes but leased to others."""
    return _any_leased_and_short(campaign, f"AND {_unseen(worker)}")


def is_full(campaign: Campaign) -> bool:
    has_free_slot = execute(f"SELECT 1 {_free(campaign)} ORDER BY claimed, shuffle_key LIMIT 1")
    if has_free_slot or _any_leased_and_short(campaign):
        return False
    # An import gives its new items their targets last of all.
    return not campaign.imports.filter(is_published=True, finished_at=None).exists()


def _free(campaign: Campaign) -> str:
    """The items that have a free slot, and that some question can be asked about."""
    # Told the id, PostgreSQL would take a new campaign for an empty one and sort all its items.
    free = (
        f"FROM labelhub_item item WHERE campaign_id = (SELECT {campaign.pk:d}) AND claimed < target"
    )
    if all(question.compares_pair for question in campaign.asked):
        return f"{free} AND (text_a <> '' OR image_a <> '')"
    return free


def _wanted(campaign: Campaign, worker: Worker) -> str:
    return f"{_free(campaign)} AND {_unseen(worker)}"


def _unseen(worker: Worker) -> str:
    # OFFSET keeps this a look-up for each item. As a join it can read all the worker's votes.
    tables = ["labelhub_vote", "labelhub_skip"] if worker.skip_count else ["labelhub_vote"]
    return " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table}"
        f" WHERE worker_id = {worker.pk:d} AND item_id = item.id LIMIT 1 OFFSET 0)"
        for table in tables
    )


def _any_leased_and_short(campaign: Campaign, condition: str = "", *params: int) -> bool:
    return bool(
        execute(
            "SELECT 1 FROM labelhub_worker holder JOIN labelhub_item item ON item.id = item_id"
            " WHERE holder.campaign_id = %s AND lease_ends_at IS NOT NULL"
            f" AND claimed - leases < target {condition} LIMIT 1",
            campaign.pk,
            *params,
        )
    )


def _extend(campaign: Campaign, worker: Worker) -> None:
    worker.lease_ends_at = timezone.now() + timedelta(seconds=campaign.lease_seconds)


def _end_leases(condition: str, *params: object) -> None:
    # The worker keeps the item on screen, and can still answer it if nobody takes the slot.
    ended = execute(
        "UPDATE labelhub_worker SET lease_ends_at = NULL"
        f" WHERE campaign_id = %s AND {condition} RETURNING item_id",
        *params,
    )
    for (item_id,) in ended:
        _free_slot(item_id)


def _free_slot(item_id: int | None) -> None:
    execute("UPDATE labelhub_item SET leases = leases - 1 WHERE id = %s", item_id)
