"""Each label's share of the votes."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.inference.units import Spread
from aggregation.intervals import Interval
from aggregation.votes import Ints, Votes, encode


def label_shares(votes: pd.DataFrame, labels: Sequence[Any] | None = None) -> pd.DataFrame:
    """Return each label's share of the votes, as `value`, and its 95% interval, `low` to `high`.

    The interval allows for other items and another crowd. Abstentions are left out, and so are
    votes marked `adaptive`.
    """
    encoded = encode(votes, labels=labels)
    if not len(encoded.even):
        raise InputError("There are no votes to count.")
    return pd.DataFrame(map(asdict, shares_of(encoded)), encoded.labels)


def shares_of(votes: Votes) -> list[Interval]:
    votes = votes.even
    if not len(votes):
        return []
    received = votes.task_counts.sum(axis=1)
    leverage = np.full(len(votes), 1 / len(votes))
    units = [np.count_nonzero(received), votes.has_voted.sum()]
    fewest = min((int(count) for count in units if count > 1), default=1)
    shares = []
    for label, counts in enumerate(votes.task_counts.T):
        share = counts.sum() / len(votes)
        spread = Spread.between((counts - share * received) / len(votes), received / len(votes))
        effects = ((votes.label == label) - share) * leverage
        spread = spread.with_workers(votes.worker, effects, leverage)
        shares.append(spread.around(share, fewest=fewest, most=len(votes)))
    return shares


def share_among_workers(hits: Ints, cast: Ints) -> Interval:
    """Return a share of the votes that no item can sway, from each worker's counts."""
    total = cast.sum()
    share = float(hits.sum() / total)
    if len(cast) < 2:
        return Interval(share, 0.0, 1.0)
    spread = Spread.between((hits - share * cast) / total, cast / total)
    return spread.around(share, fewest=len(cast), most=total)
