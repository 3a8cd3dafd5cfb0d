"""Keeping each worker counted in the right group, whatever changes the groups or the workers.

A worker's `quota_group` is the group that their votes and lease are counted in. It changes only
here, together with those counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db.models import Case, F, Value, When

from annotation.models import Campaign, Exclusion, Share, Skip, Vote, Worker
from annotation.queries.collecting import balance, budget, quotas
from annotation.services.collecting import allocation, leases
from annotation.services.locking import need_whole_campaign

_IDS_AT_ONCE = 900


def follow_settings(before: Campaign, campaign: Campaign) -> bool:
    """As `allocation.follow_settings`, for a locked campaign that has or had quotas."""
    _rename_link_groups(before, campaign)
    if _basis(before) == _basis(campaign):
        if is_regraded := before.attention_checks != campaign.attention_checks:
            cleared = campaign.workers.filter(exclusions__undone_by=Exclusion.BY_RULE)
            follow_readmission(campaign, cleared.values_list("pk", flat=True))
        return allocation.follow_settings(before, campaign) or is_regraded
    balance.shares(campaign).delete()
    _regroup(campaign)
    allocation.start_afresh(campaign)
    if campaign.quotas:
        held = Counter(budget.holders(campaign).values_list("item", "quota_group"))
        for (item, group), count in held.items():
            if group is not None:
                Share.objects.filter(item=item, quota_group=group).update(leases=count)
    allocation.plan(campaign)
    leases.release_beyond_quotas(campaign)
    return True


def follow_import(campaign: Campaign) -> None:
    """Bring a locked campaign's slots up to date after an import, or the undoing of one."""
    if campaign.quotas:
        unaskable = campaign.items.exclude(pk__in=budget.askable(campaign).values("pk"))
        Share.objects.filter(item__in=unaskable).delete()
        allocation.admit(campaign, budget.askable(campaign))
        for holder in budget.holders(campaign):
            if holder.quota_group != quotas.group_of(campaign, holder):
                leases.release_one(campaign, holder)
        _recount(campaign, _regroup(campaign))
    allocation.plan(campaign)
    leases.release_beyond_quotas(campaign)


def follow_exclusions(campaign: Campaign, worker_ids: Iterable[int]) -> None:
    """Count again the votes of workers who were excluded, or whose votes are to be replaced."""
    if campaign.quotas:
        _recount(campaign, list(worker_ids))
        allocation.plan(campaign)


def follow_readmission(campaign: Campaign, worker_ids: Iterable[int]) -> None:
    """Count workers' votes in again, which may fill slots that others have on screen."""
    follow_exclusions(campaign, worker_ids)
    leases.release_beyond_quotas(campaign)


def move(campaign: Campaign, worker: Worker, group: int | None) -> None:
    """Count a worker in another group, in their own request. Their row is saved, with no item."""
    need_whole_campaign()
    worker.quota_group = group
    worker.save(update_fields=["quota_group"])
    follow_readmission(campaign, [worker.pk])


def _basis(campaign: Campaign) -> object:
    """All that the shares are built from. A group's name is not among it."""
    groups = [(group["id"], group["values"], group["votes"]) for group in quotas.groups(campaign)]
    return campaign.quotas and (
        campaign.quotas["by"],
        [(name, votes) for name, _, votes in groups] if quotas.is_by_link(campaign) else groups,
        bool(campaign.vote_budget),
        all(question.compares_pair for question in campaign.asked),
    )


def _rename_link_groups(before: Campaign, campaign: Campaign) -> None:
    if not (quotas.is_by_link(before) and quotas.is_by_link(campaign)):
        return
    now = {group["id"]: group["name"] for group in quotas.groups(campaign)}
    names = {was["name"]: now.get(was["id"], was["name"]) for was in quotas.groups(before)}
    if renamed := {old: new for old, new in names.items() if old != new}:
        # In one statement, since two groups may swap names.
        cases = [When(link_group=old, then=Value(new)) for old, new in renamed.items()]
        workers = Worker.with_staged.filter(campaign=campaign, link_group__in=renamed)
        workers.update(link_group=Case(*cases, default=F("link_group")))


def _regroup(campaign: Campaign) -> list[int]:
    """Store each worker's group, and return the ids of those for whom it is another."""
    moved = defaultdict(list)
    for worker in campaign.workers.iterator():
        group = quotas.group_of(campaign, worker) if campaign.quotas else None
        if group != worker.quota_group:
            moved[group].append(worker.pk)
    for group, ids in moved.items():
        for start in range(0, len(ids), _IDS_AT_ONCE):
            Worker.objects.filter(pk__in=ids[start : start + _IDS_AT_ONCE]).update(
                quota_group=group
            )
    return [pk for ids in moved.values() for pk in ids]


def _recount(campaign: Campaign, worker_ids: list[int]) -> None:
    seen: set[int] = set()
    for start in range(0, len(worker_ids), _IDS_AT_ONCE):
        for rows in (Vote.objects, Skip.objects):
            given = rows.filter(worker__in=worker_ids[start : start + _IDS_AT_ONCE])
            seen.update(given.values_list("item", flat=True))
    allocation.follow_recount(campaign, sorted(seen))
