"""Which of the groups' votes on each item can be shown without giving away one person's answer.

An item's total is public, so whatever is not shown can be found by subtraction. That rest is held
to the same rule as a cell.
"""

from dataclasses import dataclass

import numpy as np

from aggregation.groups.ballots import Ballots, Flags
from aggregation.votes import Ints

SMALLEST_CELL = 3


@dataclass(frozen=True)
class Disclosure:
    counts: Ints  # (cells, labels) without any votes that were moved to the rest
    is_large: Flags  # (cells,) it has enough voters, whatever they said
    is_shown: Flags  # (cells,)
    rest: Ints  # (tasks, labels) all the votes that are in no shown cell


def disclose(ballots: Ballots, smallest: int) -> Disclosure:
    """Show a cell that has `smallest` voters, or SMALLEST_CELL who are not unanimous."""
    fewest = min(SMALLEST_CELL, smallest)

    def is_safe(counts: Ints) -> Flags:
        voters = counts @ np.ones(ballots.n_labels, int)
        return (voters >= smallest) | ((voters >= fewest) & (counts.max(axis=1) < voters))

    is_large = (ballots.cell_group < ballots.n_groups) & (ballots.cell_size >= fewest)
    counts = _after_cover(ballots, is_large, smallest)
    is_shown = is_large.copy()
    is_shown[is_large] = is_safe(counts[is_large])

    def rest() -> Ints:
        return ballots.task_counts - ballots.mix_by_task(counts, is_shown).astype(int)

    is_exposed = ballots.sum_by_task(is_shown) > 0
    left = rest()[is_exposed]
    is_exposed[is_exposed] = left.any(axis=1) & ~is_safe(left)
    # Any safe cell makes the rest safe by joining it.
    is_shown[_least(ballots, is_shown & is_exposed[ballots.cell_task], ballots.cell_size)] = False
    return Disclosure(counts, is_large, is_shown, rest())


def _after_cover(ballots: Ballots, is_large: Flags, smallest: int) -> Ints:
    """(cells, labels) the counts, once an item's largest cell has filled a small rest at random.

    Otherwise one worker who skipped the survey would hide a whole group on every item they saw.
    """
    outside = ballots.sum_by_task(ballots.cell_size * ~is_large).astype(int)
    needed = np.where(outside > 0, smallest - outside, 0)[ballots.cell_task]
    can_spare = is_large & (needed > 0) & (ballots.cell_size - needed >= smallest)
    givers = _least(ballots, can_spare, -ballots.cell_size)
    counts, random = ballots.cell_counts.copy(), np.random.default_rng(0)
    for drawn in range(smallest - 1):
        givers = givers[needed[givers] > drawn]
        running = counts[givers].cumsum(axis=1)
        counts[givers, (running <= random.integers(running[:, -1])[:, None]).sum(axis=1)] -= 1
    return counts


def _least(ballots: Ballots, among: Flags, keys: Ints) -> Ints:
    """Find on each item the cell with the least key."""
    cells = np.flatnonzero(among)
    cells = cells[np.lexsort((keys[cells], ballots.cell_task[cells]))]
    return cells[np.diff(ballots.cell_task[cells], prepend=-1) > 0]
