"""Noting the changes that a methods section must own up to."""

from annotation.models import Campaign, Event
from annotation.queries.setup.history import SETTINGS, TEXTS
from annotation.services.setup.questions import Revision


def note_edit(before: Campaign, after: Campaign, revisions: list[Revision]) -> None:
    """Settings that change before anyone has joined were never met with."""
    for old, new in revisions:
        if old and old.earlier_wordings != new.earlier_wordings:
            after.events.create(kind=Event.Kind.REWORDED, question=new)
    for name in SETTINGS if after.join_count else ():
        if (was := getattr(before, name)) != getattr(after, name):
            text = was if name in TEXTS else ""
            after.events.create(kind=Event.Kind.CHANGED, setting=name, before=text)
