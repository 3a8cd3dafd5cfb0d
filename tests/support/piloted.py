"""Simulated pilots whose accuracy at any number of votes is known."""

import numpy as np
import pandas as pd

from tests.support import factories


def crowd(items=200, votes=5, labels=("Opinion", "Factual"), misread=0.0, right=0.8, seed=0):
    """Return votes and gold. On the `misread` share of items, all take the next label for true."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(labels), size=items)
    seen = truth + (np.arange(items) < misread * items)
    slips = (rng.random((items, votes)) > right) * rng.integers(1, len(labels), (items, votes))
    names, tasks = np.array(labels), np.char.add("t", np.arange(items).astype(str))
    table = {
        "task": tasks.repeat(votes),
        "worker": rng.random((items, 40)).argsort()[:, :votes].ravel().astype(str),
        "label": names[(seen[:, None] + slips).ravel() % len(labels)],
    }
    return pd.DataFrame(table), pd.Series(names[truth], pd.Index(tasks, name="task"), name="label")


def pilot(items=40, *, with_gold=True, **fields):
    votes, gold = crowd(items)
    campaign = factories.draft(items, slug="pilot", **fields)
    factories.import_votes(campaign, votes)
    if with_gold:
        factories.import_rows(campaign, "gold", gold.reset_index(), hold_out=True)
    return campaign
