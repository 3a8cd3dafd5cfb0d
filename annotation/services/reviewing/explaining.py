"""Storing what a run's scores are made of, so that one item's parts are quick to read."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aggregation.methods.explanation import Explanation
from annotation.models import ExplanationChunk, Run
from annotation.queries.reviewing.explanation import OTHER_LABELS

CHUNK_ROWS = 50_000


def chunks(run: Run, explanation: Explanation) -> list[ExplanationChunk]:
    """Cut an explanation between items, into rows that are yet to be saved."""
    pieces = list(_pieces(explanation, pd.Index(run.question.labels)))
    table = pa.concat_tables(pieces).sort_by("item")
    items = table["item"].to_numpy()
    starts = np.unique(items.searchsorted(items[::CHUNK_ROWS]))
    return [
        ExplanationChunk(
            run=run,
            first_item=items[start],
            is_log=explanation.is_log,
            parts=_parquet(table[start:end]),
        )
        for start, end in pairwise([*starts, len(items)])
    ]


def _pieces(explanation: Explanation, labels: pd.Index) -> Iterator[pa.Table]:
    def piece(part: str, **columns: np.ndarray) -> pa.Table:
        codes = np.zeros(len(columns["item"]), np.int8)
        return pa.table({"part": pa.DictionaryArray.from_arrays(codes, [part]), **columns})

    votes = explanation.weights.index
    assert isinstance(votes, pd.MultiIndex)
    yield piece(
        ExplanationChunk.VOTE,
        item=votes.get_level_values("task").to_numpy(np.int64),
        worker=votes.get_level_values("worker").to_numpy(np.int64),
        label=labels.get_indexer(votes.levels[2]).astype(np.int8)[votes.codes[2]],
        amount=explanation.weights.to_numpy(float),
    )
    for part, frame in {OTHER_LABELS: _toward_others(explanation), **explanation.others}.items():
        amounts = frame[labels].to_numpy(float)
        rows, codes = amounts.nonzero()
        yield piece(
            part,
            item=frame.index.to_numpy(np.int64)[rows],
            worker=np.zeros(len(rows), np.int64),
            label=codes.astype(np.int8),
            amount=amounts[rows, codes],
        )


def _toward_others(explanation: Explanation) -> pd.DataFrame:
    """Sum, for each item, what its votes add to the labels that they were not for."""
    added = explanation.votes
    assert isinstance(added.index, pd.MultiIndex)
    tasks, (task, _, own) = added.index.levels[0], added.index.codes
    sums = {
        label: np.bincount(task, np.where(own == code, 0, added[label]), len(tasks))
        for code, label in enumerate(added.columns)
    }
    # With two labels nothing is left but rounding errors, which are not worth a row.
    return pd.DataFrame(sums, tasks).mask(lambda table: table.abs() < 1e-9, 0)


def _parquet(table: pa.Table) -> bytes:
    file = pa.BufferOutputStream()
    pq.write_table(table, file, compression="zstd", use_dictionary=["part", "label"])
    return file.getvalue().to_pybytes()
