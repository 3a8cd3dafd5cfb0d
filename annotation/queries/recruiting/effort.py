"""The rows of the Pay page, summed up: time, hourly pay and attention checks."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from annotation.models import Campaign
from annotation.models.outcomes import OUTCOMES, Pay, paid_in_full
from annotation.platforms import PLATFORMS
from annotation.queries.recruiting import pay


class Quartiles(NamedTuple):
    low: float
    median: float
    high: float

    @classmethod
    def of(cls, values: pd.Series) -> "Quartiles | None":
        return cls(*values.astype(float).quantile([0.25, 0.5, 0.75])) if len(values) else None


@dataclass(frozen=True)
class Effort:
    """It counts submissions, so someone who came through two studies counts twice."""

    # By the platform's title.
    platforms: dict[str, int]
    finished: int
    # Those who are owed something for their time. What they got is not recorded.
    partly_paid: int
    # Of those who finished.
    minutes: Quartiles | None
    answers: Quartiles | None
    hourly_pay: Quartiles | None
    checks_answered: int
    checks_passed: int
    with_failed_check: int


def effort(campaign: Campaign) -> Effort:
    table = pay.table(campaign)
    done = table[table["outcome"].isin(paid_in_full())]
    timed = done[done["minutes"] > 0]
    earned = float(campaign.reward or 0) + float(campaign.reward_per_answer or 0) * timed["answers"]
    is_paid = campaign.reward or campaign.reward_per_answer
    partial = [name for name, outcome in OUTCOMES.items() if outcome.pay is Pay.PARTIAL]
    return Effort(
        platforms={
            PLATFORMS[str(name)].title: int(count)
            for name, count in table["platform"].value_counts().items()
        },
        finished=len(done),
        partly_paid=int(table["outcome"].isin(partial).sum()),
        minutes=Quartiles.of(done["minutes"].dropna()),
        answers=Quartiles.of(done["answers"]),
        hourly_pay=Quartiles.of(60 * earned / timed["minutes"]) if is_paid else None,
        checks_answered=int(table["checks_answered"].sum()),
        checks_passed=int(table["checks_passed"].sum()),
        with_failed_check=int((table["checks_passed"] < table["checks_answered"]).sum()),
    )
