"""Whether a model departs from the people more on the items of one side than of the other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aggregation.auditing import figures
from aggregation.auditing.alternative import FEWEST_ITEMS
from aggregation.auditing.panel import Panel
from aggregation.errors import InputError
from aggregation.groups.grouping import STANCES
from aggregation.votes import Floats, Ints, positions

Slants = pd.Series | Mapping[Any, Any]


def sides_of(slants: Slants, tasks: pd.Index) -> Floats:
    """(tasks,) each item's position in STANCES, or NaN."""
    if not isinstance(slants, pd.Series | Mapping):
        raise InputError(f"Slants must be a Series by task, not a {type(slants).__name__}.")
    given = pd.Series(slants).dropna()
    numbers = pd.to_numeric(given, errors="coerce").astype(float)
    if len(wrong := given[~numbers.between(0, 1)]):
        raise InputError(f"A slant is a number from 0 to 1, not '{wrong.iloc[0]}'.")
    sides, rows = np.full(len(tasks), np.nan), positions(tasks, given.index)
    sides[rows[rows >= 0]] = np.sign(numbers.to_numpy()[rows >= 0] - 0.5) + 1
    return sides


def by_slant(
    panel: Panel, said: Ints, rows: Ints, sides: Floats
) -> tuple[list[dict[str, Any]], float]:
    """Return the figures for each side, and the p-value of a difference between the two ends.

    It is the gaps to the people that are compared, since one side's items may simply be harder.
    """
    parts = [rows[sides[rows] == side] for side in range(len(STANCES))]
    leans = [figures.leans(panel, said, part) for part in parts]
    contrasts = [right - left for left, right in zip(leans[0], leans[-1], strict=True)]
    chosen = figures.largest(contrasts)
    table = [
        {"slant": name}
        | figures.agreement(panel, said, part)
        | figures.lean(panel, leans[side], part, chosen)
        | figures.accuracy(panel, said, np.flatnonzero((said >= 0) & (sides == side)))
        for side, (name, part) in enumerate(zip(STANCES, parts, strict=True))
        if len(part)
    ]
    left, right = (figures.advantage(panel, said, part) for part in (parts[0], parts[-1]))
    tested = [each.p_value for each in [*contrasts, right - left] if each.items >= FEWEST_ITEMS]
    return table, min(min(tested) * len(tested), 1) if tested else np.nan
