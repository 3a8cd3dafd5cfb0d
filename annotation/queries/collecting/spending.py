"""Where the rest of a vote budget should go. A slot is room for one more vote on an item."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

from annotation.models import Campaign, Worker
from annotation.queries.background import health
from annotation.queries.collecting import budget
from annotation.queries.collecting.budget import Terms

# Single votes say nothing of how often workers err, so a random sample of the items gets more,
# whatever the answers. It takes at most this share of what the least leaves of the budget.
SAMPLE_VOTES, SAMPLE_ITEMS, SAMPLE_SHARE = 3, 200, 0.2
# No label is taken for sure on one person's word.
FEWEST_TO_SETTLE = 2
# Until the next refit, each new vote on an item is taken to halve the value of another.
DECAY = 0.5
# A round lasts this many times the votes that came between the last two refits.
PACE_MARGIN = 1.25


class Spending:
    """The free slots that the items of a `budget.standing` should have, `left` at most in all."""

    def __init__(
        self,
        items: pd.DataFrame,
        terms: Terms,
        left: int,
        guidance: pd.DataFrame | None = None,
        *,
        expects_refit: bool = True,
        pace: int = 0,
    ) -> None:
        self.items, self.left, count = items, left, len(items)
        self.held, self.counted, passes = (
            items[n].to_numpy() for n in ("held", "counted", "passes")
        )
        # Large enough that workers seldom run out between refits, small enough to be selective.
        usual = max(math.ceil(count / 10), min(math.ceil(count / 4), 25))
        self.round = max(usual, min(math.ceil(PACE_MARGIN * pace), count // 2))

        self.least = np.full(count, terms.least)
        sampled = int(SAMPLE_SHARE * (terms.total - terms.least * count) / (SAMPLE_VOTES - 1))
        in_sample = np.arange(count) < min(sampled, SAMPLE_ITEMS)
        self.floor = np.maximum(self.least, in_sample * min(SAMPLE_VOTES, terms.most))

        self.is_guided, self.value = False, np.zeros(count)
        self.is_sure = np.zeros(count, bool)
        if guidance is not None:
            self._follow(guidance.reindex(items.index), terms, expects_refit)

        # Abstentions beyond the target fill slots, so it may take several to open one.
        self.opening = np.maximum((passes - self.held) // 2 + 1, 1)
        is_unanswerable = passes > self.held + 2 * terms.average
        self.room = np.maximum(terms.most - self.counted, 0)
        self.room[self.is_sure | is_unanswerable | (self.room < self.opening)] = 0
        free = np.minimum(items["target"].to_numpy() - self.held, self.room)
        self.free = np.where(free >= self.opening, free, 0)

    @classmethod
    def of(cls, campaign: Campaign) -> "Spending":
        items = budget.standing(campaign)
        return cls(
            items,
            Terms.of(campaign, len(items)),
            budget.unclaimed(campaign),
            budget.guidance(campaign),
            expects_refit=bool(health.live_workers()),
            pace=budget.votes_between_refits(campaign),
        )

    def plan(self) -> None:
        """Start afresh: each item's floor, and then a round by value, or all the rest evenly."""
        self.free = np.zeros_like(self.free)
        self._fill_evenly(self.least - self.counted)
        self._fill_evenly(self.floor - self.counted)
        if self.is_guided:
            self._open(self.free == 0, self.round - self.free.sum())
        else:
            self._fill_evenly(self.room)

    def open_among(self, is_wanted: np.ndarray, takers: np.ndarray) -> None:
        """Open slots on some of these items, such as those that one worker has yet to see.

        If the whole budget is promised, it comes from the slots that have no `takers`.
        """
        is_possible = is_wanted & (self.room > 0)
        if not is_possible.any() or self.free[is_wanted].any():
            return
        if not self._open(is_possible, self.round):
            needed = np.maximum(takers, self.least - self.counted)
            kept = np.where(needed > 0, np.maximum(needed, self.opening), 0)
            promised, self.free = self.free, np.minimum(self.free, kept)
            if not self._open(is_possible, min(self.round, math.ceil(self._reserve() / 2))):
                self.free = promised

    def suits(self, worker: Worker) -> np.ndarray:
        """Whether a new slot on each item could be this worker's."""
        return np.ones(len(self.items), bool)

    def is_open_to(self, worker: Worker | None) -> np.ndarray:
        """Whether each item has a slot for this worker, or without one for anybody."""
        return self.free > 0

    def changes(self) -> dict[tuple[int, int], list[int]]:
        """Return the ids of the items to change, by their new `target` and `even_votes`."""
        target = self.held + self.free
        even = np.minimum(self.items["even"].to_numpy(), self.held)
        if self.is_guided or self.is_sure.any() or (even < self.held).any():
            even = np.maximum(even, self.floor + self.held - self.counted)
        else:
            even = target
        differs = (target != self.items["target"].to_numpy()) | (
            even != self.items["even"].to_numpy()
        )
        changes = defaultdict(list)
        for pk, *new in np.c_[self.items.index, target, even][differs].tolist():
            changes[new[0], new[1]].append(pk)
        return changes

    def _follow(self, found: pd.DataFrame, terms: Terms, expects_refit: bool) -> None:
        since = self.counted - found["votes"].fillna(0).to_numpy()
        newer = np.maximum(since, 0)
        self.is_guided = bool(newer.sum() <= len(found) * (1 if expects_refit else 0.25))
        self.value = found["value"].fillna(found["value"].max()).to_numpy() * DECAY**newer
        if terms.confidence:
            has_enough = self.counted >= np.maximum(self.floor, FEWEST_TO_SETTLE)
            is_confident = found["confidence"].to_numpy() >= terms.confidence
            self.is_sure = is_confident & has_enough & (since == 0)

    def _reserve(self) -> int:
        return self.left - int(self.free.sum())

    def _open(self, among: np.ndarray, count: int) -> bool:
        """Open a slot on each of the best `count` items that the budget allows."""
        rank = -self.value if self.is_guided else self.counted
        rows = np.flatnonzero(among & (self.room > 0) & (self.opening <= self._reserve()))
        rows = rows[np.argsort(rank[rows], kind="stable")][: max(count, 0)]
        return self._add(rows, self.opening[rows])

    def _fill_evenly(self, most_free: np.ndarray) -> None:
        """Add slots to the items with the fewest votes first, up to `most_free` on each."""
        most_free = np.minimum(most_free, self.room)
        while True:
            step = np.where(self.free > 0, 1, self.opening)
            rows = np.flatnonzero((self.free < most_free) & (step <= self._reserve()))
            if not len(rows):
                return
            levels = (self.counted + self.free)[rows]
            lowest, higher = rows[levels == levels.min()], levels[levels > levels.min()]
            # As many levels at once as all of the lowest can rise together.
            rise = min(self._reserve() // len(lowest), (most_free - self.free)[lowest].min())
            rise = (higher - levels.min()).min(initial=rise)
            lowest = lowest[np.argsort(step[lowest], kind="stable")]
            self._add(lowest, np.maximum(step[lowest], rise))

    def _add(self, rows: np.ndarray, slots: np.ndarray) -> bool:
        is_affordable = slots.cumsum() <= self._reserve()
        self.free[rows[is_affordable]] += slots[is_affordable]
        return bool(is_affordable.any())
