"""Whether workers prefer the side of a pair that they were shown first."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Q, QuerySet
from scipy import special

from aggregation.intervals import wilson
from annotation.models import Question, Vote
from annotation.queries.reviewing import votes

COVERAGE = 0.95


@dataclass(frozen=True)
class PositionBias:
    """Sides are drawn at random, so without a bias the side shown first wins half the votes."""

    share: float
    # A 95% interval. With one worker it runs from 0 to 1.
    low: float
    high: float
    # The votes that preferred a side, and those who cast them.
    votes: int
    workers: int

    @property
    def is_evident(self) -> bool:
        return not self.low <= 0.5 <= self.high


def position_bias(question: Question, among: QuerySet[Vote] | None = None) -> PositionBias | None:
    """Measure how often the side shown first was preferred, by all votes or those `among` some.

    Excluded workers count. Imported votes, whose sides are unknown, and votes for a middle label
    do not. Without any other vote there is nothing to return.
    """
    if not question.compares_pair:
        return None
    half = len(question.labels) // 2
    for_a, for_b = Q(label__lt=half), Q(label__gte=len(question.labels) - half)
    for_first = (for_a & Q(sides_were_swapped=False)) | (for_b & Q(sides_were_swapped=True))
    counted = votes.answers(question) if among is None else among
    by_worker = (
        counted.filter(for_a | for_b, sides_were_swapped__isnull=False)
        .values("worker")
        .annotate(first=Count("pk", filter=for_first), cast=Count("pk"))
    )
    if not (rows := list(by_worker.values_list("first", "cast"))):
        return None
    first, cast = np.array(rows).T
    share = float(first.sum() / cast.sum())
    return PositionBias(share, *_interval(share, first, cast), int(cast.sum()), len(cast))


def _interval(share: float, first: np.ndarray, cast: np.ndarray) -> tuple[float, float]:
    """Wilson's interval for as many independent votes as the workers' votes are worth.

    One worker's votes share their habit, so the variance is that between workers. It is the
    jackknife's, which does not shrink when a few workers cast most of the votes.
    """
    workers, total = len(cast), cast.sum()
    if workers < 2:
        return 0.0, 1.0
    without_each = (first.sum() - first) / (total - cast)
    variance = (workers - 1) * without_each.var()
    # If every vote went the same way, all that is known is that this many workers are alike.
    worth = workers if share in (0, 1) else 1 / max(variance / (share * (1 - share)), 1 / total)
    quantile = special.stdtrit(workers - 1, (1 + COVERAGE) / 2)
    low, high = wilson(np.array(share), np.array(worth), quantile)
    return float(low), float(high)
