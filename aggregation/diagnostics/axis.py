"""Turn the inferred axis of sides toward what was stated, and name its ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aggregation.diagnostics.stated import align
from aggregation.intervals import Z
from aggregation.votes import Floats

UNNAMED_SIDES = ("Side A", "Side B")
STATED_ENDS = ("Left", "Right")
# The axis stands for the stated scale only if their correlation is surely above this.
WEAK_MATCH = 0.3


@dataclass(frozen=True)
class Axis:
    workers: pd.DataFrame
    items: pd.DataFrame
    oriented_by: str | None  # "leanings" or "slants"
    correlation: float | None  # with those stated values, never negative
    matches: bool


def orient_sides(
    workers: pd.DataFrame,
    items: pd.DataFrame,
    *,
    leanings: pd.Series | None = None,
    slants: pd.Series | None = None,
) -> Axis:
    """Mirror a fit's sides and slants, if need be, so that they rise with the stated values.

    `workers` has `side`, `side_low` and `side_high`, and `items` has `slant`, as `ConfirmationBias`
    gives them. Of `leanings` (by worker) and `slants` (by task), the surer match decides.
    """
    compared = {
        "leanings": _match(align(leanings, workers.index, "leaning"), workers["side"].to_numpy()),
        "slants": _match(align(slants, items.index, "slant"), items["slant"].to_numpy()),
    }
    found = {name: match for name, match in compared.items() if match}
    if not found:
        return Axis(workers, items, oriented_by=None, correlation=None, matches=False)
    oriented_by = max(found, key=lambda name: found[name][1])
    correlation, at_least = found[oriented_by]
    if correlation < 0:
        items = items.assign(slant=1 - items["slant"])
        workers = workers.assign(
            side=1 - workers["side"],
            side_low=1 - workers["side_high"],
            side_high=1 - workers["side_low"],
        )
    return Axis(workers, items, oriented_by, abs(correlation), matches=at_least > WEAK_MATCH)


def _match(stated: Floats, inferred: Floats) -> tuple[float, float] | None:
    """Return the correlation, and the lower end of Fisher's interval for its size."""
    known = ~np.isnan(stated + inferred)
    if known.sum() < 2 or np.ptp(stated[known]) == 0 or np.ptp(inferred[known]) < 1e-9:
        return None
    correlation = float(np.corrcoef(stated[known], inferred[known])[0, 1])
    error = 1 / np.sqrt(max(known.sum() - 3, 1e-9))
    return correlation, float(np.tanh(np.arctanh(min(abs(correlation), 0.999)) - Z * error))
