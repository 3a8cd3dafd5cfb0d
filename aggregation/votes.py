"""Votes as integer arrays and one sparse matrix, encoded once for every method."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from aggregation.errors import InputError
from aggregation.factorize import factorize

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Gold = pd.Series | pd.DataFrame | Mapping[Any, Any]

COLUMNS = ("task", "worker", "label")
# An optional column: true for a vote that was asked for because of the answers before it.
ADAPTIVE = "adaptive"


@dataclass(frozen=True, eq=False)
class Votes:
    """Votes whose ids are positions in `tasks`, `workers` and `labels`.

    Abstentions are in `abstentions` and `abstained_on`, and appear nowhere else. A repeated
    (task, worker) pair counts as two votes.
    """

    tasks: pd.Index
    workers: pd.Index
    labels: pd.Index
    task: Ints  # (votes,)
    worker: Ints  # (votes,)
    label: Ints  # (votes,)
    abstentions: Ints  # (workers,)
    gold: Ints  # (tasks,) the known label, or -1
    abstained_on: Ints  # (abstentions,) the task of each
    adaptive: NDArray[np.bool_] | None = None  # (votes,) the column ADAPTIVE, unless none is

    def __len__(self) -> int:
        return len(self.label)

    @property
    def n_tasks(self) -> int:
        return len(self.tasks)

    @property
    def n_workers(self) -> int:
        return len(self.workers)

    @property
    def n_labels(self) -> int:
        return len(self.labels)

    @cached_property
    def answer(self) -> Ints:
        """(votes,) each vote's position in a flattened workers x labels table."""
        return self.worker * self.n_labels + self.label

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """(tasks, workers * labels) a 1 for each vote. Sorted, so row order cannot change a sum."""
        # One sort of packed keys is several times faster than scipy's sort of each row.
        keys = self.task.astype(np.int64)
        keys <<= 32
        keys |= self.answer
        keys.sort()
        starts = np.append(0, self.task_counts.sum(axis=1).cumsum()).astype(np.int32)
        shape = (self.n_tasks, self.n_workers * self.n_labels)
        return sparse.csr_array((np.ones(len(self)), keys.astype(np.int32), starts), shape=shape)

    @cached_property
    def task_counts(self) -> Ints:
        """(tasks, labels) votes received."""
        cells = np.bincount(
            self.label * self.n_tasks + self.task, minlength=self.n_labels * self.n_tasks
        )
        return cells.reshape(self.n_labels, self.n_tasks).T

    @cached_property
    def worker_counts(self) -> Ints:
        """(workers, labels) votes cast."""
        cells = np.bincount(self.answer, minlength=self.n_workers * self.n_labels)
        return cells.reshape(self.n_workers, self.n_labels)

    @cached_property
    def has_votes(self) -> Floats:
        """(tasks,) 1 where a task has a vote and 0 where it has only abstentions."""
        return self.task_counts.any(axis=1).astype(float)

    @cached_property
    def times_asked(self) -> Ints:
        """(tasks,) votes and abstentions received."""
        return self.task_counts.sum(axis=1) + np.bincount(self.abstained_on, minlength=self.n_tasks)

    @cached_property
    def has_voted(self) -> Floats:
        """(workers,) 1 where a worker cast a vote and 0 where they only abstained."""
        return self.worker_counts.any(axis=1).astype(float)

    @cached_property
    def even(self) -> "Votes":
        """The votes that were asked for whatever the answers, and so stand for all the items."""
        return self if self.adaptive is None else self.as_even(~self.adaptive)

    def as_even(self, kept: NDArray[np.bool_]) -> "Votes":
        """Keep some votes, and take them as collected evenly."""
        task, worker, label = self.task[kept], self.worker[kept], self.label[kept]
        return replace(self, task=task, worker=worker, label=label, adaptive=None)

    @cached_property
    def checked(self) -> Ints:
        """The tasks that have a gold label."""
        return np.flatnonzero(self.gold >= 0)

    def sum_by_task(self, table: Floats) -> Floats:
        """Add up `table[worker, label]` over each task's votes: (workers, labels, ...) in."""
        flat = table.reshape(self.n_workers * self.n_labels, -1)
        return (self._like(table) @ flat).reshape(self.n_tasks, *table.shape[2:])

    def sum_by_answer(self, values: Floats) -> Floats:
        """Add up `values[task]` over each worker's votes for each label: (workers, labels, ...)."""
        totals = self._like(values, transposed=True) @ values.reshape(self.n_tasks, -1)
        return totals.reshape(self.n_workers, self.n_labels, *values.shape[1:])

    def _like(self, values: Floats, transposed: bool = False) -> sparse.sparray:
        """The matrix in the precision of `values`, since a mixed product converts it each time."""
        return (self._singles if values.dtype == np.float32 else self._doubles)[transposed]

    @cached_property
    def _doubles(self) -> tuple[sparse.csr_array, sparse.csc_array]:
        return self.matrix, self.matrix.T

    @cached_property
    def _singles(self) -> tuple[sparse.csr_array, sparse.csc_array]:
        layout = np.ones(len(self), np.float32), self.matrix.indices, self.matrix.indptr
        matrix = sparse.csr_array(layout, shape=self.matrix.shape)
        return matrix, matrix.T

    def with_gold(self, probas: Floats) -> Floats:
        """Make the checked rows of `probas` (tasks, labels) certain, in place, and return it."""
        probas[self.checked] = np.eye(self.n_labels)[self.gold[self.checked]]
        return probas

    def only(self, rows: Ints) -> "Votes":
        """Keep the tasks at the rising `rows`, which must include every task that was asked."""
        if len(rows) == self.n_tasks:
            return self
        place = np.zeros(self.n_tasks, dtype=self.task.dtype)
        place[rows] = np.arange(len(rows))
        task, abstained_on = place[self.task], place[self.abstained_on]
        return replace(
            self, tasks=self.tasks[rows], task=task, gold=self.gold[rows], abstained_on=abstained_on
        )

    def as_one_voice(self, group: Ints) -> "Votes":
        """Leave each group one vote on an item: its commonest, or each of those that tie.

        `group` (workers,) is -1 for a worker in none. The group's `speakers` cast those votes.
        """
        grouped = group[self.worker] >= 0
        if not grouped.any():
            return self
        cells = self.task[grouped].astype(np.int64) * self.n_workers
        cells, row = np.unique(cells + speakers(group)[self.worker[grouped]], return_inverse=True)
        counts = np.bincount(
            row * self.n_labels + self.label[grouped], minlength=len(cells) * self.n_labels
        ).reshape(len(cells), self.n_labels)
        kept, said = np.nonzero(counts == counts.max(axis=1, keepdims=True))
        merged = *np.divmod(cells[kept], self.n_workers), said
        task, worker, label = (
            np.concatenate([old[~grouped], new], dtype=old.dtype)
            for old, new in zip((self.task, self.worker, self.label), merged, strict=True)
        )
        adaptive = self.adaptive
        if adaptive is not None:
            has_even = np.bincount(row, ~adaptive[grouped]) > 0
            adaptive = np.append(adaptive[~grouped], ~has_even[kept])
        return replace(self, task=task, worker=worker, label=label, adaptive=adaptive)

    def position_of(self, label: Hashable, role: str) -> int:
        """Return the code of a label that the user named as `role`."""
        position = positions(self.labels, pd.Index([label]))[0]
        if position < 0:
            raise unknown_label(role, label, self.labels)
        return int(position)


