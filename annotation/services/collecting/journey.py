"""What a worker should see next: consent, practice, items with checks, survey, finish."""

import secrets
from typing import Any

from django.urls import reverse
from django.utils import timezone

from annotation.models import Campaign, Check, Item, Worker
from annotation.platforms import PLATFORMS
from annotation.queries.collecting import showing
from annotation.services.collecting import leases
from annotation.services.collecting.checks import SKIPPED
from annotation.services.collecting.visits import Visit
from annotation.services.setup import campaigns

Step = dict[str, Any]

# In a long task, checks come this many items apart, so that those who leave early meet them too.
WIDEST_CHECK_GAP = 20


def next_step(visit: Visit) -> Step:
    """Return the worker's next step, leasing an item if that is what comes next."""
    step = _step(visit)
    # Someone who was given another item has shown that the campaign is not full.
    if visit.has_settled_item and visit.worker.item_id is None:
        visit.save()
        campaigns.close_if_full(visit.campaign)
        if visit.campaign.state == Campaign.State.CLOSED:
            return _finish(visit)
    return step


def has_left(visit: Visit) -> bool:
    """Whether the worker's outcome is final."""
    outcome = visit.worker.outcome
    if PLATFORMS[visit.campaign.platform].is_paid:
        return bool(outcome)
    return outcome in (Worker.Outcome.NO_CONSENT, Worker.Outcome.FAILED_CHECKS)


def can_undo(visit: Visit) -> bool:
    is_open = visit.campaign.state == Campaign.State.OPEN
    return is_open and visit.worker.last_session == visit.session and not has_left(visit)


def owes_survey(visit: Visit) -> bool:
    worker = visit.worker
    is_out = worker.outcome in (Worker.Outcome.NO_CONSENT, Worker.Outcome.FAILED_CHECKS)
    return bool(visit.campaign.survey) and worker.survey is None and not is_out


def estimate_quota(visit: Visit) -> None:
    campaign, worker = visit.campaign, visit.worker
    expected = worker.answered + leases.count_free(campaign, worker)
    worker.quota = min(expected, campaign.items_per_worker or expected)


def _step(visit: Visit) -> Step:
    campaign, worker = visit.campaign, visit.worker
    if has_left(visit) or campaign.state == Campaign.State.CLOSED:
        return _finish(visit)
    if campaign.state != Campaign.State.OPEN:
        if worker.has_stopped:
            return _finish(visit)
        return {"state": "wait", "reason": "paused", "can_undo": False}
    step = _before_items(visit) or _among_items(visit) or _after_items(visit)
    if step is None:
        return _finish(visit)
    # Someone unpaid who had run out of items may carry on when there are more.
    worker.outcome, worker.finished_at = "", None
    return step | {"can_undo": can_undo(visit)}


def _before_items(visit: Visit) -> Step | None:
    campaign, worker = visit.campaign, visit.worker
    if campaign.consent and worker.consented_at is None:
        worker.step = Worker.Step.CONSENT
        return {"state": "consent", "text": campaign.consent}
    if unanswered := _unanswered(visit, campaign.practice):
        worker.step = Worker.Step.PRACTICE
        total = len(campaign.practice)
        progress = {"position": total - len(unanswered) + 1, "total": total}
        return _ask_check(visit, unanswered[0]) | {"practice": True, "progress": progress}
    if campaign.survey_comes_first and owes_survey(visit):
        return _ask_survey(visit)
    return None


def _among_items(visit: Visit) -> Step | None:
    campaign, worker = visit.campaign, visit.worker
    worker.step = Worker.Step.ITEMS
    checks = _unanswered(visit, campaign.attention_checks)
    if checks and worker.check_id == checks[0]["id"]:
        return _ask_check(visit, checks[0])
    if not worker.has_stopped:
        if campaign.is_studio:
            asking = showing.asking(campaign.asked, worker.turn)
            return {"state": "studio", "prompt": campaign.studio_prompt} | asking
        if (item := _item_in_hand(visit)) and leases.keep(campaign, worker):
            return _ask_item(visit, item)
        if checks and _check_is_due(visit, unanswered=len(checks)):
            return _ask_check(visit, checks[0])
        visit.clear()
        if campaign.items_per_worker is None or worker.answered < campaign.items_per_worker:
            if item := _take_next(visit):
                return _ask_item(visit, item)
            if leases.might_come_back(campaign, worker):
                if leases.release_silent(campaign, worker):
                    return _among_items(visit)
                return {"state": "wait", "reason": "leased"}
    if checks and worker.answered:
        worker.quota = worker.answered
        return _ask_check(visit, checks[0])
    return None


