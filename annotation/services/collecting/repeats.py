"""Telling a repeated call from a new one, where what it asks for cannot show that."""

from typing import NamedTuple

from django.utils.crypto import salted_hmac

from annotation.models import Worker
from annotation.models.worker import pseudonym_from

# Each load of a page is a sender. One this far back has long had its replies.
MOST_SENDERS = 50


class Joiner(NamedTuple):
    pseudonym: str
    session: int


def joiner(key: str, secret: str) -> Joiner:
    """Return what every join with this secret is given, so that none of it need be stored."""
    digest = salted_hmac(f"labelhub.join.{key}", secret, algorithm="sha256").digest()
    return Joiner(pseudonym_from(digest[:7]), int.from_bytes(digest[-4:]) >> 1)


def is_new(worker: Worker, sender: str, number: int) -> bool:
    """Note a call from a sender who numbers them upwards. A call with no sender is always new."""
    if not sender:
        return True
    # Pairs, since PostgreSQL does not keep the order of an object's keys.
    last = dict(worker.last_numbers or [])
    if number <= last.pop(sender, -1):
        return False
    worker.last_numbers = [*map(list, last.items()), [sender, number]][-MOST_SENDERS:]
    return True
