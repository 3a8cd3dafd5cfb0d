"""A fit's `state_`: what each model learned of the workers, as frames that can be stored."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.methods.auto.recipes import Model
from aggregation.methods.resuming import Start
from aggregation.methods.scores import ByHiddenState, ByWorker, Scores
from aggregation.votes import Votes

State = dict[str, pd.DataFrame]

# A fit to fewer than this share of the votes is a worse start than none.
SMALLEST_SHARE = 0.5


def saved(votes: Votes, fits: Mapping[Model, Scores]) -> State:
    """Text ids and plain columns, so that Parquet and JSON keep the frames as they are."""
    cast = votes.worker_counts.sum(axis=0)
    state = {
        "labels": pd.DataFrame({"label": votes.labels.astype(str), "votes": cast}),
        "workers": pd.DataFrame({"worker": votes.workers.astype(str)}),
    }
    for model, scores in fits.items():
        if isinstance(scores, ByWorker | ByHiddenState):
            table = scores.table.reshape(votes.n_workers, -1)
            state[model.key] = pd.DataFrame(table).rename(columns=str)
            state[f"{model.key}-prior"] = pd.DataFrame({"prior": np.ravel(scores.prior)})
    return state


def check(state: object) -> None:
    is_frames = isinstance(state, Mapping) and all(
        isinstance(frame, pd.DataFrame) for frame in state.values()
    )
    if state is not None and not is_frames:
        raise InputError("start must be the state_ of an earlier fit of auto.")


def start_of(model: Model, state: State, votes: Votes) -> Start | None:
    """Where `model` should start, unless the state is of other labels or far fewer votes."""
    if model.key not in state or list(state["labels"]["label"]) != list(votes.labels.astype(str)):
        return None
    known = pd.Index(state["workers"]["worker"].astype(str))
    if state["labels"]["votes"].sum() < SMALLEST_SHARE * len(votes) or not known.is_unique:
        return None
    rows = known.get_indexer(votes.workers.astype(str))
    if votes.worker_counts[rows >= 0].sum() < SMALLEST_SHARE * len(votes):
        return None
    table = state[model.key].to_numpy(float)
    # A newcomer starts as the average worker.
    table = np.vstack([table, table.mean(axis=0)])[rows]
    prior = state[f"{model.key}-prior"]["prior"].to_numpy(float)
    return Start(table.reshape(votes.n_workers, votes.n_labels, -1), prior)
