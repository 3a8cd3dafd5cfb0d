"""What a vote budget has bought so far, for the overview, the API and the command line."""

from dataclasses import dataclass

from django.db.models import Avg, Count, F, Max, Min, Q

from annotation.models import Campaign, Job
from annotation.queries.background import health
from annotation.queries.collecting import budget


@dataclass(frozen=True)
class Savings:
    total: int
    spent: int
    left: int
    # What was left when no item needed more. Votes left by closing early are not saved.
    saved: int
    least: int
    most: int
    stop_confidence: float | None
    # The items that workers can be asked about, and their votes, imported ones included.
    items: int
    items_with_least: int
    fewest_votes: int
    mean_votes: float
    most_votes: int
    # The labels' mean probability at the last refit, and as [spent, confidence] at earlier ones.
    confidence: float | None
    curve: list[list[float]]
    # What keeps the budget from being spent as it should be.
    problem: str


def savings(campaign: Campaign) -> Savings | None:
    if not campaign.vote_budget:
        return None
    items = budget.askable(campaign).aggregate(
        items=Count("*"),
        items_with_least=Count("pk", filter=Q(vote_count__gte=budget.least_votes(campaign))),
        fewest_votes=Min("vote_count", default=0),
        mean_votes=Avg("vote_count", default=0),
        most_votes=Max("vote_count", default=0),
        wanted=Count("pk", filter=Q(claimed__lt=F("target"))),
    )
    terms, spent = budget.Terms.of(campaign, items["items"]), budget.spent(campaign)
    left, is_closed = max(terms.total - spent, 0), campaign.state == Campaign.State.CLOSED
    is_complete = not items.pop("wanted") and is_closed and spent > 0
    curve = budget.curve(campaign)
    return Savings(
        total=terms.total,
        spent=spent,
        left=left,
        saved=left if is_complete else 0,
        least=terms.least,
        most=terms.most,
        stop_confidence=terms.confidence,
        **items,
        confidence=curve[-1][1] if curve else None,
        curve=curve,
        problem="" if is_closed else budget.lack_of_votes(campaign) or _why_even(campaign),
    )


def _why_even(campaign: Campaign) -> str:
    if campaign.state != Campaign.State.OPEN:
        return ""
    if not health.live_workers():
        return "No Celery worker is running, so votes are spread evenly until one is."
    if failed := campaign.refits.filter(state=Job.State.FAILED).first():
        return f"The last refit failed, so votes are spread evenly until one works. {failed.error}"
    return ""
