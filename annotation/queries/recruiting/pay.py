"""Who took part, for paying them. Nothing here looks at exclusions or at how anyone voted."""

from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

import pandas as pd
from django.db.models import QuerySet

from annotation.models import Campaign, Worker
from annotation.platforms.prolific import Prolific

# The most that Prolific advises for one request.
APPROVALS_AT_ONCE = 1000
BONUSES_AT_ONCE = 200


@dataclass(frozen=True)
class Participant:
    # The outside id, or the pseudonym of someone anonymous.
    worker: str
    platform: str
    # A Worker.Outcome, or empty until they finish.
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
    def of(cls, worker: Worker) -> "Participant":
        start, end = worker.joined_at, worker.finished_at
        return cls(
            worker=str(worker),
            platform=worker.source,
            outcome=worker.outcome,
            answers=worker.answered,
            checks_passed=sum(worker.attention_results),
            checks_answered=len(worker.attention_results),
            minutes=round((end - start).total_seconds() / 60, 2) if start and end else None,
            joined_at=start,
            finished_at=end,
            study=worker.platform_data.get("study", ""),
            submission=worker.platform_data.get("submission", ""),
        )


@dataclass(frozen=True)
class ProlificLists:
    """One Prolific study's lists, each in as many parts as Prolific needs."""

    study: str
    # Lines of a participant id.
    approvals: list[str]
    # Lines of a participant id, a comma, and an amount in pounds or dollars.
    bonuses: list[str]


def joined_workers(campaign: Campaign) -> QuerySet[Worker]:
    """Everyone who came through a link, in order of arrival."""
    return campaign.workers.filter(joined_at__isnull=False).order_by("joined_at", "pk")


def table(campaign: Campaign) -> pd.DataFrame:
    rows = [vars(Participant.of(worker)) for worker in joined_workers(campaign).iterator()]
    return pd.DataFrame(rows, columns=[field.name for field in fields(Participant)])


def prolific_lists(
    campaign: Campaign,
    *,
    bonus: Decimal = Decimal(0),
    bonus_per_answer: Decimal = Decimal(0),
    finished_after: datetime | None = None,
) -> list[ProlificLists]:
    """List those who came from Prolific and finished, by study."""
    finished = joined_workers(campaign).filter(source=Prolific.name, outcome=Worker.Outcome.DONE)
    if finished_after:
        finished = finished.filter(finished_at__gt=finished_after)
    approvals, bonuses = defaultdict(list), defaultdict(list)
    for person in map(Participant.of, finished.iterator()):
        approvals[person.study].append(person.worker)
        amount = bonus + bonus_per_answer * person.answers
        if (amount := amount.quantize(Decimal("0.01"), ROUND_HALF_UP)) > 0:
            bonuses[person.study].append(f"{person.worker},{amount}")
    return [
        ProlificLists(
            study, _parts(ids, APPROVALS_AT_ONCE), _parts(bonuses[study], BONUSES_AT_ONCE)
        )
        for study, ids in approvals.items()
    ]


def _parts(lines: list[str], size: int) -> list[str]:
    return ["\n".join(lines[start : start + size]) for start in range(0, len(lines), size)]
