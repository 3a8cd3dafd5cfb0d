"""Which of a campaign's votes its budget asked for because of earlier answers."""

from typing import Any

import numpy as np
import pandas as pd
from django.db.models import F, QuerySet

import aggregation
from aggregation.votes import ADAPTIVE
from annotation.models import Campaign, Guidance, Item, Vote
from annotation.queries import scans


def applies(campaign: Campaign) -> bool:
    """Whether a budget chooses the campaign's votes, or once did."""
    return bool(campaign.vote_budget) or Guidance.objects.filter(campaign=campaign).exists()


class Marks:
    """The adaptive votes on a campaign's items, or on some of them."""

    def __init__(self, campaign: Campaign, items: QuerySet[Any] | None = None) -> None:
        self.applies = applies(campaign)
        self._keys = _adaptive(campaign, items) if self.applies else pd.Index([])

    def of(self, items: pd.Series, workers: pd.Series) -> np.ndarray:
        return _keys(items, workers).isin(self._keys)

    def added_to(self, votes: pd.DataFrame) -> pd.DataFrame:
        """Mark a `vote_table`, and put its adaptive votes in order, if a budget `applies`."""
        if not self.applies:
            return votes
        place = self._keys.get_indexer(_keys(votes["task"], votes["worker"]))
        return votes.assign(**{ADAPTIVE: place >= 0}).iloc[place.argsort(kind="stable")]


def _adaptive(campaign: Campaign, items: QuerySet[Any] | None) -> pd.Index:
    """Oldest first. Excluded workers' votes hold their places, as does any question's label."""
    chosen = Item.objects.filter(campaign=campaign, vote_count__gt=F("even_votes"))
    if items is not None:
        chosen = chosen.filter(scans.AmongFew(F("pk"), items))
    cast = Vote.objects.filter(scans.AmongFew(F("item"), chosen.values("pk")), label__isnull=False)
    named = cast.annotate(task=F("item"), even=F("item__even_votes"))
    table = scans.table(named, ["id", "task", "worker_id", "label", "assignment", "even"])
    table = table.rename(columns={"worker_id": "worker"})
    table = table.sort_values("id").drop_duplicates(["task", "worker"])
    marked = aggregation.mark_adaptive(table, table.groupby("task")["even"].first())
    # No budget chose an imported vote.
    table = table[marked[ADAPTIVE] & table["assignment"].notna()]
    return _keys(table["task"], table["worker"])


def _keys(items: pd.Series, workers: pd.Series) -> pd.Index:
    return pd.Index(items.to_numpy(np.int64) << 32 | workers.to_numpy(np.int64))
