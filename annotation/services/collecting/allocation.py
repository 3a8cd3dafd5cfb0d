"""How many votes each item is to get. Nothing else writes `Item.target`.

Votes stop at an item's target, and know nothing of a budget. It holds because the targets never
promise more than it has left. All of this needs the campaign's lock alone.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce, Greatest, Least

from annotation.models import Campaign, Item, Worker
from annotation.queries.collecting import budget
from annotation.queries.collecting.spending import Spending
from annotation.services import bulk
from annotation.services.locking import locked, need_whole_campaign

BUDGET_SETTINGS = ("vote_budget", "least_votes", "most_votes", "stop_confidence")

_IDS_AT_ONCE = 900
_ROWS_A_LOCK = 4000
_HELD = F("vote_count") + F("leases")


def first_target(campaign: Campaign) -> int:
    """A new item's target. Under a budget it has none until the next `plan`."""
    return 0 if campaign.vote_budget else campaign.votes_per_item


def admit(campaign: Campaign, new_items: QuerySet[Item]) -> None:
    """Give an import's items their targets. Until then they have 0, and nobody is given them."""
    new_items.filter(target=0).update(target=first_target(campaign))


def retire(items: QuerySet[Item]) -> None:
    """Hand these items out no more, since they are about to be deleted."""
    items.filter(target__gt=0).update(target=0)


def follow_settings(before: Campaign, campaign: Campaign) -> bool:
    """Move the targets after a change of settings. Return whether any of those bear on them."""
    items = campaign.items.all()
    if campaign.vote_budget:
        if all(getattr(before, name) == getattr(campaign, name) for name in BUDGET_SETTINGS):
            return False
        if not before.vote_budget:
            items.update(target=_HELD)
        plan(campaign)
        return True
    if before.vote_budget:
        items.update(target=campaign.votes_per_item)
    elif shift := campaign.votes_per_item - before.votes_per_item:
        # Shifted, not set, so that items which were asked for extra votes keep them.
        # Items with no target yet get theirs from the import that is adding them.
        items.filter(target__gt=0).update(target=Greatest(F("target") + shift, Value(1)))
    else:
        return False
    items.filter(even_votes__lt=campaign.votes_per_item).update(even_votes=campaign.votes_per_item)
    return True


def follow_recount(campaign: Campaign, ids: Sequence[int]) -> None:
    """Votes that are removed must not leave slots that a budget never paid for."""
    if campaign.vote_budget:
        for items in _in_chunks(ids):
            items.update(target=_HELD)


def replace_votes(campaign: Campaign, items: QuerySet[Item], lost: Any) -> None:
    """Ask again for the votes that items have lost. A budget does so as far as it reaches."""
    if campaign.vote_budget:
        plan(campaign)
    else:
        _raise(items, lost, even_votes=F("even_votes") + lost)


def ask_only_about(campaign: Campaign, ids: Sequence[int], extra_votes: int) -> None:
    """Ask for more votes on items that were chosen for their answers, and on no others."""
    # Those with no vote at all are as uncertain as can be, and keep their targets.
    short = campaign.items.filter(claimed__lt=F("target"), claimed__gt=0)
    short.update(target=Greatest(F("vote_count"), 1))
    for items in _in_chunks(ids):
        so_far = Greatest(F("target"), F("vote_count"))
        _raise(items, extra_votes, even_votes=Coalesce(F("even_votes"), so_far))


def plan(campaign: Campaign) -> None:
    """Share out what is left of a budget, by the last refit or else evenly."""
    if campaign.vote_budget:
        need_whole_campaign()
        spending = Spending.of(campaign)
        spending.plan()
        _store(spending)


def top_up(campaign: Campaign, worker: Worker | None = None) -> bool:
    """Open more slots if a budget has votes left, and return whether there are any to take.

    With a worker, only those on items that they have not seen will do.
    """
    if not campaign.vote_budget or not budget.unclaimed(campaign):
        return False
    need_whole_campaign()
    spending = Spending.of(campaign)
    ids, is_wanted = spending.items.index, np.ones(len(spending.items), bool)
    if not spending.free.any():
        spending.plan()
    if worker:
        is_wanted = budget.times_seen([worker], ids) == 0
        if not spending.free[is_wanted].any():
            others = _others_at_work(campaign, worker)
            spending.open_among(is_wanted, takers=len(others) - budget.times_seen(others, ids))
    _store(spending)
    return bool(spending.free[is_wanted].any())


def make_room(campaign: Campaign, item_id: int) -> bool:
    """Open a slot for a late answer, whose own a refit has moved to another item."""
    if not campaign.vote_budget:
        return False
    need_whole_campaign()
    spending = Spending.of(campaign)
    is_wanted = spending.items.index == item_id
    spending.open_among(is_wanted, takers=np.zeros_like(spending.free))
    _store(spending)
    return bool(spending.free[is_wanted].any())


def withdraw_in_batches(campaign: Campaign) -> None:
    """Take back most free slots a few at a time, so that a `plan` does not hold votes up for long.

    This takes the lock itself.
    """
    least = campaign.least_votes or 1
    spare = Q(even_votes=None) | Q(target__gt=Greatest(_HELD, least))
    ids = pd.DataFrame({"id": budget.askable(campaign).filter(spare).values_list("pk", flat=True)})
    for batch in bulk.batches(ids[_ROWS_A_LOCK:], _ROWS_A_LOCK):
        with locked(campaign):
            if not campaign.vote_budget or campaign.state == Campaign.State.CLOSED:
                return
            kept = Greatest(_HELD, least)
            even = Least(Coalesce(F("even_votes"), kept), kept)
            for items in _in_chunks(batch["id"].tolist()):
                items.update(target=Least(F("target"), kept), even_votes=even)


def _others_at_work(campaign: Campaign, worker: Worker) -> list[Worker]:
    """The workers who have an item now, and may take another after it."""
    limit = campaign.items_per_worker
    others = budget.holders(campaign).exclude(pk=worker.pk)
    if limit is not None:
        others = others.filter(submissions__is_current=True, submissions__answers__lt=limit - 1)
    return list(others)


def _store(spending: Spending) -> None:
    for (target, even_votes), ids in spending.changes().items():
        for items in _in_chunks(ids):
            items.update(target=target, even_votes=even_votes)


def _raise(items: QuerySet[Item], more: Any, even_votes: Any) -> None:
    # Imported votes may have taken an item past its target.
    items.update(target=Greatest(F("target"), F("vote_count")) + more, even_votes=even_votes)


def _in_chunks(ids: Sequence[int]) -> Iterator[QuerySet[Item]]:
    for start in range(0, len(ids), _IDS_AT_ONCE):
        yield Item.with_staged.filter(pk__in=ids[start : start + _IDS_AT_ONCE])
