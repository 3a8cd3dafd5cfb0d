"""Finding the stored rows that a file names."""

from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from annotation.queries import sql

# Past this many ids it is quicker to read all of a campaign's rows than to look each one up.
_MOST_LOOKED_UP = 900


def look_up(rows: QuerySet[Any], key: str, values: pd.Series, *columns: str) -> pd.DataFrame:
    """Return the `id` and `columns` of the rows whose `key` is among the values, indexed by it."""
    wanted = values.unique()
    if len(wanted) <= _MOST_LOOKED_UP:
        rows = rows.filter(**{f"{key}__in": wanted.tolist()}) if len(wanted) else rows.filter(pk=0)
    found = sql.frame(rows, [key, "id", *columns])
    return found[places(pd.Index(wanted), found[key]) >= 0].set_index(key)


def places(index: pd.Index, values: pd.Series) -> np.ndarray:
    """Return each value's position in the index, or -1."""
    return index.get_indexer(pd.Index(values))


def ids_of(names: pd.Series, ids: pd.Series) -> np.ndarray:
    """Return the id of each name. `ids` must have them all."""
    return ids.to_numpy()[places(ids.index, names)]


def worker_ids(workers: QuerySet[Any], names: pd.Series) -> pd.Series:
    """Return ids by name. A file that LabelHub exported names workers by their pseudonyms."""
    named = look_up(workers.exclude(outside_id=""), "outside_id", names)["id"]
    pseudonymous = look_up(workers, "pseudonym", names)["id"]
    return pd.concat([named, pseudonymous.drop(named.index, errors="ignore")]).astype("int64")
