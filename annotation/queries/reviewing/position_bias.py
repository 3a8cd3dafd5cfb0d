"""Whether workers prefer the side of a pair that they were shown first."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Q, QuerySet

from aggregation.inference.shares import share_among_workers
from annotation.models import Question, Vote
from annotation.queries.reviewing import votes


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
    share = share_among_workers(first, cast)
    return PositionBias(share.value, share.low, share.high, int(cast.sum()), len(cast))
