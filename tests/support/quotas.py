"""Campaigns with quotas, and checks of their counts against the votes themselves."""

from collections import Counter

from annotation.models import Share, Skip
from annotation.queries.collecting import quotas
from tests.support.factories import Voter


def by_link(**votes):
    groups = [{"name": name, "votes": count} for name, count in votes.items()]
    return {"by": "entry_link", "groups": groups}


def via(campaign, name):
    return {"via": next(one["id"] for one in quotas.groups(campaign) if one["name"] == name)}


def member(campaign, name, worker=None, **params):
    return Voter(campaign, worker, params=via(campaign, name) | params)


def mixes(campaign):
    """Count the items by how many counted votes they have from each group."""
    excluded = campaign.workers.filter(exclusions__isnull=False, exclusions__undone_at=None)
    kept = campaign.votes.exclude(label=None).exclude(worker__in=excluded)
    given = Counter(
        row[:2] for row in set(kept.values_list("item", "worker__quota_group", "worker"))
    )
    groups = range(len(quotas.groups(campaign)))
    return Counter(tuple(given[item.pk, n] for n in groups) for item in campaign.items.all())


def check_shares(campaign):
    """For a campaign with no exclusions."""
    answers = list(campaign.votes.values_list("item", "worker__quota_group", "worker", "label"))
    voted = {row[:3] for row in answers if row[3] is not None}
    skips = Skip.objects.filter(item__campaign=campaign)
    passed = {row[:3] for row in answers} - voted
    passed |= set(skips.values_list("item", "worker__quota_group", "worker"))
    votes, passes = (Counter(row[:2] for row in rows) for rows in (voted, passed))
    holders = campaign.workers.exclude(lease_ends_at=None)
    leases = Counter(holders.values_list("item", "quota_group"))
    shares = Share.objects.filter(item__campaign=campaign)
    assert len(shares) == campaign.item_count * len(quotas.groups(campaign))
    for share in shares:
        key = share.item_id, share.quota_group
        assert (share.vote_count, share.leases) == (votes[key], leases[key])
        assert share.passes_left == quotas.total(campaign) - passes[key]