def speakers(group: Ints) -> Ints:
    """(workers,) who speaks for each worker: the first of their `group`, or they themselves."""
    _, first, place = np.unique(group, return_index=True, return_inverse=True)
    return np.where(group < 0, np.arange(len(group)), first[place])


def encode(
    frame: pd.DataFrame,
    *,
    labels: Sequence[Any] | None = None,
    gold: Gold | None = None,
    more_tasks: Sequence[pd.Index] = (),
) -> Votes:
    """Encode a frame of task, worker, label. A missing or empty label is an abstention.

    Tasks and workers are sorted; so are the labels, unless `labels` gives their order. Gold
    labels of tasks that are in neither `frame` nor `more_tasks` are left out.
    """
    check_columns(frame)
    task, tasks = _encode_ids(frame["task"])
    for more in more_tasks:
        task, tasks = _with_more(task, tasks, more)
    worker, workers = _encode_ids(frame["worker"])
    known = gold_series(gold)
    label, seen = factorize(frame["label"])
    named = seen[seen != ""]
    classes = _classes(named, known) if labels is None else _given_classes(labels)
    codes = positions(classes, seen)
    if len(unknown := seen[(codes < 0) & (seen != "")]):
        raise unknown_label("vote", unknown.tolist()[0], classes)
    if not seen.equals(classes):
        label = np.append(codes, -1).astype(np.int32)[label]

    abstained = label < 0
    abstentions = np.bincount(worker[abstained], minlength=len(workers))
    abstained_on = task[abstained]
    if abstentions.any():
        task, worker, label = task[~abstained], worker[~abstained], label[~abstained]
    gold_codes = encode_gold(known, tasks, classes)
    parts = task, worker, label, abstentions, gold_codes, abstained_on
    return Votes(tasks, workers, classes, *parts, _adaptive(frame, abstained))


