"""Krippendorff's alpha, and its interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from aggregation.inference.units import Spread
from aggregation.intervals import Interval
from aggregation.scales import order_of
from aggregation.votes import Floats, Votes, encode


def agreement(
    votes: pd.DataFrame, labels: Sequence[Any] | None = None, ordered: bool = False
) -> Interval | None:
    """Return Krippendorff's alpha with its 95% interval, or None where it is undefined.

    The interval allows for other items and another crowd. `ordered` asks for ordinal alpha, and
    `labels` then gives the order. Votes marked `adaptive` are left out.
    """
    labels = order_of(votes, labels) if ordered else labels
    return alpha_of(encode(votes, labels=labels), ordered)


def krippendorff_alpha(
    counts: ArrayLike, items: ArrayLike | None = None, ordered: bool = False
) -> float | None:
    """Return Krippendorff's alpha, nominal or else ordinal, or None where it is undefined.

    `counts` has a row for each item and a column for each label. `items` says how many items
    each row stands for (default: one). Items with fewer than two votes play no part.
    """
    table = np.asarray(counts, dtype=float)
    if table.size == 0:
        return None
    received = table.sum(axis=1)
    weights = (received >= 2) * np.asarray(1 if items is None else items, dtype=float)
    totals = weights @ table
    if np.count_nonzero(totals) < 2:
        return None
    distance = _steps(totals) ** 2 if ordered else 1 - np.eye(len(totals))
    apart = ((table @ distance) * table).sum(axis=1)
    observed = weights @ (apart / np.maximum(received - 1, 1))
    expected = totals @ distance @ totals / (totals.sum() - 1)
    return float(1 - observed / expected)


def alpha_of(votes: Votes, ordered: bool = False) -> Interval | None:
    votes = votes.even
    if (alpha := krippendorff_alpha(votes.task_counts, ordered=ordered)) is None:
        return None
    counts = votes.task_counts * (votes.task_counts.sum(axis=1, keepdims=True) >= 2)
    received, totals = counts.sum(axis=1), counts.sum(axis=0)
    items, total = np.count_nonzero(received), totals.sum()
    # Alpha runs from 1 down to -1 / (votes an item - 1). Rescaled, it is a share.
    scale = 1 - items / total
    spread = _spread(votes, counts.astype(float), ordered, scale)
    # Only votes that could have disagreed are evidence, and with a rare label they are few.
    varied = 1 - (totals / total) @ (totals / total)
    most = 2 * total * varied * max(total / (totals @ totals / total) / 2, 1)
    share = spread.around(min(scale * (1 - alpha), 1), fewest=items * varied, most=most)
    low, high = (float(1 - end / scale) for end in (share.high, share.low))
    return Interval(alpha, min(max(low, -1.0), alpha), max(high, alpha))


def _spread(votes: Votes, counts: Floats, ordered: bool, scale: float) -> Spread:
    received, total = counts.sum(axis=1), counts.sum()
    others = np.maximum(received - 1, 1)[:, None]
    pairs = counts.T @ (counts / others) - np.diag((counts / others).sum(axis=0))
    slopes = scale * _slopes(pairs, ordered)
    # (items, labels) what a vote adds, as the mean over its pairs.
    own = (counts @ slopes - slopes.diagonal()) / others
    by_item = (counts * own).sum(axis=1)

    paired = received[votes.task] > 0
    task, label = votes.task[paired], votes.label[paired]
    size, whole = received[task], by_item[task]
    # Without one of its two votes, an item drops out whole.
    rest = (size > 2) * (whole - 2 * own[task, label]) * (size - 1) / np.maximum(size - 2, 1)
    return Spread.between(by_item, received / total).with_workers(
        votes.worker[paired], whole - rest, np.where(size > 2, 1, 2) / total
    )


def _slopes(pairs: Floats, ordered: bool) -> Floats:
    """(labels, labels) the derivative of 1 - alpha by each cell of the coincidence matrix."""
    totals = pairs.sum(axis=0)
    chance = np.outer(totals, totals) / totals.sum()
    distance = _steps(totals) ** 2 if ordered else 1 - np.eye(len(totals))
    expected = (chance * distance).sum()
    ratio = (pairs * distance).sum() / expected
    by_total = -ratio * (2 * distance @ totals - expected) / totals.sum()
    if ordered:
        # A vote also moves the ranks of its own label and those above.
        by_rank = 4 * ((pairs - ratio * chance) * _steps(totals)).sum(axis=1)
        by_total += by_rank[::-1].cumsum()[::-1] - by_rank / 2
    return (distance + np.add.outer(by_total, by_total) / 2) / expected


def _steps(totals: Floats) -> Floats:
    """On a scale, two labels are as far apart as the mean ranks of their votes."""
    ranks = totals.cumsum() - totals / 2
    return np.subtract.outer(ranks, ranks)
