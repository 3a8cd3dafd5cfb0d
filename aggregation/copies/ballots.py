"""Votes in an order that follows from the votes alone, so that sampling owes nothing to ids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from aggregation.votes import Floats, Ints, Votes


@dataclass(frozen=True, eq=False)
class Ballots:
    """At most one vote by each worker on each item, with workers and items renumbered."""

    by_worker: sparse.csr_array  # (workers, items) 1 + the label
    worker_codes: Ints  # (workers,) each worker's position in `Votes.workers`
    support: Ints  # (items, labels) votes received
    habits: Floats  # (workers, labels) share of votes cast

    @cached_property
    def by_item(self) -> sparse.csr_array:
        """(items, workers) 1 + the label."""
        return self.by_worker.T.tocsr()

    def votes_by(self, workers: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the position in `workers`, the item and the label of each of their votes."""
        worker, vote = ranges(self.by_worker.indptr[workers], self.cast[workers])
        return worker, self.by_worker.indices[vote], self.by_worker.data[vote] - 1

    @cached_property
    def cast(self) -> Ints:
        """(workers,) number of votes."""
        return np.diff(self.by_worker.indptr)


def arrange(votes: Votes) -> Ballots:
    """Number workers and items by hashes of their votes, and sort the votes."""
    workers, items = _orders(votes)
    label_bits, item_bits = votes.n_labels.bit_length(), votes.n_tasks.bit_length()
    keys: Ints = (_places(workers) << item_bits + label_bits)[votes.worker]
    keys |= (_places(items) << label_bits)[votes.task]
    keys |= votes.label + 1
    keys.sort()
    keys = _without_repeats(keys, label_bits)
    starts = keys.searchsorted(np.arange(votes.n_workers + 1) << item_bits + label_bits)
    label = (keys & (1 << label_bits) - 1).astype(np.int32)
    item = (keys >> label_bits & (1 << item_bits) - 1).astype(np.int32)
    shape = (votes.n_workers, votes.n_tasks)
    table = sparse.csr_array((label, item, starts.astype(np.int32)), shape=shape)
    counts = votes.worker_counts[workers]
    habits = counts / counts.sum(axis=1, keepdims=True).clip(1)
    return Ballots(table, workers, votes.task_counts[items], habits)


def scramble(numbers: Ints, bits: int = 63) -> Ints:
    """Hash whole numbers to `bits` bits."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(64 - bits)).view(np.int64)


def row_of_each(table: sparse.csr_array) -> Ints:
    """Return the row of each stored value."""
    return np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))


def ranges(starts: Ints, lengths: Ints, steps: Ints | None = None) -> tuple[Ints, Ints]:
    """Lay ranges end to end. Return which range each number is from, and the numbers."""
    counts = lengths if steps is None else lengths // steps
    source = np.repeat(np.arange(len(counts)), counts)
    offsets = np.arange(len(source)) - (counts.cumsum() - counts)[source]
    return source, starts[source] + (offsets if steps is None else offsets * steps[source])


def _orders(votes: Votes) -> tuple[Ints, Ints]:
    """Order workers and items by colour refinement. Ids decide only between exact lookalikes."""
    support = votes.task_counts
    rarity = _places(np.argsort(support.sum(axis=0), kind="stable"))
    marks = scramble((rarity << 40) + (support << 20) + support.sum(axis=1)[:, None])
    mark = marks.T.ravel()[votes.label * votes.n_tasks + votes.task]

    def hashed(owner: Ints, values: Ints, size: int) -> Ints:
        sums = np.zeros(size, dtype=np.int64)
        np.add.at(sums, owner, values)
        return scramble(sums)

    worker_hash = hashed(votes.worker, mark, votes.n_workers)
    item_hash = hashed(votes.task, mark * worker_hash[votes.worker], votes.n_tasks)
    worker_hash = hashed(votes.worker, mark * item_hash[votes.task], votes.n_workers)
    return np.argsort(worker_hash), np.argsort(item_hash)


def _places(order: Ints) -> Ints:
    places = np.empty(len(order), dtype=np.int64)
    places[order] = np.arange(len(order))
    return places


def _without_repeats(keys: Ints, label_bits: int) -> Ints:
    """Keep one of a worker's answers to an item, or none if they differ."""
    if not ((keys[1:] ^ keys[:-1]) < 1 << label_bits).any():
        return keys
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    clash = (keys[1:] ^ keys[:-1]) < 1 << label_bits
    return keys[~(np.append(clash, False) | np.append(False, clash))]
