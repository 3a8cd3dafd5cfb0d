"""Making and recounting the groups' shares of items, with the campaign's lock alone."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Campaign, Import, Item, Share
from annotation.queries.collecting import budget, quotas
from annotation.queries.reviewing import votes
from annotation.queries.sql import execute


def lacking(campaign: Campaign, items: QuerySet[Item]) -> list[int]:
    """Return the ids of those items that workers could be asked about, and that have no shares."""
    has_shares = Exists(Share.objects.filter(item=OuterRef("pk")))
    return list(budget.askable(campaign, items).filter(~has_shares).values_list("pk", flat=True))


def create(campaign: Campaign, ids: Sequence[int]) -> None:
    """Under a budget they have no slots until the next plan."""
    for position, group in enumerate(quotas.groups(campaign)):
        execute(
            "INSERT INTO labelhub_share"
            " (campaign_id, item_id, shuffle_key, quota_group, target, passes_left)"
            " SELECT campaign_id, id, shuffle_key, %s, %s, %s FROM labelhub_item"
            f" WHERE id IN ({_listed(ids)})",
            position,
            0 if campaign.vote_budget else group["votes"],
            quotas.total(campaign),
        )


def recount(campaign: Campaign, ids: Sequence[int]) -> None:
    """Count these items' votes, abstentions and skips by the groups that workers are in now."""
    excluded = votes.standing_exclusions(campaign)
    if not campaign.vote_budget:
        excluded = excluded.exclude(pk__in=votes.unreplaced_exclusions(campaign).values("pk"))
    # No worker has the id 0, and SQL has no empty list.
    replaced = _listed([0, *excluded.values_list("worker", flat=True)])
    in_share = (
        "JOIN labelhub_worker worker ON worker.id = worker_id"
        " WHERE given.item_id = labelhub_share.item_id"
        " AND worker.quota_group = labelhub_share.quota_group"
    )
    people = "COUNT(DISTINCT worker_id)"
    execute(
        "UPDATE labelhub_share SET (vote_count, passes_left) = ("
        f" SELECT {people} FILTER (WHERE label IS NOT NULL AND worker_id NOT IN ({replaced})),"
        f"  %s - {people} + {people} FILTER (WHERE label IS NOT NULL)"
        f"  - (SELECT COUNT(*) FROM labelhub_skip given {in_share})"
        f" FROM labelhub_vote given {in_share}"
        f"  AND given.batch NOT IN (SELECT id FROM {Import._meta.db_table} WHERE NOT is_published)"
        f") WHERE item_id IN ({_listed(ids)})",
        quotas.total(campaign),
    )


def _listed(ids: Sequence[int]) -> str:
    return ", ".join(str(int(pk)) for pk in ids)
