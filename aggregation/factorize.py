"""A column as codes into its sorted values, so that the codes do not depend on row order."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation.errors import InputError


def factorize(column: pd.Series) -> tuple[NDArray[np.int32], pd.Index]:
    """Return codes (-1 where missing) and the sorted values that they stand for."""
    is_text = isinstance(column.dtype, pd.StringDtype)
    try:
        codes, found = pd.factorize(column, sort=not is_text)
    except TypeError as error:
        raise InputError(f"Each {column.name} must be text, a number or a boolean.") from error
    if isinstance(found, pd.CategoricalIndex):
        found = found.astype(found.categories.dtype)
    values = pd.Index(found, name=column.name)
    if not is_text or values.empty:
        return codes.astype(np.int32), values
    order = values.argsort()
    ranks = np.full(len(values) + 1, -1, dtype=np.int32)
    ranks[order] = np.arange(len(values))
    return ranks[codes], values.take(order)
