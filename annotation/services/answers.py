"""Storing a worker's answer, and taking it back."""

from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.errors import Conflict, InputError
from annotation.models import Campaign, Vote, Worker
from annotation.queries.sql import insert
from annotation.services import campaigns, curation, journey, leases
from annotation.services.visits import Visit
from annotation.signals import vote_stored

Feedback = dict[str, Any]

_NOT_YOURS = "This question is not open for you. It may have been answered or withdrawn."


def answer(
    visit: Visit, assignment: int, label: str | None, seconds: float | None = None
) -> Feedback | None:
    """Store an answer, or recognise one that is stored. Practice items return feedback."""
    campaign, worker = visit.campaign, visit.worker
    if label is None and not campaign.allows_abstention:
        raise InputError("This question has no “I don't know” option.")
    code = None if label is None else campaign.code_of(label)
    if assignment != worker.assignment:
        return _recognise(visit, assignment, label)
    if campaign.state == Campaign.State.CLOSED:
        raise Conflict("This study has closed, so the answer was not stored.")
    if worker.check_id:
        return _answer_check(visit, label)
    _vote(visit, code, seconds)
    return None


def undo(visit: Visit, assignment: int) -> None:
    """Take back the last answer, and ask the same question under a new assignment."""
    campaign, worker = visit.campaign, visit.worker
    check_id = _check_answered_as(worker, assignment)
    vote = worker.votes.filter(assignment=assignment).first()
    if not check_id and not vote:
        return  # Already taken back: this is a retry.
    if assignment != worker.last_assignment or not journey.can_undo(visit):
        raise Conflict("This answer cannot be taken back.")
    visit.clear()
    worker.last_assignment = worker.last_session = None
    if vote:
        leases.uncount_vote(worker, vote.item_id, vote.label)
        # A vote held its slot all along. An abstention gave it up.
        if not leases.take(campaign, worker, vote.item_id, force=vote.label is not None):
            raise Conflict("Others have since completed that item.")
        worker.item_version, worker.has_stopped = vote.item_version, False
        leases.count_answer(vote, -1)
        vote.delete()
    else:
        worker.check_results = {
            name: result for name, result in worker.check_results.items() if name != check_id
        }
    visit.show(check_id=check_id)


def _vote(visit: Visit, code: int | None, seconds: float | None) -> None:
    campaign, worker = visit.campaign, visit.worker
    if worker.item_id is None or not leases.keep(campaign, worker):
        raise Conflict("Others completed this item while you were away.")
    now = timezone.now()
    # The page knows best how long the item was on screen, but it cannot be longer than this.
    elapsed = (now - (worker.shown_at or now)).total_seconds()
    vote = Vote(
        campaign_id=campaign.pk,
        question_id=campaign.asked[0].pk,
        item_id=worker.item_id,
        worker_id=worker.pk,
        label=code,
        wording=worker.wordings[0] if worker.wordings else None,
        created_at=now,
        seconds=round(elapsed if seconds is None else min(seconds, elapsed), 3),
        shown_order=worker.turn % 2,
        item_version=worker.item_version,
        assignment=worker.assignment,
        session=visit.session,
    )
    try:
        insert(vote)
    except IntegrityError:
        raise Conflict("An imported vote of yours already covers this item.") from None
    leases.count_answer(vote, 1)
    item_is_taken = leases.count_vote(worker, vote.item_id, code)
    _close_assignment(visit, may_undo=True)
    transaction.on_commit(lambda: vote_stored.send_robust(Vote, vote=vote))
    if item_is_taken:
        visit.save()
        campaigns.close_if_full(campaign)


def _answer_check(visit: Visit, label: str | None) -> Feedback | None:
    campaign, worker, check_id = visit.campaign, visit.worker, visit.worker.check_id
    check = journey.find_check(campaign, check_id)
    if check is None:
        raise Conflict(_NOT_YOURS)
    is_practice = check in campaign.practice
    worker.check_results = worker.check_results | {
        check_id: {
            "kind": "practice" if is_practice else "attention",
            "label": label,
            "passed": label == check["label"],
            "assignment": worker.assignment,
            "session": visit.session,
        }
    }
    _close_assignment(visit, may_undo=not is_practice)
    failures = worker.attention_results.count(False)
    if campaign.failures_to_exit and failures >= campaign.failures_to_exit:
        worker.outcome = Worker.Outcome.FAILED_CHECKS
        curation.exclude_for_failed_checks(campaign, worker, failures)
    return _feedback(visit, check_id)


def _recognise(visit: Visit, assignment: int, label: str | None) -> Feedback | None:
    """Accept an answer that is sent again, and refuse anything else."""
    worker, stored = visit.worker, None
    if check_id := _check_answered_as(worker, assignment):
        result = worker.check_results[check_id]
        stored = result["session"], result["label"]
    elif vote := worker.votes.filter(assignment=assignment).first():
        stored = vote.session, visit.campaign.label_of(vote.label)
    # Another session gets the same refusal for every label, so it cannot guess the answer.
    if stored is None or stored[0] != visit.session:
        raise Conflict(_NOT_YOURS)
    if stored[1] != label:
        raise Conflict("A different answer to this question is already stored.")
    return _feedback(visit, check_id)


def _feedback(visit: Visit, check_id: str) -> Feedback | None:
    for check in visit.campaign.practice:
        if check["id"] == check_id:
            is_correct = visit.worker.check_results[check_id]["passed"]
            return {
                "correct": is_correct,
                "label": check["label"],
                "text": check.get("feedback", ""),
            }
    return None


def _check_answered_as(worker: Worker, assignment: int) -> str:
    results = worker.check_results.items()
    return next((name for name, result in results if result["assignment"] == assignment), "")


def _close_assignment(visit: Visit, *, may_undo: bool) -> None:
    worker = visit.worker
    worker.last_assignment = worker.assignment
    worker.last_session = visit.session if may_undo else None
    worker.last_answer_at = timezone.now()
    visit.clear()
