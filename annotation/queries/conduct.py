"""How one worker went about the task: pace, long runs of one answer, buttons and drift."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.db.models import F, Q, Sum

from annotation.models import Question, Worker
from annotation.queries import sql, votes

MOST_ANSWERS = 20_000
MOST_STRETCHES = 10
SHORTEST_STRETCH = 10
QUICK_SECONDS = 1
# A run of one answer is called unusual if their own rates make it rarer than this.
UNUSUAL_CHANCE = 0.01


@dataclass(frozen=True)
class Streak:
    length: int
    label: int
    is_unusual: bool


@dataclass(frozen=True)
class Stretch:
    """Some consecutive votes. Shares are of votes for the second label."""

    start: int
    end: int
    own_share: float
    others_share: float
    median_seconds: float


@dataclass(frozen=True)
class Conduct:
    votes: int
    median_seconds: float
    quick_share: float
    streak: Streak
    # The share of votes that went to the label on their first button.
    first_button_share: float
    # Empty if there are too few votes to split.
    stretches: list[Stretch]


def conduct_of(question: Question, worker: Worker) -> Conduct | None:
    """Describe a worker's latest votes. Imported votes have no time or order, and play no part."""
    timed = worker.votes.filter(
        question=question, seconds__isnull=False, label__isnull=False
    ).order_by("-pk")
    columns = ["label", "seconds", "shown_order", "item_id"]
    table = sql.frame(timed[:MOST_ANSWERS], columns)[::-1].reset_index(drop=True).astype(float)
    if table.empty:
        return None
    tallies = votes.tallies(question, timed.values("item")[:MOST_ANSWERS]).reindex(table["item_id"])
    tallies = tallies.reset_index(drop=True)
    others = tallies[0] + tallies[1] - 1
    table["others"] = (tallies[1] - table["label"]) / others.where(others > 0)
    return Conduct(
        votes=len(table),
        median_seconds=table["seconds"].median(),
        quick_share=(table["seconds"] < QUICK_SECONDS).mean(),
        streak=_longest_streak(table["label"].to_numpy(dtype=int)),
        first_button_share=(table["label"] == table["shown_order"]).mean(),
        stretches=_stretches(table),
    )


def share_by_button_order(question: Question) -> tuple[float, float] | None:
    """Return the first label's share of votes among those who saw it first, and second."""
    if not question.campaign.join_count:
        return None
    sums = {
        f"{name}_{swapped}": Sum("count", filter=Q(label=code, order=int(swapped)), default=0)
        for code, name in enumerate(("first", "second"))
        for swapped in (False, True)
    }
    joined = question.answer_counts.filter(worker__joined_at__isnull=False)
    crowd = joined.annotate(order=F("worker__turn") % 2).aggregate(**sums)
    first, second = np.reshape(list(crowd.values()), (2, 2))
    return tuple(first / (first + second)) if (first + second).all() else None


def _longest_streak(labels: np.ndarray) -> Streak:
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    lengths = np.diff(starts, append=len(labels))
    length, label = int(lengths.max()), int(labels[starts[lengths.argmax()]])
    # Such runs are rare events, so their number is close to Poisson.
    rates = (labels.mean(), 1 - labels.mean())
    expected = sum(rate**length * (1 + (len(labels) - length) * (1 - rate)) for rate in rates)
    return Streak(length, label, is_unusual=1 - math.exp(-expected) < UNUSUAL_CHANCE)


def _stretches(table: pd.DataFrame) -> list[Stretch]:
    count = min(len(table) // SHORTEST_STRETCH, MOST_STRETCHES)
    if count < 2:
        return []
    return [
        Stretch(
            start=part.index[0] + 1,
            end=part.index[-1] + 1,
            own_share=part["label"].mean(),
            others_share=part["others"].mean(),
            median_seconds=part["seconds"].median(),
        )
        for _, part in table.groupby(np.arange(len(table)) * count // len(table))
    ]
