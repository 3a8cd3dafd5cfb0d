"""Let a method's estimates of side and bias say no more than the diagnostics found."""

import pandas as pd

from aggregation.diagnostics.axis import orient_sides
from aggregation.diagnostics.diagnosis import BIAS_COLUMNS


def grounded(learned: pd.DataFrame, diagnosed: pd.DataFrame) -> pd.DataFrame:
    """Return a table of workers whose sides run the same way as those of `Diagnosis.workers`.

    It starts with `sides_inferred`. Where that is false, no bias was found: it is 0, with no
    interval or side. A table that has no sides is returned as it is.
    """
    if "side" not in learned:
        return learned
    sides = diagnosed.get("side", pd.Series(dtype=float)).dropna()
    if sides.empty:
        table = learned.assign(**dict.fromkeys(BIAS_COLUMNS, float("nan")))
        table["confirmation_bias"] = 0.0
    else:
        table = orient_sides(learned, pd.DataFrame({"slant": []}), leanings=sides).workers.copy()
    table.insert(0, "sides_inferred", not sides.empty)
    return table
