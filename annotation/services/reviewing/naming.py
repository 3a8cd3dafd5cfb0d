"""Fitting with the items in the order of their names, as a bundle's command has them.

`auto` deals items into folds by their order when it learns from texts or models. In the order of
the row ids, a few labels would differ from those that the bundle reproduces.
"""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from aggregation.methods.explanation import Explanation
from annotation.models import Campaign
from annotation.queries import sql

Table = TypeVar("Table", pd.DataFrame, pd.Series)


class FitInOrderOfNames:
    """Fits `model` on the items' ranks by name, and gives its results by row id."""

    def __init__(self, campaign: Campaign, model: Any, **arguments: Any) -> None:
        given = {name: table for name, table in arguments.items() if table is not None}
        tasks = [one["task"] if one.ndim == 2 else one.index for one in given.values()]
        ids = np.unique(np.concatenate([each.unique() for each in tasks]))
        names = sql.frame(campaign.items.all(), ["id", "task"]).set_index("id")["task"]
        # An item that has just been deleted has no name, and comes last.
        self._ids = names.astype("str").reindex(ids).sort_values().index.rename("task")
        self._model = model.fit(**{name: self._by_rank(table) for name, table in given.items()})
        self.labels_, self.probas_, self.items_ = map(
            self._by_id, (model.labels_, model.probas_, model.items_)
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def suggest_gold(self, n: int, among: pd.Index) -> list[int]:
        return self._ids[self._model.suggest_gold(n, self._ids.get_indexer(among))].tolist()

    def explain(self) -> Explanation:
        found = self._model.explain()
        index = found.votes.index
        index = index.set_levels(self._ids[index.levels[0]], level=0, verify_integrity=False)
        return replace(
            found,
            votes=found.votes.set_axis(index),
            weights=found.weights.set_axis(index),
            others={name: self._by_id(part) for name, part in found.others.items()},
        )

    def _by_rank(self, table: Table) -> Table:
        if isinstance(table, pd.Series):
            return table.set_axis(self._ids.get_indexer(table.index))
        return table.assign(task=self._ids.get_indexer(pd.Index(table["task"])))

    def _by_id(self, table: Table) -> Table:
        return table.set_axis(self._ids[table.index]).sort_index()
