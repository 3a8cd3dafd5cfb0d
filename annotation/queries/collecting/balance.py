"""How far each group's quota is met, for the pages, the API, the command line and the card."""

import math
from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, F, IntegerField, Max, Q, QuerySet, Sum
from django.db.models.functions import Greatest

from annotation.models import Campaign, Share, Vote
from annotation.queries.collecting import quotas
from annotation.queries.reviewing import attributes, votes


@dataclass(frozen=True)
class GroupBalance:
    name: str
    values: list[str]
    # For each item.
    quota: int
    # These three leave out excluded workers' votes.
    votes: int
    items_met: int
    # Through imports, or votes from before the quotas.
    items_over: int
    votes_needed: int
    # The fewest people who could give those.
    workers_needed: int


@dataclass(frozen=True)
class Balance:
    by: str
    title: str
    groups: list[GroupBalance]
    items: int
    # Those that still ask for a vote from some group.
    open_items: int
    is_met: bool
    # They hold their slots until the owner asks to replace them.
    excluded_votes: int
    # By workers in no group. They are in the results, and count towards no quota.
    ungrouped_votes: int

    @property
    def short_groups(self) -> list[GroupBalance]:
        return [group for group in self.groups if group.votes_needed]

    @property
    def votes_needed(self) -> int:
        return sum(group.votes_needed for group in self.groups)


def shares(campaign: Campaign) -> QuerySet[Share]:
    # Through the items, since a share's own index has only those with a free slot.
    return Share.objects.filter(item__campaign=campaign)


def balance(campaign: Campaign) -> Balance | None:
    if not campaign.quotas:
        return None
    lost = _unreplaced_votes(campaign)
    groups = [_group(campaign, n, lost) for n in range(len(quotas.groups(campaign)))]
    is_open = Q(target__gt=F("claimed") - F("leases"))
    counts = shares(campaign).aggregate(
        items=Count("pk", filter=Q(quota_group=0)),
        open_items=Count("item", filter=is_open, distinct=True),
    )
    ungrouped = campaign.workers.filter(quota_group=None).exclude(
        pk__in=votes.standing_exclusions(campaign).values("worker")
    )
    return Balance(
        by=campaign.quotas["by"],
        title=quotas.attribute(campaign).title,
        groups=groups,
        **counts,
        is_met=all(0 < group.items_met == counts["items"] for group in groups),
        excluded_votes=lost.total(),
        ungrouped_votes=ungrouped.aggregate(votes=Sum("vote_count", default=0))["votes"],
    )


def in_words(found: Balance) -> str:
    """Say what the quotas were and whether they were met, in plain text."""
    each = "; ".join(f"{group.quota:,} from {_named(group)}" for group in found.groups)
    basis = "the link that workers came by" if found.by == attributes.LINK else f"“{found.title}”"
    short = "; ".join(
        f"{group.name} on {group.items_met:,} of {found.items:,} items" for group in found.groups
    )
    over = "; ".join(f"{one.name} on {one.items_over:,}" for one in found.groups if one.items_over)
    sentences = {
        f"Quotas by {basis} set the votes for each item: {each}.": True,
        f"They were met on all {found.items:,} items.": found.is_met,
        f"They were not met on every item. Met: {short}.": not found.is_met,
        f"Some items have more votes from a group than were asked for: {over}.": over,
        f"Votes by workers in no group: {found.ungrouped_votes:,}.": found.ungrouped_votes,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _named(group: GroupBalance) -> str:
    is_plain = group.values == [group.name]
    return group.name if is_plain else f"{group.name} ({', '.join(group.values)})"


def _group(
    campaign: Campaign, position: int, lost: Counter[tuple[int, int | None]]
) -> GroupBalance:
    group, own = quotas.groups(campaign)[position], shares(campaign).filter(quota_group=position)
    # A budget that has run out promises less than the quota.
    asked = Greatest("target", group["votes"]) if campaign.vote_budget else F("target")
    short = Greatest(asked + F("leases") - F("claimed"), 0, output_field=IntegerField())
    most = Greatest("target", group["votes"], output_field=IntegerField())
    found = own.aggregate(
        votes=Sum("vote_count", default=0),
        met=Count("pk", filter=Q(vote_count__gte=group["votes"])),
        over=Count("pk", filter=Q(vote_count__gt=most)),
        needed=Sum(short, default=0),
        widest=Max(short, default=0),
    )
    if lost:
        touched = own.filter(item__in=_unreplaced(campaign).values("item"))
        for item, count, limit in touched.values_list("item", "vote_count", most):
            kept = count - lost[item, position]
            found["votes"] -= count - kept
            found["met"] -= kept < group["votes"] <= count
            found["over"] -= kept <= limit < count
    by_limit = math.ceil(found["needed"] / (campaign.items_per_worker or math.inf))
    return GroupBalance(
        name=group["name"],
        values=group["values"],
        quota=group["votes"],
        votes=found["votes"],
        items_met=found["met"],
        items_over=found["over"],
        votes_needed=found["needed"],
        workers_needed=max(found["widest"], by_limit),
    )


def _unreplaced(campaign: Campaign) -> QuerySet[Vote]:
    excluded = votes.unreplaced_exclusions(campaign).exclude(worker__quota_group=None)
    return Vote.objects.filter(worker__in=excluded.values("worker"), label__isnull=False)


def _unreplaced_votes(campaign: Campaign) -> Counter[tuple[int, int | None]]:
    """Count, by item and group, the excluded votes that shares still count."""
    if campaign.vote_budget:
        return Counter()
    rows = _unreplaced(campaign).values_list("item", "worker__quota_group", "worker").distinct()
    return Counter((item, group) for item, group, _ in rows)
