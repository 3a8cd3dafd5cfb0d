"""Writing an assignment's votes together with their counts, and removing them again."""

from functools import partial

from django.db import DEFAULT_DB_ALIAS, transaction

from annotation.models import AnswerCount, Vote, Worker
from annotation.models.checksum import vote_checksum
from annotation.queries.sql import Rows, defer, moment
from annotation.services.collecting import leases
from annotation.signals import vote_stored

_COLUMNS = (
    *("campaign_id", "question_id", "item_id", "worker_id", "label", "reason", "wording"),
    *("shown_order", "sides_were_swapped", "item_version", "seconds", "assignment", "session"),
)


def store(worker: Worker, votes: list[Vote]) -> None:
    """Turn the worker's lease into these votes."""
    for vote in votes:
        # Plain SQL, so that it makes one round trip with the lease that follows it.
        inserted = defer(
            f"INSERT INTO labelhub_vote (created_at, {', '.join(_COLUMNS)})"
            f" VALUES (%s{', %s' * len(_COLUMNS)}) RETURNING id",
            moment(vote.created_at),
            *(getattr(vote, name) for name in _COLUMNS),
        )
        _count(vote, 1)
        transaction.on_commit(partial(_announce, vote, inserted))
    leases.settle(worker, _tally(votes))


def remove(worker: Worker, votes: list[Vote]) -> None:
    leases.unsettle(worker, votes[0].item_id, _tally(votes))
    for vote in votes:
        _count(vote, -1)
        vote.delete()


def has_label(votes: list[Vote]) -> bool:
    return any(vote.label is not None for vote in votes)


def _announce(vote: Vote, inserted: Rows) -> None:
    [(vote.pk,)] = inserted
    vote._state.adding, vote._state.db = False, DEFAULT_DB_ALIAS
    vote_stored.send_robust(Vote, vote=vote)


def _tally(votes: list[Vote]) -> str:
    return "vote_count" if has_label(votes) else "abstentions"


def _count(vote: Vote, change: int) -> None:
    # The ORM's upsert can only replace a value, and not add to it.
    defer(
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
