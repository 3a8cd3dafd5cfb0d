"""Rebuilding the counts on items and workers from the votes themselves."""

from collections.abc import Sequence

from django.db import connection, models
from django.db.models import Count, F
from django.db.models.functions import Coalesce

from annotation.models import AnswerCount, Campaign, Import, Item, Vote, Worker
from annotation.models.checksum import checksum_of_votes
from annotation.queries.reviewing.inputs import checksum_of_slants
from annotation.services.collecting import allocation


def recount(campaign: Campaign, model: type[Item] | type[Worker], ids: Sequence[int]) -> None:
    """Recount some rows of a locked campaign."""
    if not ids:
        return
    table, unpublished = model._meta.db_table, Import._meta.db_table
    own, other = ("item_id", "worker_id") if model is Item else ("worker_id", "item_id")
    # With one question every vote is an assignment, and DISTINCT would only slow an import down.
    assignments = f"COUNT(DISTINCT {other})" if len(campaign.asked) > 1 else "COUNT(*)"
    labelled = f"{assignments} FILTER (WHERE label IS NOT NULL)"
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET (vote_count, abstentions) = ("
            f" SELECT {labelled}, {assignments} - {labelled}"
            f" FROM labelhub_vote vote WHERE {own} = {table}.id"
            f"  AND vote.batch NOT IN (SELECT id FROM {unpublished} WHERE NOT is_published)"
            f"), skip_count = (SELECT COUNT(*) FROM labelhub_skip WHERE {own} = {table}.id)"
            f" WHERE id IN ({', '.join(str(int(pk)) for pk in ids)})"
        )
    if model is Worker:
        _recount_answers(ids)
    else:
        allocation.follow_recount(campaign, ids)


def _recount_answers(workers: Sequence[int]) -> None:
    groups = (
        Vote.objects.filter(worker__in=workers)
        .values_list("question", "worker", Coalesce("label", AnswerCount.ABSTENTION))
        .annotate(Count("pk"), checksum=checksum_of_votes())
    )
    AnswerCount.objects.filter(worker__in=workers).delete()
    AnswerCount.objects.bulk_create(AnswerCount(None, *group) for group in groups)


def recount_slants(campaign: Campaign) -> None:
    """Bring a locked campaign's checksum up to date, after a slant has come, changed or gone."""
    campaign.slants_checksum = checksum_of_slants(campaign)
    campaign.save(update_fields=["slants_checksum"])


def add(campaign: Campaign, **amounts: int) -> None:
    """Add to a locked campaign's counts: `add(campaign, item_count=1)`."""
    changes: dict[str, models.Expression] = {
        name: F(name) + amount for name, amount in amounts.items()
    }
    Campaign.objects.filter(pk=campaign.pk).update(**changes)
    campaign.refresh_from_db(fields=list(amounts))
