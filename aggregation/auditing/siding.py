"""Which group of workers a model agrees with most, on the same items and worker by worker."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aggregation.auditing.alternative import FEWEST_ITEMS
from aggregation.auditing.estimates import ALPHA
from aggregation.auditing.panel import Panel
from aggregation.groups.ballots import Flags, comparable
from aggregation.groups.grouping import SMALLEST_GROUP, cannot_conclude
from aggregation.groups.leans import Design
from aggregation.votes import Ints, Votes


class Siding:
    """`groups` is as `form_groups` gives it, in the order of the votes' workers."""

    def __init__(self, panel: Panel, votes: Votes, groups: pd.Series) -> None:
        self.panel, self.votes, self.groups = panel, votes, groups
        self._covered = np.zeros(0, bool)

    def measure(self, said: Ints) -> tuple[list[dict[str, Any]], float]:
        """Return each group's figures, and the p-value of any difference between them."""
        self._cover(said >= 0)
        shared, names = self._design.shared, self._names
        apart = self.panel.apart[shared.label, said[shared.task]]
        is_scale = self.panel.values is not None
        found = self._design.of_votes(apart if is_scale else 1 - apart)
        p_values = np.minimum(
            found.difference.p_values() * (len(names) if len(names) > 2 else 1), 1
        )
        level = np.clip([found.level.value, *found.level.interval()], 0, self.panel.apart.max())
        name = "distance" if is_scale else "agreement"
        table = pd.DataFrame(
            {
                "group": names,
                "workers": shared.group_size,
                **dict(zip((name, f"{name}_low", f"{name}_high"), level, strict=True)),
                "difference": found.difference.value,
                "difference_low": found.difference.interval()[0],
                "difference_high": found.difference.interval()[1],
                "p_value": p_values,
            }
        )
        closeness = -found.difference.value if is_scale else found.difference.value
        is_clear = p_values < ALPHA
        table["side"] = pd.Series(np.where(closeness > 0, "closer", "further")).where(is_clear)
        return table.to_dict("records"), float(p_values.min())  # type: ignore[return-value]

    def _cover(self, covered: Flags) -> None:
        """Work out who saw what among these items, unless the last model labelled the same."""
        if np.array_equal(covered, self._covered):
            return
        votes, kept = self.votes, covered[self.votes.task]
        own = replace(
            votes, task=votes.task[kept], worker=votes.worker[kept], label=votes.label[kept]
        )
        ballots, names = comparable(own, self.groups, SMALLEST_GROUP)
        # On a few items, agreement with a known label would say how a group voted on each.
        if np.count_nonzero(ballots.shared.task_size) < FEWEST_ITEMS:
            raise cannot_conclude(
                f"the model labels fewer than {FEWEST_ITEMS} items that two groups voted on."
            )
        self._covered, self._names, self._design = covered, names, Design(ballots.shared)
