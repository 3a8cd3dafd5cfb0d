"""Majority vote."""

from dataclasses import dataclass

import numpy as np

from aggregation.methods.base import Estimate, Method
from aggregation.methods.numerics import normalize
from aggregation.methods.scores import ByWorker
from aggregation.votes import Votes


@dataclass(kw_only=True, eq=False)
class MajorityVote(Method):
    """The label with the most votes wins. `probas_` holds each label's share of the votes."""

    name = "majority"
    title = "Majority vote"
    description = "Every vote counts the same, and the label with the most votes wins."
    weight_meaning = "Every vote weighs 1."
    scores_are_logs = False
    is_standard = True

    def estimate(self, votes: Votes) -> Estimate:
        return Estimate(
            probas=normalize(votes.task_counts),
            scores=ByWorker(np.tile(np.eye(votes.n_labels), (votes.n_workers, 1, 1))),
            vote_weights=np.ones(votes.worker_counts.shape),
            summary="Each item took the label with the most votes.",
        )

    def _neutral(self, votes: Votes) -> Estimate:
        return self.estimate(votes)
