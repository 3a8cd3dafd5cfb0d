"""Campaigns with quotas, and checks of their counts against the votes themselves."""

from collections import Counter

from annotation.models import Share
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
    workers = {worker.pk: worker for worker in campaign.workers.all()}
    shares = Share.objects.filter(item__campaign=campaign)
    assert len(shares) == campaign.item_count * len(quotas.groups(campaign))
    for share in shares:
        own = {pk for pk, worker in workers.items() if worker.quota_group == share.quota_group}
        answers = share.item.votes.filter(worker__in=own)
        voters = {vote.worker_id for vote in answers if vote.label is not None}
        passes = len({vote.worker_id for vote in answers} - voters)
        passes += share.item.skips.filter(worker__in=own).count()
        holders = [pk for pk in own if workers[pk].lease_ends_at]
        leases = sum(workers[pk].item_id == share.item_id for pk in holders)
        assert (share.vote_count, share.leases) == (len(voters), leases)
        assert share.passes_left == quotas.total(campaign) - passes
