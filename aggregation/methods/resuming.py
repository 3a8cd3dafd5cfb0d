"""Carry what a fit learned of the workers over to the next fit, which then needs fewer rounds."""

from dataclasses import dataclass, field

from aggregation.methods.base import IterativeMethod
from aggregation.methods.numerics import softmax
from aggregation.votes import Floats, Votes


@dataclass(frozen=True)
class Start:
    """An earlier fit's scores, over the model's own hidden states laid out in a row."""

    table: Floats  # (workers, vote, states) log-likelihoods
    prior: Floats  # in logs, as the model's scores have it

    def posterior(self, votes: Votes) -> Floats:
        """(tasks, states), for a model whose prior has one entry for each state."""
        return softmax(votes.sum_by_task(self.table) + self.prior)


@dataclass(kw_only=True, eq=False)
class ResumableMethod(IterativeMethod):
    """A method whose first round can rest on an earlier fit, and not on the vote shares."""

    start: Start | None = field(default=None, repr=False)
