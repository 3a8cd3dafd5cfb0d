"""Whether workers prefer the side of a pair that they were shown first."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Q, QuerySet

from aggregation.inference.shares import share_among_workers
from annotation.models import Question, Vote
from annotation.queries import sql
from annotation.queries.reviewing import votes
from annotation.queries.reviewing.adaptive import Marks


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


def position_bias(
    question: Question, among: QuerySet[Vote] | None = None, marks: Marks | None = None
) -> PositionBias | None:
    """Measure how often the side shown first was preferred, by all votes or those `among` some.

    Excluded workers count. Imported votes, whose sides are unknown, and votes for a middle label
    do not, and nor do those that a budget sent to hard pairs, where the side sways more. Without
    any other vote there is nothing to return.
    """
    if not question.compares_pair:
        return None
    half = len(question.labels) // 2
    for_a, for_b = Q(label__lt=half), Q(label__gte=len(question.labels) - half)
    for_first = (for_a & Q(sides_were_swapped=False)) | (for_b & Q(sides_were_swapped=True))
    counted = votes.answers(question) if among is None else among
    counted = counted.filter(for_a | for_b, sides_were_swapped__isnull=False)
    if (marks := marks or Marks(question.campaign)).applies:
        each = sql.frame(counted.annotate(first=for_first), ["item_id", "worker_id", "first"])
        even = each[~marks.of(each["item_id"], each["worker_id"])]
        rows = even.groupby("worker_id")["first"].agg(["sum", "size"]).to_numpy(np.int64)
    else:
        counts = {"first": Count("pk", filter=for_first), "cast": Count("pk")}
        rows = np.array(counted.values("worker").annotate(**counts).values_list(*counts))
    if not len(rows):
        return None
    first, cast = rows.T
    share = share_among_workers(first, cast)
    return PositionBias(share.value, share.low, share.high, int(cast.sum()), len(cast))
