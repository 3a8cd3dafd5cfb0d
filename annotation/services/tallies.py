"""Rebuilding the vote counts on items and workers from the votes themselves."""

from collections.abc import Sequence

from django.db import models
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from annotation.models import Campaign, Import, Item, Vote, Worker
from annotation.models.checksum import checksum_of_votes
from annotation.queries.inputs import checksum_of_slants
from annotation.queries.sql import execute


def recount(model: type[Item] | type[Worker], ids: Sequence[int]) -> None:
    """Recount some rows, under the campaign's lock."""
    if not ids:
        return
    table, unpublished = model._meta.db_table, Import._meta.db_table
    execute(
        f"UPDATE {table} SET (first_votes, second_votes, abstentions) = ("
        " SELECT COUNT(*) FILTER (WHERE label = 0), COUNT(*) FILTER (WHERE label = 1),"
        "  COUNT(*) FILTER (WHERE label IS NULL)"
        f" FROM labelhub_vote vote WHERE {model._meta.model_name}_id = {table}.id"
        f"  AND vote.batch NOT IN (SELECT id FROM {unpublished} WHERE NOT is_published)"
        f") WHERE id IN ({', '.join(str(int(pk)) for pk in ids)})"
    )
    if model is Worker:
        own = Vote.objects.filter(worker=OuterRef("pk")).values("worker")
        total = Subquery(own.annotate(total=checksum_of_votes()).values("total"))
        Worker.with_staged.filter(pk__in=ids).update(votes_checksum=Coalesce(total, 0))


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
