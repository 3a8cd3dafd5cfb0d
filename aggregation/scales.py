"""Ordered labels: which order they have, and what each is worth in a mean rating."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.votes import Floats


def order_of(votes: pd.DataFrame, labels: Sequence[Any] | None) -> Sequence[Any] | None:
    """Return the labels from lowest to highest. Numbers need no telling, and nor do two labels."""
    if labels is not None or not isinstance(votes, pd.DataFrame) or "label" not in votes:
        return labels
    column = votes["label"]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return column.cat.categories.tolist()
    seen = pd.Index(column.dropna().unique().tolist()).drop("", errors="ignore")
    if len(seen) and (numbers := _numbers(seen)) is not None:
        return seen[numbers.argsort()].tolist()
    if len(seen) > 2:
        listed = ", ".join(map(str, seen[:10]))
        raise InputError(
            f"The order of {listed} is unknown. List the labels from lowest to highest."
        )
    return None


def values_of(labels: Sequence[Any] | pd.Index) -> Floats:
    """Return the labels' own numbers if they rise, and otherwise 1, 2, 3 and so on."""
    numbers = _numbers(pd.Index(labels))
    if numbers is not None and (np.diff(numbers) > 0).all():
        return numbers
    return np.arange(1.0, len(labels) + 1)


def _numbers(labels: pd.Index) -> Floats | None:
    numbers = pd.to_numeric(labels.to_series(), errors="coerce").to_numpy(float, na_value=np.nan)
    return numbers if np.isfinite(numbers).all() else None
