"""A studio's pool of sketches."""

from django.db.models import F, OuterRef, QuerySet, Subquery

from aggregation.files.sketches import Stroke
from annotation.models import Campaign, Item, Submission, Vote, Worker

# How many sketches a worker is offered at a time, and how many they can go back to.
MOST_NEW = 6
MOST_SEEN = 48


def drawn(campaign: Campaign) -> QuerySet[Item]:
    """The sketches that are not blank."""
    return campaign.items.filter(strokes__isnull=False).exclude(strokes=[])


def open_to(campaign: Campaign, worker: Worker) -> QuerySet[Item]:
    return drawn(campaign).filter(is_hidden=False).exclude(author=worker)


def own_strokes(worker: Worker) -> list[Stroke]:
    return Item.objects.filter(author=worker).values_list("strokes", flat=True).first() or []


def peeks_left(campaign: Campaign, submission: Submission) -> int | None:
    limit = campaign.items_per_worker
    return None if limit is None else max(0, limit - submission.answers)


def new_to(campaign: Campaign, worker: Worker) -> list[int]:
    """Choose a few sketches that the worker has not voted on, other workers' before seeds."""
    vote = Vote.with_staged.filter(worker=worker, item=OuterRef("pk")).values("pk")
    unseen = open_to(campaign, worker).alias(vote=Subquery(vote)).filter(vote__isnull=True)
    seeds = unseen.filter(author=None, has_content=True)
    chosen: list[int] = []
    for candidates in (
        unseen.filter(author__in=campaign.workers.values("pk")).order_by("claimed", "shuffle_key"),
        # Nearest to their target first: votes spread one each over thousands would say nothing.
        seeds.filter(claimed__lt=F("target")).order_by("-claimed", "-shuffle_key"),
        seeds.filter(claimed__gte=F("target")).order_by("claimed", "shuffle_key"),
    ):
        chosen += candidates.values_list("pk", flat=True)[: MOST_NEW - len(chosen)]
    return chosen


def seen_by(campaign: Campaign, worker: Worker) -> list[tuple[int, int]]:
    """Return the id and present version of the sketches last voted on, oldest first."""
    latest = list(worker.votes.order_by("-pk").values_list("item", flat=True)[:MOST_SEEN])
    versions = dict(open_to(campaign, worker).filter(pk__in=latest).values_list("pk", "version"))
    return [(pk, versions[pk]) for pk in reversed(latest) if pk in versions]
