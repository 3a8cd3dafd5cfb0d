"""Which item to check next, and what the checks have changed."""

from annotation.models import Item, Question, Run
from annotation.queries.reviewing import comparison


def suggested_items(question: Question, run: Run) -> list[Item]:
    """Return what a run finds most worth checking, less what has a gold label by now."""
    ids = run.summary.get("suggested_checks", [])
    unchecked = question.campaign.items.exclude(gold_labels__question=question)
    items = unchecked.filter(is_hidden=False).in_bulk(ids)
    return [items[pk] for pk in ids if pk in items]


def without_checks(run: Run) -> Run | None:
    """Return a run that differs from this one only in having had no gold labels."""
    alike = comparison.twins(run, run.fingerprint, but_for="gold")
    return next((other for other in alike if not other.summary["gold"]), None)
