"""Use what workers said about their leanings, and what is known of the items' slants."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.intervals import wilson
from aggregation.votes import Floats, Ints, Votes

Z_NEEDED = 2.58


def align(stated: pd.Series | None, ids: pd.Index, name: str) -> Floats:
    """Return a value from 0 to 1 for each of `ids`, NaN where none was stated."""
    given = pd.Series(stated, dtype=object).dropna()
    given = given[given != ""]
    values = pd.to_numeric(given, errors="coerce").astype(float)
    if len(bad := given[~values.between(0, 1)]):
        raise InputError(
            f"The {name} of '{bad.index[0]}' must be a number from 0 to 1, not '{bad.iloc[0]}'."
        )
    by_id = values.groupby(values.index.astype(str))
    if (clashes := by_id.nunique() > 1).any():
        raise InputError(f"'{clashes.idxmax()}' has two different values for its {name}.")
    return by_id.first().reindex(ids.astype(str)).to_numpy()


def for_speakers(leanings: Floats, speaker: Ints) -> Floats:
    """Give the speaker of each group of copies its members' mean leaning, and the others none."""
    return pd.Series(leanings).groupby(speaker).mean().reindex(range(len(speaker))).to_numpy()


def groups_disagree(votes: Votes, leanings: Floats, slants: Floats) -> bool:
    """Test whether a worker's leaning predicts how their votes change with an item's slant."""
    known = ~np.isnan(leanings[votes.worker] + slants[votes.task])
    if not known.any():
        return False
    task, worker, label = votes.task[known], votes.worker[known], votes.label[known]
    cast = np.bincount(worker)
    residual = label - (np.bincount(task, label) / np.bincount(task).clip(1))[task]
    slant = slants[task] - (np.bincount(worker, slants[task]) / cast.clip(1))[worker]
    leaning = leanings[: len(cast)][cast > 0]
    terms = np.bincount(worker, residual * slant)[cast > 0] * (leaning - leaning.mean())
    return bool(abs(terms.sum()) > Z_NEEDED * np.sqrt(terms @ terms) + 1e-9)


def name_sides(values: Floats, ends: Sequence[str], who: str, source: str) -> "pd.Categorical[str]":
    """Name each value's half of the axis; NaN belongs to neither."""
    names = [f"{side} {who} ({source})" for side in (ends[0], "Middle", ends[1])]
    codes = np.nan_to_num(np.sign(values - 0.5) + 1, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(names))


def group_votes(
    votes: Votes, groups: "pd.Categorical[str]", sides: "pd.Categorical[str]", label: int
) -> list[dict[str, Any]]:
    """Return the share of votes for `label` by each group of workers on each side's items."""
    rows = []
    group_of, side_of = groups.codes[votes.worker], sides.codes[votes.task]
    for g, group in enumerate(groups.categories):
        for s, side in enumerate(sides.categories):
            chosen = np.flatnonzero((group_of == g) & (side_of == s))
            if not len(chosen):
                continue
            given = votes.label[chosen] == label
            share = given.mean()
            # One worker's votes are alike, so they count for less than so many separate votes.
            spread = (np.bincount(votes.worker[chosen], given - share) ** 2).sum()
            effective = len(chosen) / max(1, spread / (len(chosen) * given.var() + 1e-12))
            low, high = wilson(share, np.asarray(effective))
            numbers = {"share": float(share), "low": float(low), "high": float(high)}
            rows.append({"group": group, "side": side, "votes": len(chosen), **numbers})
    return rows
