"""The labels that would change if groups, and not votes, had a set weight on each item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.groups.ballots import Ballots, count_pairs
from aggregation.groups.disclosure import Disclosure
from aggregation.groups.grouping import POOLED
from aggregation.votes import Floats, Ints

Population = Mapping[Any, float] | pd.Series

TIE = -1
MOST_SHUFFLES, SHUFFLED_VOTES = 20, 1_000_000


@dataclass(frozen=True)
class Changes:
    before: Ints  # (tasks,) by all the votes
    after: Ints  # (tasks,) by the groups' weights
    count: int
    by_chance: float  # how many change when workers are dealt into such groups at random
    listed: Ints  # the changed tasks that give nobody away


def read_population(shares: Iterable[tuple[str, str]]) -> dict[str, float] | None:
    """Read each group's name and share as they were typed."""
    population = {}
    for name, text in shares:
        if name.strip() in population:
            raise InputError(f"The population has two shares for '{name}'.")
        try:
            population[name.strip()] = float(text.strip().removesuffix("%"))
        except ValueError:
            raise InputError(f"The share of '{name}' must be a number, not {text!r}.") from None
    return population or None


def check_population(population: Population) -> dict[str, float]:
    """Return the sizes by the groups' names as text. They may be shares, percentages or counts."""
    if not isinstance(population, Mapping | pd.Series):
        raise InputError("The population must give a share for each group, by name.")
    sizes = {}
    for name, size in population.items():
        if isinstance(size, bool) or not isinstance(size, Real) or not 0 <= float(size) < 1e15:
            raise InputError(f"The share of '{name}' must be a number, 0 or more, not {size!r}.")
        if "\0" in str(name):
            raise InputError("A group's name must be plain text.")
        sizes[str(name)] = float(size)
    if not sum(sizes.values()):
        raise InputError("The population must give some group a share above 0.")
    return sizes


def group_weights(names: pd.Index, population: Population | None) -> tuple[Floats, list[str]]:
    """Return the groups' weights, and the population's names that no group stands for."""
    if population is None:
        return np.full(len(names), 1 / len(names)), []
    sizes, texts = check_population(population), [str(name) for name in names]
    if missing := [name for name in texts if name not in sizes and name != POOLED]:
        raise InputError(
            f"The population has no share for '{missing[0]}'. The groups are: {'; '.join(texts)}."
        )
    unused = [name for name in sizes if name not in texts]
    if POOLED in texts:
        sizes[POOLED], unused = sum(sizes.get(name, 0) for name in [POOLED, *unused]), []
    weights = np.array([sizes[name] for name in texts])
    if not weights.any():
        raise InputError("The population gives no share to any of the groups.")
    return weights / weights.sum(), unused


def changes(ballots: Ballots, shown: Disclosure, weights: Floats, values: Floats | None) -> Changes:
    """Label by the most votes, or on a scale with `values` by the step nearest the mean."""
    before = _winners(ballots.task_counts, values)

    def weighed(votes: Ballots) -> Ints:
        return _weighed(votes, weights, values, before)

    after, random = weighed(ballots), np.random.default_rng(0)
    by_chance = []
    for _ in range(int(np.clip(SHUFFLED_VOTES // len(ballots), 1, MOST_SHUFFLES))):
        dealt, known = ballots.group_of.copy(), ballots.group_of < ballots.n_groups
        dealt[known] = random.permutation(dealt[known])
        by_chance.append((weighed(replace(ballots, group_of=dealt)) != before).sum())

    # A change is named only if it also follows from the shown cells and the rest as one group.
    cell_weights = np.append(weights, 0)[ballots.cell_group] * shown.is_shown
    covered = ballots.sum_by_task(cell_weights)
    public = ballots.mix_by_task(shown.counts, cell_weights / _voters(shown.counts))
    public += shown.rest * ((1 - covered) / _voters(shown.rest))[:, None]
    is_changed = after != before
    listed = np.flatnonzero(is_changed & (covered > 0) & (_winners(public, values) == after))
    return Changes(before, after, int(is_changed.sum()), float(np.mean(by_chance)), listed)


def _weighed(ballots: Ballots, weights: Floats, values: Floats | None, before: Ints) -> Ints:
    """An item that fewer than two groups saw keeps its label. The votes may be in any order."""
    sizes = count_pairs(ballots.task, ballots.group, ballots.n_tasks, len(weights) + 1)
    each = (np.append(weights, 0) / np.maximum(sizes, 1))[ballots.task, ballots.group]
    places = ballots.task * ballots.n_labels + ballots.label
    totals = np.bincount(places, each, ballots.n_tasks * ballots.n_labels)
    totals = totals.reshape(ballots.n_tasks, ballots.n_labels)
    is_shared = (sizes[:, :-1] > 0) @ np.ones(len(weights)) > 1
    return np.where(is_shared & totals.any(axis=1), _winners(totals, values), before)


def _winners(totals: Floats | Ints, values: Floats | None) -> Ints:
    if values is not None:
        means = totals @ values / np.maximum(totals @ np.ones(len(values)), 1e-300)
        return np.searchsorted((values[1:] + values[:-1]) / 2, means + 1e-9)
    by_label = np.ascontiguousarray(totals.T)
    leading = by_label > by_label.max(axis=0) - 1e-9
    return np.where(leading.sum(axis=0) == 1, np.arange(len(leading)) @ leading, TIE)


def _voters(counts: Ints) -> Ints:
    return np.maximum(counts @ np.ones(counts.shape[1], int), 1)