def _item_in_hand(visit: Visit) -> Item | None:
    """Return the item that the worker was given, unless an import has left nothing to ask of it."""
    worker = visit.worker
    if worker.item_id is None or worker.votes(manager="with_staged").filter(item=worker.item_id):
        return None
    item = Item.with_staged.get(pk=worker.item_id)
    return item if showing.questions_about(visit.campaign, is_pair=item.kind == "pair") else None


def _take_next(visit: Visit) -> Item | None:
    campaign, worker = visit.campaign, visit.worker
    if worker.answered >= worker.quota:
        estimate_quota(visit)
    if item := leases.take_next(campaign, worker):
        visit.show()
    worker.quota = min(worker.quota, campaign.items_per_worker or worker.quota)
    return item


def _after_items(visit: Visit) -> Step | None:
    return _ask_survey(visit) if owes_survey(visit) and _has_worked(visit) else None


def _finish(visit: Visit) -> Step:
    campaign, worker = visit.campaign, visit.worker
    if not has_left(visit):
        has_worked = _has_worked(visit)
        worker.outcome = Worker.Outcome.DONE if has_worked else Worker.Outcome.NOTHING_LEFT
    visit.clear()
    worker.step, worker.finished_at = Worker.Step.DONE, worker.finished_at or timezone.now()
    step: Step = {
        "state": "done",
        "outcome": str(worker.outcome),
        "exit": PLATFORMS[campaign.platform].exit(campaign, worker),
        "can_undo": can_undo(visit),
    }
    if worker.outcome == Worker.Outcome.DONE and owes_survey(visit):
        # The last votes close a campaign, and those who gave them are still to be asked.
        step["survey"] = campaign.survey
    return step


def _has_worked(visit: Visit) -> bool:
    worker = visit.worker
    has_checked = any(result["kind"] != SKIPPED for result in worker.check_results.values())
    if worker.answered or has_checked or worker.survey is not None:
        return True
    return visit.campaign.is_studio and visit.campaign.items.filter(author=worker).exists()


def _unanswered(visit: Visit, checks: list[Check]) -> list[Check]:
    return [check for check in checks if check["id"] not in visit.worker.check_results]


def _check_is_due(visit: Visit, unanswered: int) -> bool:
    """Spread the checks evenly through the worker's items."""
    worker, gaps = visit.worker, len(visit.campaign.attention_checks) + 1
    span = min(worker.quota, WIDEST_CHECK_GAP * gaps)
    return worker.answered >= max(1, span * (gaps - unanswered) // gaps)


def _ask_item(visit: Visit, item: Item) -> Step:
    campaign, worker = visit.campaign, visit.worker
    if item.kind != "pair":
        worker.sides_are_swapped = None
    elif worker.sides_are_swapped is None:
        worker.sides_are_swapped = bool(secrets.randbits(1))

    def image_url(*place: int) -> str:
        return reverse("annotation:work-image", args=[campaign.key, worker.assignment, *place])

    swapped = bool(worker.sides_are_swapped)
    return _item_step(visit, showing.item_content(campaign, item, image_url, swapped=swapped))


def _ask_check(visit: Visit, check: Check) -> Step:
    if visit.worker.check_id != check["id"]:
        visit.clear()
        visit.show(check_id=check["id"])
    return _item_step(visit, showing.check_content(visit.campaign, check))


def _item_step(visit: Visit, item: showing.Content) -> Step:
    worker = visit.worker
    position = worker.answered + len(worker.attention_results) + 1
    total = worker.quota + len(visit.campaign.attention_checks)
    return {
        "state": "item",
        "assignment": worker.assignment,
        "item": item,
        **visit.ask(is_pair="pair" in item),
        "progress": {"position": position, "total": max(position, total)},
    }


def _ask_survey(visit: Visit) -> Step:
    visit.worker.step = Worker.Step.SURVEY
    return {"state": "survey", "survey": visit.campaign.survey}
