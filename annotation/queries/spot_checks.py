"""Which item to check next, and what the checks have changed."""

from annotation.models import Campaign, Item, Run
from annotation.queries import comparison

# It picks the next checks, even where another method gives the result.
PICKING_METHOD = "auto"


def suggested_items(campaign: Campaign, run: Run) -> list[Item]:
    """Return what an `auto` run finds most worth checking, less what has a gold label by now."""
    ids = run.summary.get("suggested_checks", [])
    items = campaign.items.filter(gold=None, is_hidden=False).in_bulk(ids)
    return [items[pk] for pk in ids if pk in items]


def without_checks(run: Run) -> Run | None:
    """Return a run that differs from this one only in having had no gold labels."""
    alike = comparison.twins(run, run.fingerprint, but_for="gold")
    return next((other for other in alike if not other.summary["gold"]), None)
