"""Correcting the words of an item, which an import never does."""

from django.core.exceptions import ValidationError
from django.db.models import F

from aggregation.files import limits
from annotation.errors import NotFound
from annotation.models import Item
from annotation.services.locking import locked
from annotation.services.reviewing import runs

# The most characters in each part of an item that can be corrected.
PARTS = dict.fromkeys(["text", "text_a", "text_b"], limits.MAX_CELL_CHARACTERS)
PARTS["warning"] = limits.MAX_WARNING_CHARACTERS


def correct(item: Item, columns: dict[str, str] | None = None, **parts: str) -> None:
    """Replace `PARTS` or own columns that the item has. Its votes stay.

    Its version goes up, which makes the runs that read its text stale.
    """
    with locked(item.campaign) as campaign:
        stored = campaign.items.filter(pk=item.pk)
        if not stored.exists():
            raise NotFound("This item has been deleted.")
        item.refresh_from_db()
        problems = {
            name: _problem(getattr(item, name), text, PARTS[name]) for name, text in parts.items()
        }
        for name, text in (columns or {}).items():
            if problem := _problem((item.columns or {}).get(name), text, PARTS["text"]):
                problems["columns"] = f"{name}: {problem}"
        if refused := {name: problem for name, problem in problems.items() if problem}:
            raise ValidationError(refused)
        values = {**parts, "columns": item.columns | columns} if columns else parts
        if any(getattr(item, name) != value for name, value in values.items()):
            stored.update(**values, version=F("version") + 1)
            item.refresh_from_db()
            runs.refresh_if_closed(campaign)


def _problem(stored: str | None, text: str, longest: int) -> str:
    if text == stored:
        return ""
    if not stored:
        return "The item has none to correct. Import the item again with one."
    if not text.strip() or len(text) > longest or "\0" in text:
        return f"Give from 1 to {longest:,} characters of text."
    return ""
