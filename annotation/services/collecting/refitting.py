"""Fitting a budgeted campaign's votes during collection, and moving its targets."""

import io
import zipfile
import zlib
from datetime import timedelta

import pandas as pd
from django.db.models import F, Q
from django.utils import timezone

from annotation.models import Campaign, Guidance, Job, Question, Refit, Run
from annotation.queries.collecting import budget
from annotation.queries.reviewing import methods, votes
from annotation.queries.reviewing.inputs import Fingerprint, Inputs
from annotation.services.background import jobs
from annotation.services.background.jobs import Attempt
from annotation.services.collecting import allocation
from annotation.services.locking import locked, writing
from annotation.services.reviewing import runs
from annotation.services.setup import campaigns

MOST_POINTS = 60
# A refit follows the last at once if this share of a vote for each item has come in since.
# Otherwise it waits, so that refits take a bounded share of a worker's time.
URGENT_SHARE = 0.05
REST_TO_WORK = 10
RETRY_AFTER = timedelta(minutes=1)

_Starts = dict[str, dict[str, pd.DataFrame]]


def request_all_due() -> None:
    budgeted = Campaign.objects.filter(vote_budget__isnull=False)
    # A closed campaign gets one more, which ends its curve.
    just_closed = Q(state=Campaign.State.CLOSED, refits__finished_at__lt=F("closed_at"))
    collecting = Q(state__in=[Campaign.State.OPEN, Campaign.State.PAUSED])
    never_fitted = Q(state=Campaign.State.CLOSED, refits=None, join_count__gt=0)
    for campaign in budgeted.filter(collecting | just_closed | never_fitted):
        if _is_due(campaign):
            request(campaign)


def request(campaign: Campaign) -> Refit:
    """Queue the campaign's refit, unless it is queued or running."""
    with writing():
        refit, _ = Refit.objects.get_or_create(campaign=campaign)
        if campaign.refits.exclude(state__in=Job.ACTIVE).update(state=Job.State.DRAFT):
            jobs.queue(refit)
    return refit


def perform(refit: Refit) -> None:
    jobs.attempt(refit, _refit)
    # Votes may come in faster than housekeeping comes round.
    campaign = Campaign.objects.filter(pk=refit.campaign_id, vote_budget__isnull=False).first()
    if campaign and _is_due(campaign):
        request(campaign)


def forget(campaign: Campaign) -> None:
    """Drop what refits learned of a locked campaign's workers and items, and stop a running one."""
    campaign.refits.all().delete()
    Guidance.objects.filter(campaign=campaign).update(items=b"", starts=b"")


def _is_due(campaign: Campaign) -> bool:
    last = campaign.refits.first()
    if last is None:
        return bool(votes.questions_with_votes(campaign))
    if last.finished_at is None:
        return False
    rest = timezone.now() - last.finished_at
    if last.state != Job.State.SUCCEEDED or last.started_at is None:
        return rest >= RETRY_AFTER
    if campaign.closed_at:
        return last.finished_at < campaign.closed_at or _fingerprint(campaign) != last.fingerprint
    answers = votes.vote_count(campaign)
    is_urgent = answers - last.fingerprint["answers"] >= URGENT_SHARE * campaign.item_count
    # While most items lack their first votes there is nothing to choose.
    is_urgent &= 2 * answers >= campaign.item_count * (campaign.least_votes or 1)
    if not is_urgent and rest < REST_TO_WORK * (last.finished_at - last.started_at):
        return False
    return _fingerprint(campaign) != last.fingerprint


def _fingerprint(campaign: Campaign) -> Fingerprint:
    run = Run(method=methods.GUIDING_VOTES)
    read = [Inputs(question).current_fingerprint(run) for question in campaign.asked]
    return {"answers": votes.vote_count(campaign), "questions": read}


def _refit(attempt: Attempt[Refit]) -> None:
    started_at, campaign = timezone.now(), attempt.job.campaign
    # All this is noted before the votes are read, so that one in between calls for another refit.
    fingerprint, spent, items = (
        _fingerprint(campaign),
        budget.spent(campaign),
        budget.standing(campaign),
    )
    with writing():
        attempt.update(started_at=started_at, fingerprint=fingerprint)
    guidance = Guidance.objects.filter(campaign=campaign).first() or Guidance(campaign=campaign)
    found, starts = _fit(attempt, campaign, items.index, _unpacked(guidance.starts))
    found["votes"] = items["counted"] - items["leases"]
    has_votes = found["votes"] > 0
    if has_votes.any():
        point = [spent, round(float(found["confidence"].mean()), 4)]
        guidance.history = _with_point(guidance.history, point)
    # By the rule of succession, n repeated votes cannot show errors to be rarer than 1 in n + 2.
    repeats = int((found["votes"][has_votes] - 1).sum())
    found["confidence"] = found["confidence"].clip(upper=(repeats + 1) / (repeats + 2))
    guidance.items, guidance.starts = found[has_votes].to_parquet(), _packed(starts)
    allocation.withdraw_in_batches(campaign)
    with locked(campaign):
        guidance.save()
        # A closed campaign's targets are the record of whether it needed more votes.
        if campaign.state != Campaign.State.CLOSED:
            allocation.plan(campaign)
            campaigns.close_if_full(campaign)
        attempt.succeed()


def _fit(
    attempt: Attempt[Refit], campaign: Campaign, items: pd.Index, starts: _Starts
) -> tuple[pd.DataFrame, _Starts]:
    """A vote answers every question, so their values add up. The least sure one counts."""
    found, states = pd.DataFrame({"confidence": 1.0, "value": 0.0}, items), {}
    for question in campaign.asked:
        inputs, confidence = Inputs(question), pd.Series(1 / len(question.labels), items)
        table, name = votes.vote_table(question, inputs.exclusions), _name_of_start(question)
        if table["label"].notna().any():
            method, gold = methods.GUIDING_VOTES, votes.gold_labels(question)
            parameters = methods.usual_parameters(question, method)
            model = runs.estimator_for(question, method, parameters, progress=attempt.report)
            gold = gold[gold.index.isin(table["task"])]
            model.fit(
                table,
                gold=gold if len(gold) else None,
                start=starts.get(name),
                **inputs.hints(method),
            )
            confidence.update(model.probas_.max(axis="columns"))
            found["value"] += model.vote_values_.reindex(items, fill_value=model.vote_values_.max())
            states[name] = model.state_
        found["confidence"] = found["confidence"].clip(upper=confidence)
    return found, states


def _with_point(history: list[list[float]], point: list[float]) -> list[list[float]]:
    points = [*(earlier for earlier in history if earlier[0] < point[0]), point]
    if len(points) > MOST_POINTS:
        # The one whose neighbours are closest is missed least.
        inner = range(1, len(points) - 1)
        del points[min(inner, key=lambda n: points[n + 1][0] - points[n - 1][0])]
    return points


def _name_of_start(question: Question) -> str:
    """A start is of no use once its question is modelled otherwise."""
    modelled = repr([question.labels, question.is_scale, question.preferred_label])
    return f"{question.pk}-{zlib.crc32(modelled.encode())}"


def _packed(starts: _Starts) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, state in starts.items():
            for part, table in state.items():
                archive.writestr(f"{name}/{part}", table.to_parquet())
    return file.getvalue()


def _unpacked(stored: bytes | memoryview) -> _Starts:
    starts: _Starts = {}
    if stored:
        with zipfile.ZipFile(io.BytesIO(stored)) as archive:
            for path in archive.namelist():
                name, part = path.split("/", 1)
                starts.setdefault(name, {})[part] = pd.read_parquet(io.BytesIO(archive.read(path)))
    return starts
