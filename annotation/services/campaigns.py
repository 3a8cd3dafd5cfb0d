"""Creating a campaign, changing its settings, and moving it between states."""

from copy import deepcopy
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from annotation.errors import Conflict, InputError
from annotation.models import Campaign, Run, Worker
from annotation.services import leases, runs, validation
from annotation.services.locking import locked, writing
from annotation.services.presets import PRESETS

# Stored votes would change their meaning if these did.
FIXED_BY_VOTES = ("first_label", "second_label")
# Results depend on these.
GIVEN_TO_RUNS = ("preferred_label", "has_right_answer")


def create(slug: str, *, template: str | None = None, **settings: Any) -> Campaign:
    """Create a draft. `settings` are fields of `Campaign`, and override the template's."""
    if template and template not in PRESETS:
        raise InputError(f"There is no template {template!r}. Use {' or '.join(PRESETS)}.")
    campaign = Campaign(slug=slug, **deepcopy(PRESETS[template]) if template else {})
    _apply(campaign, settings)
    campaign.title = campaign.title or slug
    with writing():
        validation.validate(campaign)
        campaign.save()
    return campaign


def update(campaign: Campaign, **changes: Any) -> Campaign:
    """Change settings. Raises ValidationError, by field, and then changes nothing."""
    with locked(campaign):
        before = deepcopy(campaign)
        _apply(campaign, changes)
        validation.validate(campaign)
        _refuse_new_meaning(before, campaign)
        if campaign.question != before.question and _has_been_asked(campaign):
            campaign.earlier_wordings = before.wordings
        campaign.save()
        if shift := campaign.votes_per_item - before.votes_per_item:
            # Shifted, not set, so that items which were asked for extra votes keep them.
            # Items with no target yet get theirs from the import that is adding them.
            settled = campaign.items.filter(target__gt=0)
            settled.update(target=Greatest(F("target") + shift, Value(1)))
            close_if_full(campaign)
        if any(getattr(campaign, name) != getattr(before, name) for name in GIVEN_TO_RUNS):
            runs.refresh_if_closed(campaign)
    return campaign


def open(campaign: Campaign) -> None:
    """Let workers in. A deadline that has passed is dropped, or it would close again at once."""
    with locked(campaign):
        if not campaign.item_count and not campaign.is_studio:
            raise Conflict("The campaign has no items yet. Add some before opening it.")
        _enter(campaign, Campaign.State.OPEN)


def pause(campaign: Campaign) -> None:
    """Hand out no more items. Answers to items already on screen are still taken."""
    with locked(campaign):
        if campaign.state == Campaign.State.DRAFT:
            raise Conflict("A draft has not been opened, so there is nothing to pause.")
        _enter(campaign, Campaign.State.PAUSED)


def close(campaign: Campaign) -> list[Run]:
    """Freeze the votes and queue the runs. Closing again refreshes the results."""
    with locked(campaign):
        if campaign.state != Campaign.State.CLOSED:
            campaign.state, campaign.closed_at = Campaign.State.CLOSED, timezone.now()
            campaign.save(update_fields=["state", "closed_at"])
            leases.release_all(campaign)
        return runs.refresh_if_closed(campaign)


def close_if_full(campaign: Campaign) -> None:
    """Close a locked campaign if every item has its votes. A studio's pool is never full."""
    if (
        campaign.state == Campaign.State.OPEN
        and not campaign.is_studio
        and leases.is_full(campaign)
    ):
        close(campaign)


def close_if_overdue(campaign: Campaign) -> None:
    if _is_overdue(campaign):
        with locked(campaign):
            if _is_overdue(campaign):
                close(campaign)


def close_all_overdue() -> None:
    collecting = [Campaign.State.OPEN, Campaign.State.PAUSED]
    for campaign in Campaign.objects.filter(state__in=collecting, deadline__lte=timezone.now()):
        close_if_overdue(campaign)


def _is_overdue(campaign: Campaign) -> bool:
    is_collecting = campaign.state in (Campaign.State.OPEN, Campaign.State.PAUSED)
    return is_collecting and _deadline_has_passed(campaign)


def _deadline_has_passed(campaign: Campaign) -> bool:
    return campaign.deadline is not None and campaign.deadline <= timezone.now()


def _enter(campaign: Campaign, state: Campaign.State) -> None:
    if _deadline_has_passed(campaign):
        campaign.deadline = None
    campaign.state, campaign.closed_at = state, None
    campaign.save(update_fields=["state", "closed_at", "deadline"])


def _apply(campaign: Campaign, settings: dict[str, Any]) -> None:
    """Set fields. What refers to a label by name follows it when the label is renamed."""
    old_labels = campaign.labels
    for name, value in settings.items():
        setattr(campaign, Campaign._meta.get_field(name).name, value)
    renamed = {
        old: new
        for old, new in zip(old_labels, campaign.labels, strict=True)
        if old and old not in campaign.labels
    }
    campaign.preferred_label = renamed.get(campaign.preferred_label, campaign.preferred_label)
    for step in {"practice", "attention_checks"} - set(settings):
        for check in getattr(campaign, step):
            check["label"] = renamed.get(check["label"], check["label"])


def _has_been_asked(campaign: Campaign) -> bool:
    return Worker.with_staged.filter(campaign=campaign).exists()


def _refuse_new_meaning(before: Campaign, after: Campaign) -> None:
    changed = [name for name in FIXED_BY_VOTES if getattr(before, name) != getattr(after, name)]
    if before.is_studio != after.is_studio:
        changed.append("studio_prompt")
    if not changed:
        return
    has_gold = after.items.filter(gold__isnull=False).exists()
    if has_gold or after.votes.exists() or after.workers.exclude(assignment=None).exists():
        message = "This cannot change once there are votes, gold labels or workers at work."
        raise ValidationError(dict.fromkeys(changed, message))
