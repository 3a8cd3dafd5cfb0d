"""The checksum of a set of rows is the sum of theirs, so it follows one vote in one addition."""

from typing import Any

from django.db.models import BigIntegerField, Sum, Value
from django.db.models.functions import Cast, Coalesce

_PRIME = 2**31 - 1


def checksum(first: Any, second: Any, third: Any) -> Any:
    """Scramble three whole numbers, arrays of them or database expressions, within 64 bits.

    Runs store these sums. A new formula needs a migration.
    """
    mixed = (first * 506_952_113 + second * 324_508_639 + third * 179_424_673) % _PRIME
    return mixed * mixed % _PRIME


def vote_checksum(item: int, worker: int, label: int | None) -> int:
    return checksum(item, worker, 0 if label is None else label + 1)


def checksum_of_rows(*columns: Any) -> Sum:
    """An aggregate of up to three fields or expressions."""
    numbers = [Cast(column, BigIntegerField()) for column in (*columns, Value(0))[:3]]
    return Sum(checksum(*numbers), default=0, output_field=BigIntegerField())


def checksum_of_votes() -> Sum:
    return checksum_of_rows("item", "worker", Coalesce("label", -1) + 1)
