"""How many votes each item is to get. Nothing else writes an item's or a share's `target`.

Votes stop at an item's target, and know nothing of a budget. It holds because the targets never
promise more than it has left. All of this needs the campaign's lock alone.

With quotas the shares' targets decide, and an item's own only adds them up.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import F, IntegerField, OuterRef, Q, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Coalesce, Greatest, Least

from annotation.models import Campaign, Item, Share, Worker
from annotation.queries.collecting import budget, quotas
from annotation.queries.collecting.rounds import Rounds
from annotation.queries.collecting.spending import Spending
from annotation.queries.reviewing import adaptive
from annotation.services import bulk
from annotation.services.collecting import shares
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
    if not campaign.quotas:
        return
    ids = shares.lacking(campaign, new_items)
    answered: list[int] = []
    for some in _chunks(ids):
        shares.create(campaign, some)
        met = Item.with_staged.filter(pk__in=some).exclude(
            vote_count=0, abstentions=0, skip_count=0
        )
        answered += met.values_list("pk", flat=True)
    if len(ids) >= _ROWS_A_LOCK:
        bulk.refresh_statistics(Share)
    follow_recount(campaign, answered)


def start_afresh(campaign: Campaign) -> None:
    """Give every item a new item's slots, after its quotas have come, changed or gone."""
    items = campaign.items.all()
    if campaign.vote_budget:
        items.update(target=_HELD)
    else:
        items.update(target=campaign.votes_per_item)
        _count_as_even(campaign)
    admit(campaign, items)


def retire(items: QuerySet[Item]) -> None:
    """Hand these items out no more, since they are about to be deleted."""
    items.filter(target__gt=0).update(target=0)
    Share.objects.filter(item__in=items).delete()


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
    _count_as_even(campaign)
    return True


def follow_recount(campaign: Campaign, ids: Sequence[int]) -> None:
    """Votes that are removed must not leave slots that a budget never paid for."""
    if campaign.quotas:
        for some in _chunks(ids):
            shares.recount(campaign, some)
            if campaign.vote_budget:
                promised = Share.objects.filter(item__in=some, claimed__lt=F("target"))
                promised.update(target=F("claimed"))
        _add_up_shares(ids)
    elif campaign.vote_budget:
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
    if campaign.quotas:
        _ask_for_rounds(campaign, ids, extra_votes)
        return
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
        spending = _spending(campaign)
        spending.plan()
        _store(spending)


def top_up(campaign: Campaign, worker: Worker | None = None) -> bool:
    """Open more slots if a budget has votes left, and return whether there are any to take.

    With a worker, only those on items that they have not seen will do.
    """
    if not campaign.vote_budget or not budget.unclaimed(campaign):
        return False
    need_whole_campaign()
    spending = _spending(campaign)
    ids, is_wanted = spending.items.index, np.ones(len(spending.items), bool)
    if not spending.free.any():
        spending.plan()
    if worker:
        is_wanted = budget.times_seen([worker], ids) == 0
        if not spending.is_open_to(worker)[is_wanted].any():
            others = _others_at_work(campaign, worker)
            takers = len(others) - budget.times_seen(others, ids)
            spending.open_among(is_wanted & spending.suits(worker), takers)
    _store(spending)
    return bool(spending.is_open_to(worker)[is_wanted].any())


def make_room(campaign: Campaign, worker: Worker, item_id: int) -> bool:
    """Open a slot for a late answer, whose own a refit has moved to another item."""
    if not campaign.vote_budget:
        return False
    need_whole_campaign()
    spending = _spending(campaign)
    is_wanted = spending.items.index == item_id
    if not spending.is_open_to(worker)[is_wanted].any():
        spending.open_among(is_wanted & spending.suits(worker), np.zeros_like(spending.free))
    _store(spending)
    return bool(spending.is_open_to(worker)[is_wanted].any())


def withdraw_in_batches(campaign: Campaign) -> None:
    """Take back most free slots a few at a time, so that a `plan` does not hold votes up for long.

    This takes the lock itself. Quotas' slots stay, since only a plan knows which are owed.
    """
    least = campaign.least_votes or 1
    spare = Q(even_votes=None) | Q(target__gt=Greatest(_HELD, least))
    ids = pd.DataFrame({"id": budget.askable(campaign).filter(spare).values_list("pk", flat=True)})
    for batch in bulk.batches(ids[_ROWS_A_LOCK:], _ROWS_A_LOCK):
        with locked(campaign):
            is_closed = campaign.state == Campaign.State.CLOSED
            if is_closed or campaign.quotas or not campaign.vote_budget:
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


def _spending(campaign: Campaign) -> Spending:
    return Rounds(campaign) if campaign.quotas else Spending.of(campaign)


def _store(spending: Spending) -> None:
    if isinstance(spending, Rounds):
        _store_rounds(spending)
        return
    for (target, even_votes), ids in spending.changes().items():
        for items in _in_chunks(ids):
            items.update(target=target, even_votes=even_votes)


def _store_rounds(rounds: Rounds) -> None:
    ids, targets = rounds.items.index, rounds.share_targets()
    differs = targets != rounds.stored
    for group in range(targets.shape[1]):
        for target in np.unique(targets[differs[:, group], group]).tolist():
            for some in _chunks(ids[differs[:, group] & (targets[:, group] == target)].tolist()):
                Share.objects.filter(item__in=some, quota_group=group).update(target=target)
    _add_up_shares(ids[differs.any(axis=1)].tolist())
    for (_, even_rounds), changed in rounds.changes().items():
        for items in _in_chunks(changed):
            items.update(even_votes=even_rounds * rounds.size)


def _ask_for_rounds(campaign: Campaign, ids: Sequence[int], extra_votes: int) -> None:
    """The extra votes are rounded up to keep the proportions. Unmet quotas stay asked for."""
    step = quotas.one_round(campaign)
    rounds = math.ceil(extra_votes / sum(step))
    for items in _in_chunks(ids):
        items.update(even_votes=Coalesce(F("even_votes"), F("target")))
        for group, votes in enumerate(step):
            own = Share.objects.filter(item__in=items, quota_group=group)
            own.update(target=Greatest(F("target"), F("vote_count")) + rounds * votes)
    _add_up_shares(ids)


def _add_up_shares(ids: Sequence[int]) -> None:
    short = Greatest(F("target") + F("leases") - F("claimed"), 0, output_field=IntegerField())
    own = Share.objects.filter(item=OuterRef("pk")).values("item").annotate(short=Sum(short))
    for items in _in_chunks(ids):
        items.update(
            target=Coalesce(
                F("vote_count") + Subquery(own.values("short")),
                F("target"),
                output_field=IntegerField(),
            )
        )


def _count_as_even(campaign: Campaign) -> None:
    # The votes that a budget chose stand for all the items only if every item catches up.
    if not adaptive.applies(campaign):
        votes = campaign.votes_per_item
        campaign.items.filter(even_votes__lt=votes).update(even_votes=votes)


def _raise(items: QuerySet[Item], more: Any, even_votes: Any) -> None:
    # Imported votes may have taken an item past its target.
    items.update(target=Greatest(F("target"), F("vote_count")) + more, even_votes=even_votes)


def _in_chunks(ids: Sequence[int]) -> Iterator[QuerySet[Item]]:
    return (Item.with_staged.filter(pk__in=some) for some in _chunks(ids))


def _chunks(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _IDS_AT_ONCE] for start in range(0, len(ids), _IDS_AT_ONCE))
