"""Allow for votes that were asked for because of earlier answers, as under a vote budget.

Such votes fall on hard items, and follow votes that happened to disagree. Figures about the whole
crowd use the even votes alone. Figures about one worker need all of theirs, so each vote is set
against the others of its stage.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.votes import ADAPTIVE, Floats, Ints, Votes, check_columns

# An even vote beside another, an item's only even vote, and an adaptive vote. Nobody's answer had
# a say in whether a SAMPLED vote has a vote to be compared with.
STAGES = SAMPLED, FIRST, LATER = range(3)
# With fewer sampled votes than this, the other even votes help to set the standard.
FEWEST_SAMPLED = 30
# The least share of a worker's skill that is taken to show on hard items.
LEAST_CLARITY = 0.1


def mark_adaptive(votes: pd.DataFrame, first: int | pd.Series | Mapping[Any, int]) -> pd.DataFrame:
    """Add the column `adaptive` to votes that are in the order of casting.

    Each task's `first` votes, one number or one by task, were asked for whatever the answers.
    """
    check_columns(votes)
    is_by_task = isinstance(first, pd.Series | Mapping)
    given = pd.Series(first).reindex(votes["task"]).to_numpy() if is_by_task else [first]
    even = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(float)
    if not (even >= 0).all():
        raise InputError("first must be a number of votes, or have one for every task.")
    is_vote = (votes["label"].notna() & (votes["label"] != "")).astype(int)
    earlier = is_vote.groupby(votes["task"].to_numpy()).cumsum() - is_vote
    return votes.assign(**{ADAPTIVE: earlier.to_numpy() >= even})


def stages(votes: Votes) -> Ints | None:
    """(votes,) the stage of each, or None if all were collected evenly."""
    if votes.adaptive is None:
        return None
    is_sampled = (votes.even.task_counts.sum(axis=1) > 1)[votes.task] & ~votes.adaptive
    if is_sampled.sum() < FEWEST_SAMPLED:
        is_sampled = ~votes.adaptive
    return np.select([is_sampled, votes.adaptive], [SAMPLED, LATER], FIRST)


def stage_means(stage: Ints, values: Floats) -> Floats:
    """(stages,) the mean of some votes' values, or 0 for a stage with none."""
    counts = np.bincount(stage, minlength=len(STAGES))
    return np.bincount(stage, values, len(STAGES)) / counts.clip(1)


def clarity(skill: Floats, standard: float) -> Floats:
    """(stages,) the share of a worker's skill that shows at each stage.

    `skill` is the crowd's by stage, and `standard` its skill on the SAMPLED votes alone.
    """
    return (skill / standard).clip(LEAST_CLARITY, 1) if standard > 0 else np.ones(len(STAGES))


def even_counts(votes: Votes) -> Floats | Ints:
    """(workers, labels) how each worker's votes would have split over a random set of items.

    This is indirect standardisation: a label counts for less where the whole crowd gave it more.
    """
    if votes.adaptive is None or not len(votes.even):
        return votes.worker_counts
    even = votes.even.worker_counts
    parts = even, votes.worker_counts - even
    # Half a vote keeps a label that one part never got from erasing the other part's.
    usual, hard = ((part.sum(0) + 0.5) / (part.sum() + votes.n_labels / 2) for part in parts)
    expected = np.outer(parts[0].sum(axis=1), usual) + np.outer(parts[1].sum(axis=1), hard)
    rates = usual * votes.worker_counts / expected.clip(1e-12)
    return rates * (votes.worker_counts.sum(axis=1) / rates.sum(axis=1).clip(1e-12))[:, None]
