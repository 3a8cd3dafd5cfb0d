"""Who took part, for paying them. Nothing here looks at exclusions or at how anyone voted."""

from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

import pandas as pd
from django.db.models import QuerySet

from annotation.models import Campaign, Submission, outcomes
from annotation.platforms.prolific import Prolific

# The most that Prolific advises for one request.
APPROVALS_AT_ONCE = 1000
BONUSES_AT_ONCE = 200


@dataclass(frozen=True)
class Participant:
    """One submission. Someone who came through two studies is listed twice."""

    # The outside id, or the pseudonym of someone anonymous.
    worker: str
    platform: str
    # The name of an outcome, or empty until they finish.
    outcome: str
    answers: int
    checks_passed: int
    checks_answered: int
    # From arriving to finishing.
    minutes: float | None
    joined_at: datetime | None
    finished_at: datetime | None
    study: str
    submission: str

    @classmethod
    def of(cls, submission: Submission) -> "Participant":
        start, end = submission.started_at, submission.finished_at
        return cls(
            worker=str(submission.worker),
            platform=submission.platform,
            outcome=submission.outcome,
            answers=submission.answers,
            checks_passed=sum(submission.attention_results),
            checks_answered=len(submission.attention_results),
            minutes=round((end - start).total_seconds() / 60, 2) if end else None,
            joined_at=start,
            finished_at=end,
            study=submission.study,
            submission=submission.outside_id,
        )


@dataclass(frozen=True)
class ProlificLists:
    """One Prolific study's lists, each in as many parts as Prolific needs."""

    study: str
    # Lines of a participant id.
    approvals: list[str]
    # Lines of a participant id, a comma, and an amount in pounds or dollars.
    bonuses: list[str]


def submissions(campaign: Campaign) -> QuerySet[Submission]:
    """Every visit through a link, in order of arrival."""
    return Submission.objects.filter(worker__campaign=campaign).select_related("worker")


def table(campaign: Campaign) -> pd.DataFrame:
    rows = [vars(Participant.of(submission)) for submission in submissions(campaign).iterator()]
    return pd.DataFrame(rows, columns=[field.name for field in fields(Participant)])


def prolific_lists(
    campaign: Campaign,
    *,
    bonus: Decimal = Decimal(0),
    bonus_per_answer: Decimal = Decimal(0),
    finished_after: datetime | None = None,
) -> list[ProlificLists]:
    """List those who came from Prolific and finished, by study."""
    paid = submissions(campaign).filter(platform=Prolific.name, outcome__in=outcomes.paid_in_full())
    if finished_after:
        paid = paid.filter(finished_at__gt=finished_after)
    # A study may allow one person several submissions. They have one line for all of them.
    owed: dict[str, dict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    for person in map(Participant.of, paid.iterator()):
        amount = bonus + bonus_per_answer * person.answers
        owed[person.study][person.worker] += amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
    return [
        ProlificLists(
            study,
            _parts(list(amounts), APPROVALS_AT_ONCE),
            _parts([f"{who},{total}" for who, total in amounts.items() if total], BONUSES_AT_ONCE),
        )
        for study, amounts in owed.items()
    ]


def _parts(lines: list[str], size: int) -> list[str]:
    return ["\n".join(lines[start : start + size]) for start in range(0, len(lines), size)]
