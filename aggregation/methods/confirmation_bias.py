"""The confirmation-bias model (Gemalmaz and Yin, IJCAI 2021)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from aggregation import references as cited
from aggregation.methods import bias_grid, parameters, worker_types
from aggregation.methods.base import Estimate, IterativeMethod
from aggregation.methods.bias_grid import BiasFit
from aggregation.methods.numerics import softmax
from aggregation.methods.scores import Blend, Scores
from aggregation.methods.sides import first_sides
from aggregation.votes import Floats, Votes

# A fit that trails another by this much log-evidence is out of the running.
DECISIVE_EVIDENCE = 10
HOPEFUL_ROUNDS = 20
# With fewer votes on an item, its slant stays so uncertain that a fit can take partisans for noise.
# The slants of the paper's own model are then tried too.
FEW_VOTES = 12
# What giving each worker a side gains by chance, in log-likelihood.
GAIN_PER_WORKER = 0.5


@dataclass(kw_only=True, eq=False)
class ConfirmationBias(IterativeMethod):
    """Workers give the preferred label more readily to items whose slant matches their values.

    `workers_` has `confirmation_bias` (0 none, 1 total) and `side` (0 side A, 1 side B), each with
    a 90% interval in `_low` and `_high`, and `ignores_items`, the probability that a worker's votes
    do not depend on the item. `items_.slant` lies on the same axis as `side`. The model fits an
    axis whether or not there is one, so a side is never a person's politics.
    `preferred_label_` is the label that the fit treated as preferred.
    """

    name = "confirmation-bias"
    title = "Confirmation-bias EM"
    references = (cited.CONFIRMATION_BIAS,)
    description = (
        "Learns which side each worker and item is on, and discounts votes "
        "that only reflect whether the worker agrees with the item."
    )
    binary_only = True
    is_standard = True
    is_run_with_copies_merged = True

    preferred_label: str | float | None = parameters.preferred_label()
    allow_noise: bool = parameters.parameter(
        True,
        "Let a worker be careless, or ignore the items, without being biased. "
        "Turn it off for the paper's own model.",
    )
    tol: float = parameters.tolerance(1e-3)

    def estimate(self, votes: Votes) -> Estimate:
        sides = first_sides(votes)
        fit, scores, converged = self.fit_items(votes, sides)
        judged = fit.judge_workers(votes, self.allow_noise)
        if self.allow_noise and len(votes) < FEW_VOTES * votes.has_votes.sum():
            papers = replace(self, allow_noise=False, progress=lambda _: self._report(1))
            rival, settled = papers._fit(votes, sides, fit.preferred, -np.inf, span=(1, 1))
            rejudged = rival.judge_workers(votes, allow_noise=True)
            by_chance = DECISIVE_EVIDENCE + GAIN_PER_WORKER * votes.has_voted.sum()
            if rejudged.score > judged.score + by_chance:
                fit, scores, converged, judged = rival, rival.scores, settled, rejudged
        named = self.preferred_label not in (None, "")
        reason = "" if named else ", because the other way round fits the votes no better"
        self.preferred_label_ = votes.labels.tolist()[fit.preferred]
        return Estimate(
            probas=votes.with_gold(softmax(scores.totals(votes))),
            scores=scores,
            vote_weights=judged.vote_weights,
            items={"slant": fit.means[1].astype(float).clip(0, 1)},
            workers=worker_types.describe(judged.workers),
            converged=converged,
            evidence=fit.evidence,
            summary=(
                "Votes were weighed by each worker's confirmation bias and side. "
                f"'{self.preferred_label_}' was taken as the label people give to what they "
                f"agree with{reason}."
            ),
        )

    def fit_items(
        self, votes: Votes, sides: Floats, to_beat: float = -np.inf
    ) -> tuple[BiasFit, Scores, bool]:
        """Fit the model, giving up early if its evidence cannot reach `to_beat`."""
        if self.preferred_label in (None, ""):
            return self._fit_both_ways(votes, sides, to_beat)
        preferred = votes.position_of(self.preferred_label, "preferred label")
        fit, converged = self._fit(votes, sides, preferred, to_beat, span=(0, 1))
        return fit, fit.scores, converged

    def _fit_both_ways(
        self, votes: Votes, sides: Floats, to_beat: float
    ) -> tuple[BiasFit, Scores, bool]:
        commoner = int(votes.worker_counts.sum(axis=0).argmax())
        first, first_converged = self._fit(votes, sides, commoner, to_beat, span=(0, 0.5))
        to_beat = max(to_beat, first.evidence - DECISIVE_EVIDENCE)
        second, second_converged = self._fit(votes, sides, 1 - commoner, to_beat, span=(0.5, 1))
        if np.isclose(first.evidence, second.evidence, rtol=1e-6, atol=1e-4):
            # The votes look the same with the labels swapped, so neither label may win by name.
            return first, Blend([(0.5, first.scores), (0.5, second.scores)]), first_converged
        if first.evidence > second.evidence:
            return first, first.scores, first_converged
        return second, second.scores, second_converged

    def _fit(
        self, votes: Votes, sides: Floats, preferred: int, to_beat: float, span: tuple[float, float]
    ) -> tuple[BiasFit, bool]:
        def while_promising() -> Iterator[BiasFit]:
            previous = -np.inf
            for done, fit in enumerate(bias_grid.rounds(votes, preferred, sides, self.allow_noise)):
                yield fit
                # Rounds gain less and less, so going on at the latest pace is a generous hope.
                if (
                    done > 2
                    and fit.evidence + abs(fit.evidence - previous) * HOPEFUL_ROUNDS < to_beat
                ):
                    return
                previous = fit.evidence

        return self._converge(while_promising(), span)

    def _neutral(self, votes: Votes) -> Estimate:
        self.preferred_label_ = self.preferred_label
        estimate = super()._neutral(votes)
        estimate.items = {"slant": np.full(votes.n_tasks, 0.5)}
        estimate.workers = worker_types.describe(
            worker_types.unknown(votes.n_workers, self.allow_noise)
        )
        return estimate
