"""What a vote budget has bought, and where each item stands."""

import io
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.db.models import Count, F, IntegerField, QuerySet, Sum
from django.db.models.functions import Coalesce, Greatest

from annotation.models import Campaign, Guidance, Item, Share, Skip, Vote, Worker
from annotation.queries import scans
from annotation.queries.collecting import quotas
from annotation.queries.reviewing import votes

# Without a limit, a few items that nobody agrees on would take all that the others save.
USUAL_MOST = 10
MOST_TO_AVERAGE = 3
# Stands for an `even_votes` of null, which means all of them.
UNRECORDED = 2**31 - 1


@dataclass(frozen=True)
class Terms:
    """A budget's settings, with the defaults filled in."""

    total: int
    least: int
    most: int
    confidence: float | None
    # Votes for each item, rounded up.
    average: int

    @classmethod
    def of(cls, campaign: Campaign, items: int) -> "Terms":
        total, least = campaign.vote_budget or 0, least_votes(campaign)
        average = math.ceil(total / max(items, 1))
        most = campaign.most_votes or max(USUAL_MOST, MOST_TO_AVERAGE * average, least)
        return cls(total, least, most, campaign.stop_confidence, average)


def least_votes(campaign: Campaign) -> int:
    return sum(quotas.least(campaign)) or campaign.least_votes or 1


def spent(campaign: Campaign) -> int:
    """Count the assignments that workers gave a label here. Imported votes have no time."""
    stored = Vote.with_staged.filter(campaign=campaign)
    if stored.filter(created_at=None).exists():
        collected = stored.filter(created_at__isnull=False, label__isnull=False)
        return collected.aggregate(spent=Count("assignment", distinct=True))["spent"]
    return campaign.items.aggregate(spent=Sum("vote_count", default=0))["spent"]


def holders(campaign: Campaign) -> QuerySet[Worker]:
    return campaign.workers.filter(lease_ends_at__isnull=False)


def unclaimed(campaign: Campaign) -> int:
    """Count the votes that are neither spent nor on some worker's screen."""
    # From the items, since a request saves its own worker's row last of all.
    leases = Item.with_staged.filter(campaign=campaign).aggregate(leases=Sum("leases", default=0))
    return max((campaign.vote_budget or 0) - spent(campaign) - leases["leases"], 0)


def roughly_left(campaign: Campaign) -> int:
    """Estimate the votes that are not spent, without a pass over the items."""
    joined = campaign.workers.filter(joined_at__isnull=False)
    given = joined.aggregate(given=Sum("vote_count", default=0))["given"]
    return max((campaign.vote_budget or 0) - given, 0)


def askable(campaign: Campaign, among: QuerySet[Item] | None = None) -> QuerySet[Item]:
    items = (campaign.items if among is None else among).filter(has_content=True)
    if all(question.compares_pair for question in campaign.asked):
        return items.exclude(text_a="", image_a="")
    return items


def standing(campaign: Campaign) -> pd.DataFrame:
    """Return the items that workers can be asked about, by id and in their shuffled order.

    Beside `target` and `even` (votes): `held` is an item's votes and leases, `counted` the same
    without excluded workers' votes, and `passes` its abstentions and skips.
    """
    rows = askable(campaign).annotate(
        held=F("vote_count") + F("leases"),
        passes=F("abstentions") + F("skip_count"),
        even=Coalesce("even_votes", UNRECORDED),
    )
    columns = ["id", "shuffle_key", "target", "even", "held", "leases", "passes"]
    table = scans.table(rows, columns).astype(np.int64).sort_values("shuffle_key").set_index("id")
    excluded = votes.standing_exclusions(campaign).values("worker")
    lost = Vote.objects.filter(worker__in=excluded, label__isnull=False)
    table["counted"] = table["held"] - _count_on(
        table.index, set(lost.values_list("item", "worker"))
    )
    return table


def guidance(campaign: Campaign) -> pd.DataFrame | None:
    """Return what the last refit found about each item that had votes."""
    stored = Guidance.objects.filter(campaign=campaign).values_list("items", flat=True).first()
    return pd.read_parquet(io.BytesIO(stored)) if stored else None


def curve(campaign: Campaign) -> list[list[float]]:
    """Return the votes spent and the mean confidence at some refits, the latest last."""
    stored = Guidance.objects.filter(campaign=campaign).values_list("history", flat=True)
    return stored.first() or []


def votes_between_refits(campaign: Campaign) -> int:
    points = curve(campaign)
    return int(points[-1][0] - points[-2][0]) if len(points) > 1 else 0


def times_seen(workers: list[Worker], items: pd.Index) -> np.ndarray:
    """Count, for each of these items, the given workers who have had it or have it now."""
    answered, skipped = (
        rows.filter(worker__in=workers).values_list("item", "worker")
        for rows in (Vote.with_staged, Skip.objects)
    )
    in_hand = [(worker.item_id, worker.pk) for worker in workers if worker.item_id]
    return _count_on(items, {*answered.union(skipped), *in_hand})


def lack_of_votes(campaign: Campaign) -> str:
    """Say why the budget cannot give every item its least, or nothing if it can."""
    if not campaign.vote_budget:
        return ""
    least = least_votes(campaign)
    short = Greatest(least - F("vote_count") - F("leases"), 0, output_field=IntegerField())
    items, lacking = askable(campaign).aggregate(n=Count("*"), short=Sum(short, default=0)).values()
    if campaign.quotas:
        lacking = _short_of_quotas(campaign)
    needed = spent(campaign) + holders(campaign).count() + lacking
    if needed <= campaign.vote_budget:
        return ""
    if not lacking:
        return f"{needed:,} votes are spent or being answered, so the budget cannot be lower."
    each = "one vote" if least == 1 else f"{least:,} votes"
    return (
        f"A budget of {campaign.vote_budget:,} is too small to give each of the {items:,} "
        f"items {each}. Raise it to at least {needed:,}."
    )


def _short_of_quotas(campaign: Campaign) -> int:
    lacking = 0
    for group, least in enumerate(quotas.least(campaign)):
        short = Greatest(least - F("claimed"), 0, output_field=IntegerField())
        shares = Share.objects.filter(item__campaign=campaign, quota_group=group)
        lacking += shares.aggregate(short=Sum(short, default=0))["short"]
    return lacking


def _count_on(items: pd.Index, pairs: set[tuple[int, int]]) -> np.ndarray:
    """Count the pairs of an item and a worker that each of these items has."""
    rows = items.get_indexer(pd.Index([item for item, _ in pairs], dtype=np.int64))
    return np.bincount(rows[rows >= 0], minlength=len(items))
