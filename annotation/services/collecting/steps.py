"""A worker's steps other than answering: joining, consent, the survey and stopping."""

import secrets
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.errors import Conflict, InputError, NotFound
from annotation.models import Campaign, SurveyQuestion, Worker
from annotation.platforms import PLATFORMS, Arrival, Identity
from annotation.queries.setup.access import campaign_with_key
from annotation.services.collecting import journey, repeats, visits
from annotation.services.collecting.visits import Visit
from annotation.services.locking import NO_CAMPAIGN, beside_other_workers
from annotation.services.reviewing import runs

LONGEST_SURVEY_ANSWER = 5000


def join(
    key: str, arrival: Arrival, *, secret: str = "", call_due_at: datetime | None = None
) -> tuple[str, journey.Step]:
    """Let someone in, or back in, and return their token and first step.

    Joins with the same `secret` are one join, however often it is sent.
    """
    campaign = campaign_with_key(key)
    if campaign is None:
        raise NotFound(NO_CAMPAIGN)
    if campaign.state == Campaign.State.DRAFT:
        raise Conflict(_("This study has not opened yet."))
    # Before the lock: checking a signed entry may call the platform.
    identity = PLATFORMS[campaign.platform].admit(campaign, arrival)
    joiner = repeats.joiner(key, secret or secrets.token_hex())
    return beside_other_workers(key, partial(_enter, key, identity, joiner, call_due_at))


def give_consent(visit: Visit, *, agrees: bool) -> None:
    worker = visit.worker
    if not visit.campaign.consent or worker.consented_at or journey.has_left(visit):
        return
    if agrees:
        worker.consented_at = timezone.now()
    else:
        worker.outcome = Worker.Outcome.NO_CONSENT


def answer_survey(visit: Visit, answers: dict[str, Any]) -> None:
    """Store the survey, once. A question that was skipped is missing, null or blank."""
    campaign, worker = visit.campaign, visit.worker
    if not journey.owes_survey(visit):
        return
    if worker.step != Worker.Step.SURVEY and worker.outcome != Worker.Outcome.DONE:
        raise Conflict(_("It is not time for the survey."))
    questions: dict[str, SurveyQuestion] = {entry["id"]: entry for entry in campaign.survey}
    if unknown := sorted(set(answers) - set(questions)):
        raise InputError(f"The survey has no question {unknown[0]!r}.")
    given = {name: answer for name, answer in answers.items() if not _is_blank(answer)}
    for name, question in questions.items():
        _check_answer(question, given.get(name))
        if question["kind"] == "stance" and name in given:
            worker.leaning = question["options"].index(given[name]) / (len(question["options"]) - 1)
    worker.survey = given
    if worker.leaning is not None and campaign.state == Campaign.State.CLOSED:
        runs.start_diagnostics(campaign)


def stop(visit: Visit, sender: str = "", number: int = 0) -> None:
    """Take no more items, and go on to whatever follows them."""
    # A late copy must not stop someone who has since gone back.
    if not repeats.is_new(visit.worker, sender, number):
        return
    is_paused = visit.campaign.state == Campaign.State.PAUSED
    if is_paused or (visit.worker.step == Worker.Step.ITEMS and not visit.worker.check_id):
        visit.clear()
        visit.worker.has_stopped = True


def _enter(
    key: str, identity: Identity, joiner: repeats.Joiner, call_due_at: datetime | None
) -> tuple[str, journey.Step]:
    # A secret names only someone anonymous. Others may share a program, and its secret.
    names = {"outside_id": identity.outside_id}
    if not identity.outside_id:
        names["pseudonym"] = joiner.pseudonym
    campaign, (turn, worker) = visits.read(key, partial(_queue_up, key, **names))
    worker = worker or Worker.with_staged.create(campaign=campaign, **names)
    visit = Visit(campaign, worker, joiner.session)
    worker.call_due_at = call_due_at
    if worker.joined_at is None:
        worker.source, worker.platform_data = campaign.platform, identity.data
        worker.joined_at, worker.turn = timezone.now(), turn
        # They may have been named by an import that is still under way, and could yet be undone.
        worker.batch = 0
        Campaign.objects.filter(pk=campaign.pk).update(join_count=F("join_count") + 1)
    step = journey.next_step(visit)
    visit.save()
    return visit.token, step


def _queue_up(key: str, outside_id: str, pseudonym: str = "") -> tuple[int, Worker | None]:
    """Return how many have joined so far, and the worker if they are known."""
    # Arrivals queue on the campaign's row, so each gets a turn of their own and is added once.
    queue = Campaign.objects.filter(key=key).select_for_update(no_key=True)
    pk, turn = queue.values_list("pk", "join_count").first() or (0, 0)
    known = Worker.with_staged.filter(campaign=pk).select_for_update(no_key=True)
    if not outside_id:
        return turn, known.filter(pseudonym=pseudonym).first()
    # The index leaves out anonymous workers, and so must a query that is to use it.
    return turn, known.filter(outside_id=outside_id).exclude(outside_id="").first()


def _is_blank(answer: Any) -> bool:
    return answer is None or (isinstance(answer, str) and not answer.strip())


def _check_answer(question: SurveyQuestion, answer: Any) -> None:
    if answer is None:
        if question["required"]:
            raise InputError(_("Please answer “%(text)s”") % question)
    elif not isinstance(answer, str) or len(answer) > LONGEST_SURVEY_ANSWER:
        raise InputError(f"An answer is text of at most {LONGEST_SURVEY_ANSWER:,} characters.")
    elif question["kind"] != "text" and answer not in question["options"]:
        raise InputError(f"That is not one of the options for “{question['text']}”")
