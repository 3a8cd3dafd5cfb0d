"""A vote budget beside quotas. It buys whole rounds, each with votes from every group."""

import math

import numpy as np
import pandas as pd

from annotation.models import Campaign, Worker
from annotation.queries import scans
from annotation.queries.background import health
from annotation.queries.collecting import balance, budget, quotas
from annotation.queries.collecting.budget import UNRECORDED, Terms
from annotation.queries.collecting.spending import Spending


class Rounds(Spending):
    """A `Spending` that counts in rounds. The quotas, and a round that has begun, are held."""

    def __init__(self, campaign: Campaign) -> None:
        self.step = np.array(quotas.one_round(campaign))
        self.size = size = int(self.step.sum())
        items, shares = _with_shares(campaign, len(self.step))
        self.claimed, self.stored = shares["claimed"], shares["target"]
        self.unclaimed = budget.unclaimed(campaign)

        terms, least = Terms.of(campaign, len(items)), sum(quotas.least(campaign)) // size
        begun = self._rounds_for(np.minimum(self.claimed, self.stored))
        held = np.maximum(np.maximum(begun, least), (self.claimed // self.step).min(axis=1))
        owed = int(self._short_of(held).sum())
        left = max(self.unclaimed - owed, 0) // size
        # Where one group cannot answer an item, more rounds would have the others' votes alone.
        self.is_stuck = (shares["passes_left"] < 0).any(axis=1)
        rounds = items.assign(
            target=self._rounds_for(self.stored),
            even=items["even"].where(items["even"] == UNRECORDED, items["even"] // size),
            held=held,
            counted=held,
            passes=0,
        )
        if (found := budget.guidance(campaign)) is not None:
            found = found.reindex(items.index)
            since = (items["counted"] - found["votes"].fillna(0)) / size
            found["votes"] = held - np.sign(since) * np.ceil(since.abs())
        super().__init__(
            rounds,
            Terms(
                terms.total // size,
                least,
                max(terms.most // size, least),
                terms.confidence,
                math.ceil(terms.average / size),
            ),
            left,
            found,
            expects_refit=bool(health.live_workers()),
            pace=budget.votes_between_refits(campaign) // size,
        )
        self.room[self.is_stuck] = self.free[self.is_stuck] = 0

    def suits(self, worker: Worker) -> np.ndarray:
        group = worker.quota_group
        return self.claimed[:, group] < (self.held + 1) * self.step[group]

    def is_open_to(self, worker: Worker | None) -> np.ndarray:
        slots = self._slots()
        return (slots[:, worker.quota_group] if worker else slots.sum(axis=1)) > 0

    def share_targets(self) -> np.ndarray:
        """Return each share's new target, by item and group."""
        return np.minimum(np.outer(self.held + self.free, self.step), self.claimed + self._slots())

    def _slots(self) -> np.ndarray:
        """New items or exclusions can leave a budget too small even for what is held."""
        short = self._short_of(self.held + self.free)
        before = short.cumsum().reshape(short.shape) - short
        return np.clip(self.unclaimed - before, 0, short)

    def _short_of(self, rounds: np.ndarray) -> np.ndarray:
        return np.maximum(np.outer(rounds, self.step) - self.claimed, 0)

    def _rounds_for(self, votes: np.ndarray) -> np.ndarray:
        return (-(-votes // self.step)).max(axis=1)


def _with_shares(campaign: Campaign, groups: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Return the items that have shares, and columns of those by item and group."""
    names = ["target", "claimed", "passes_left"]
    rows = scans.table(balance.shares(campaign), ["item_id", "quota_group", *names])
    rows = rows.astype(np.int64).sort_values(["item_id", "quota_group"])
    items = budget.standing(campaign)
    places = pd.Index(rows["item_id"].to_numpy()[::groups]).get_indexer(items.index)
    shares = {name: rows[name].to_numpy().reshape(-1, groups) for name in names}
    return items[places >= 0], {name: table[places[places >= 0]] for name, table in shares.items()}
