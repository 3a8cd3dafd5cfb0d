"""Inference for models in which each item is in one of a few hidden states."""

import numpy as np

from aggregation.methods.numerics import blocks, normalize, softmax_in_place
from aggregation.votes import Floats, Ints, Votes


def update_items(
    votes: Votes, messages: Floats, prior: Floats, truth: Ints | None = None
) -> tuple[Floats, float]:
    """Return each item's posterior (tasks, states) in single precision, and the log-evidence.

    `messages` (workers, vote, states) is each vote's log-likelihood, and `prior` (states,) is in
    logs. `truth` (states,) is each state's true label, which rules states out on checked items.
    """
    items = votes.sum_by_task(messages.astype(np.float32))
    if truth is not None:
        items[votes.checked] += np.where(votes.gold[votes.checked, None] == truth, 0, -np.inf)
    evidence = 0.0
    for rows in blocks(len(items)):
        scores = np.add(items[rows], prior, order="F", dtype=np.float32)
        largest, totals = softmax_in_place(scores)
        evidence += (largest + np.log(totals)).sum(dtype=float)
        items[rows] = scores
    return items, evidence


def fit_of_each_type(votes: Votes, items: Floats, messages: Floats, chances: Floats) -> Floats:
    """Return each worker's log-likelihood under each type of worker, as (workers, types).

    Each vote is judged against what the other votes on its item say, never against itself.
    `items` (tasks, states) is each item's posterior, to which a vote added `messages` (workers,
    vote, states) in logs. `chances` (types, vote, states) is each type's way of voting.
    """
    items = np.ascontiguousarray(items, dtype=np.float32)
    fits = np.zeros((votes.n_workers, len(chances)))
    for label in range(votes.n_labels):
        undo = normalize(np.exp(-messages[:, label])).astype(np.float32, order="C")
        # The last row sums the states, which normalises the others.
        table = np.vstack([chances[:, label], np.ones(items.shape[1])]).astype(np.float32)
        cast = votes.label == label
        keys = np.sort(votes.worker[cast].astype(np.int64) << 32 | votes.task[cast])
        for rows in blocks(len(keys)):
            worker, task = keys[rows] >> 32, keys[rows] & 0xFFFFFFFF
            others = items.take(task, axis=0) * undo.take(worker, axis=0)
            firsts = np.flatnonzero(np.diff(worker, prepend=-1))
            logs = np.add.reduceat(np.log(table @ others.T), firsts, axis=1)
            fits[worker[firsts]] += (logs[:-1] - logs[-1]).T
    return fits
