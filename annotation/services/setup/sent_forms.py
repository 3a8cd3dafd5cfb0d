"""Remembering the forms that were sent, so that each is acted on once."""

import time
from datetime import timedelta

from django.db.models import Subquery
from django.utils import timezone

from annotation.models import Campaign, SentForm
from annotation.services.locking import writing

# Longer than a session lasts by default, after which an old page cannot be sent at all.
KEPT_FOR = timedelta(days=30)
PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.05


def claim(digest: str) -> SentForm | None:
    """Return None if the caller is to act. Otherwise return the earlier sending, once it is done.

    If that takes too long, or its process was killed, it has no `location`.
    """
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while (earlier := SentForm.objects.filter(pk=digest).first() or _add(digest)) is not None:
        if earlier.location or time.monotonic() >= give_up_at:
            break
        time.sleep(_POLL_SECONDS)
    return earlier


def finish(digest: str, location: str, campaign: Campaign | None) -> None:
    # The form may have deleted its campaign.
    remaining = campaign and Subquery(Campaign.objects.filter(pk=campaign.pk).values("pk"))
    with writing():
        SentForm.objects.filter(pk=digest).update(location=location, campaign=remaining)


def release(digest: str) -> None:
    """Forget a form that changed nothing, so that it can be sent again."""
    with writing():
        SentForm.objects.filter(pk=digest).delete()


def _add(digest: str) -> SentForm | None:
    """Store the digest, or return the row of whoever was quicker."""
    with writing():
        SentForm.objects.filter(sent_at__lt=timezone.now() - KEPT_FOR).delete()
        stored, is_new = SentForm.objects.get_or_create(pk=digest)
    return None if is_new else stored
