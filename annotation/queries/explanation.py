"""Why one item has its label: every vote on it and all else, as parts that add up."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.db.models import BigIntegerField, F
from django.db.models.functions import Cast, Coalesce

from aggregation.methods.explanation import PARTS
from annotation.models import ExplanationChunk, Item, Run
from annotation.queries import scans
from annotation.queries.votes import NO_LABEL


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    # What it adds to each label's score.
    amounts: list[float]


@dataclass(frozen=True)
class Explanation:
    # The probabilities are the softmax of the scores, or else each label's share of them.
    is_log: bool
    # The votes together come first.
    parts: list[Part]
    # `worker`, `label` and `weight` of each vote that the run counted.
    votes: pd.DataFrame

    @property
    def scores(self) -> list[float]:
        return np.sum([part.amounts for part in self.parts], axis=0).tolist()


def explain(item: Item, run: Run) -> Explanation | None:
    """Return None if the run counted no vote on the item, or is too old to have kept its parts."""
    chunk = run.explanations.filter(first_item__lte=item.pk).order_by("-first_item").first()
    if chunk is None:
        return None
    rows = pd.read_parquet(io.BytesIO(chunk.parts), filters=[("item", "=", item.pk)])
    votes = rows[rows["part"] == ExplanationChunk.VOTE]
    if votes.empty:
        return None
    parts = [
        Part(name, title, np.bincount(own["label"], own["amount"], minlength=2).tolist())
        for name, title in {ExplanationChunk.VOTE: "The votes", **PARTS}.items()
        if len(own := rows[rows["part"] == name])
    ]
    weights = votes[["worker", "label", "amount"]].rename(columns={"amount": "weight"})
    return Explanation(chunk.is_log, parts, weights)


def answers(item: Item, explanation: Explanation | None) -> pd.DataFrame:
    """Return `label` and `weight` by worker id: the votes that were counted, and the other answers.

    An abstention's label is NO_LABEL. It has no weight, nor has a vote that was not counted.
    """
    packed = Cast(F("worker") * 3 + Coalesce("label", 2), BigIntegerField())
    ids, codes = np.divmod(scans.integers(item.votes.all(), packed), 3)
    table = pd.DataFrame({"label": np.where(codes == 2, NO_LABEL, codes), "weight": np.nan}, ids)
    if explanation:
        # A vote that has been taken back since is still among the run's parts.
        counted = explanation.votes.set_index("worker")
        table = pd.concat([counted, table[~table.index.isin(counted.index)]])
    return table.rename_axis("worker").sort_index()
