"""Practice items and attention checks: grading them, and what a worker is told."""

from typing import Any

from annotation.models import Campaign, Check
from annotation.models.outcomes import FAILED_CHECKS
from annotation.services.collecting import submissions
from annotation.services.collecting.regrading import SKIPPED, has_failed
from annotation.services.collecting.replies import Replies
from annotation.services.collecting.visits import Visit
from annotation.services.locking import need_whole_campaign
from annotation.services.reviewing import curation

Feedback = dict[str, Any]


def find(campaign: Campaign, check_id: str) -> Check | None:
    checks = [*campaign.practice, *campaign.attention_checks]
    return next((check for check in checks if check["id"] == check_id), None)


def ended_as(visit: Visit, assignment: int) -> str:
    """Return the id of the check that was answered or skipped under this assignment, if any."""
    results = visit.submission.check_results.items()
    return next((name for name, result in results if result["assignment"] == assignment), "")


def grade(visit: Visit, check: Check, replies: Replies) -> None:
    """Record the answer to the check's own question, and apply the rule on failures."""
    campaign = visit.campaign
    question = campaign.question_named(check.get("question")).name
    label = replies[question].label
    kind = "practice" if check in campaign.practice else "attention"
    _record(visit, kind=kind, question=question, label=label, passed=label == check["label"])
    apply_rule(visit)


def apply_rule(visit: Visit) -> None:
    """End the task of someone who has failed too many checks, and leave their votes out."""
    campaign, submission = visit.campaign, visit.submission
    if has_failed(campaign, submission):
        need_whole_campaign()
        submissions.end(campaign, submission, FAILED_CHECKS)
        failures = submission.attention_results.count(False)
        curation.exclude_for_failed_checks(campaign, visit.worker, failures)


def skip(visit: Visit) -> None:
    """Behind a warning a check cannot be told from an item, so skipping it is no failure."""
    _record(visit, kind=SKIPPED, label=None, passed=False)


def forget(visit: Visit, check_id: str) -> None:
    results = visit.submission.check_results.items()
    visit.submission.check_results = {name: result for name, result in results if name != check_id}


def feedback(visit: Visit, check_id: str) -> Feedback | None:
    for check in visit.campaign.practice:
        if check["id"] == check_id:
            return {
                "correct": visit.submission.check_results[check_id]["passed"],
                "question": visit.campaign.question_named(check.get("question")).name,
                "label": check["label"],
                "text": check.get("feedback", ""),
            }
    return None


def _record(visit: Visit, **result: Any) -> None:
    worker, submission = visit.worker, visit.submission
    result |= {"assignment": worker.assignment, "session": visit.session}
    submission.check_results = submission.check_results | {worker.check_id: result}