def _adaptive(frame: pd.DataFrame, abstained: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    if ADAPTIVE not in frame:
        return None
    marks = frame[ADAPTIVE]
    if marks.dtype != bool:
        # Joining even votes that lack the column to adaptive ones leaves gaps.
        if len(unclear := marks[marks.notna() & ~marks.isin([True, False, 1, 0])]):
            raise InputError(f"'{ADAPTIVE}' must be True or False, not {unclear.iloc[0]!r}.")
        marks = marks.isin([True, 1])
    adaptive = marks.to_numpy()[~abstained]
    return adaptive if adaptive.any() else None


def check_columns(frame: pd.DataFrame, what: str = "votes") -> None:
    if not isinstance(frame, pd.DataFrame):
        kind = type(frame).__name__
        raise InputError(f"{what.capitalize()} must be a pandas DataFrame, not a {kind}.")
    for name in COLUMNS:
        if list(frame.columns).count(name) != 1:
            found = ", ".join(map(str, frame.columns)) or "none"
            raise InputError(f"The {what} need one column named '{name}'. Their columns: {found}.")


def _encode_ids(column: pd.Series) -> tuple[Ints, pd.Index]:
    codes, ids = factorize(column)
    if codes.min(initial=0) < 0:
        raise InputError(f"Row {codes.argmin() + 1} of the votes has no {column.name}.")
    return codes, ids


def _with_more(task: Ints, tasks: pd.Index, more: pd.Index) -> tuple[Ints, pd.Index]:
    """Add the ids in `more` that `tasks` lacks, and move the codes in `task` to match."""
    new = more[positions(tasks, more) < 0]
    if new.empty:
        return task, tasks
    if tasks.dtype != new.dtype and not tasks.empty:
        with suppress(TypeError, ValueError):
            new = new.astype(tasks.dtype)
    moved, every = factorize(pd.Series(new if tasks.empty else tasks.append(new), name="task"))
    return moved[task], every


def _classes(seen: pd.Index, gold: pd.Series) -> pd.Index:
    """The labels seen. Where the votes show fewer than two, gold may supply the other."""
    if len(seen) >= 2 or gold.empty:
        return seen
    unseen = gold[positions(seen, pd.Index(gold)) < 0]
    return factorize(pd.Series([*seen, *unseen], name="label"))[1]


def _given_classes(labels: Sequence[Any]) -> pd.Index:
    classes = pd.Index([] if isinstance(labels, str) else list(labels), name="label")
    if classes.empty or classes.has_duplicates or classes.hasnans or "" in classes:
        raise InputError(f"labels must list each class once, with none empty, not {labels!r}.")
    return classes


def gold_series(gold: Gold | None) -> pd.Series:
    if isinstance(gold, pd.DataFrame) and {"task", "label"} <= set(gold.columns):
        gold = gold.set_index("task")["label"]
    if not isinstance(gold, pd.Series | Mapping | None):
        raise InputError("Gold must be labels by task, or a frame with columns task and label.")
    known = pd.Series(gold, dtype=object).dropna()
    return known[known != ""]


def encode_gold(known: pd.Series, tasks: pd.Index, classes: pd.Index) -> Ints:
    gold = np.full(len(tasks), -1, dtype=np.int32)
    if known.empty:
        return gold
    codes = positions(classes, pd.Index(known))
    if (codes < 0).any():
        raise unknown_label("gold label", known.iloc[codes.argmin()], classes)
    rows = positions(tasks, known.index)
    rows, codes = rows[rows >= 0], codes[rows >= 0]
    gold[rows] = codes
    if len(clashes := rows[gold[rows] != codes]):
        raise InputError(f"Task '{tasks[clashes[0]]}' has two different gold labels.")
    return gold


def positions(index: pd.Index, values: pd.Index) -> Ints:
    """Find `values` in `index`, or -1. The text "7" from a file or a form finds the number 7."""
    if index.equals(values):
        return np.arange(len(index))
    found = index.get_indexer(values)
    if (found < 0).all() and (as_text := index.astype(str)).is_unique:
        return as_text.get_indexer(values.astype(str))
    return found


def unknown_label(role: str, label: Hashable, classes: pd.Index) -> InputError:
    listed = ", ".join(map(str, classes))
    return InputError(f"The {role} '{label}' is not one of the labels ({listed}).")
