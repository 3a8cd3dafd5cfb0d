"""The models that `auto` consults: their scores on one scale, and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from scipy.special import expit, logit

from aggregation.methods.auto.cautious import share_of_caution
from aggregation.methods.auto.recipes import (
    CAUTIOUS,
    DIFFICULTY,
    GUESSING,
    SCALE,
    Model,
    Recipe,
    dawid_skene,
)
from aggregation.methods.auto.state import State, saved, start_of
from aggregation.methods.base import Estimate, Progress
from aggregation.methods.confirmation_bias import DECISIVE_EVIDENCE, ConfirmationBias
from aggregation.methods.numerics import level
from aggregation.methods.resuming import ResumableMethod
from aggregation.methods.scores import Blend, Scores
from aggregation.methods.sides import first_sides
from aggregation.votes import Floats, Votes

BIAS_MODEL = "a model of bias and carelessness"
LEARNS_FROM_GOLD = dawid_skene(5)
# Both evidences are approximate: simulated crowds without sides show leads of about this size.
EVIDENCE_ERROR = 5


@dataclass(frozen=True)
class Opinion:
    """One model's scores, which `factor` brings to the panel's scale."""

    model: str
    source: Scores
    raw: Floats  # (tasks, labels) the source's totals, centred on 0
    factor: Floats | float = 1  # for all tasks, or as (tasks, 1)
    weight: float = 1
    converged: bool = True
    evidence: float = -np.inf
    items: dict[str, Any] = field(default_factory=dict)

    @property
    def scores(self) -> Floats:
        return self.raw * self.factor


def pool(opinions: Sequence[Opinion]) -> tuple[Floats, Blend]:
    """Average in logs, so that each vote's part in the result is the sum of its parts in each."""
    scores = np.sum([each.weight * each.scores for each in opinions], axis=0)
    return scores, Blend([(each.weight * each.factor, each.source) for each in opinions])


@dataclass
class Panel:
    """No opinion on a checked item rests on that item's gold label, so checks can judge them."""

    votes: Votes
    preferred_label: Any
    n_iter: int
    tol: float
    progress: Progress
    earlier: State = field(default_factory=dict)
    _fits: dict[Model, Opinion] = field(default_factory=dict)

    def opinions(self, recipe: Recipe) -> list[Opinion]:
        """Fit the recipe's models. The weights sum to 1."""
        redundancy = recipe.redundancy(self.votes.task_counts.sum(axis=1, keepdims=True))
        if not (caution := share_of_caution(self.votes)):
            return self._weighed(recipe, redundancy)
        cautious = replace(
            self._fit(CAUTIOUS, self.votes, 0, 0), factor=1 / redundancy, weight=caution
        )
        rest = self._weighed(recipe, redundancy) if caution < 1 else []
        return [cautious, *(replace(each, weight=each.weight * (1 - caution)) for each in rest)]

    def _weighed(self, recipe: Recipe, redundancy: Floats) -> list[Opinion]:
        ends = np.linspace(0, 0.5, len(recipe.models) + 1)
        fits = [*map(self.fit, recipe.models, ends, ends[1:]), *self._taught_by_gold]
        opinions = [replace(each, factor=1 / redundancy) for each in fits]
        spread = self._usual_spread(opinions)
        weights = np.ones(len(opinions))
        if SCALE in recipe.models:
            guessing = np.flatnonzero([model.expects_guessing for model in recipe.models])
            weights[guessing] = self._off_the_scale()
        bias = self._confirmation_bias(recipe, redundancy) if self.votes.n_labels == 2 else []
        weights *= (1 - sum(each.weight for each in bias)) / weights.sum()
        return [*map(self._level, opinions, repeat(spread), weights), *bias]

    def fit(self, model: Model, start: float = 1, end: float = 1) -> Opinion:
        """Fit one model, once. It stands for `start` to `end` of the whole progress."""
        if model not in self._fits:
            self._fits[model] = self._fit(model, self._blind, start, end)
        return self._fits[model]

    def _fit(self, model: Model, votes: Votes, start: float, end: float) -> Opinion:
        method = model.method(**dict(model.options), **self._options(start, end))
        if isinstance(method, ResumableMethod):
            method.start = start_of(model, self.earlier, votes)
        return self._opinion(model.title, method.estimate(votes))

    @property
    def state(self) -> State:
        """Fits that few votes could be compared in are no place to start from."""
        fits = {} if share_of_caution(self.votes) else self._fits
        return saved(self.votes, {model: each.source for model, each in fits.items()})

    @cached_property
    def _taught_by_gold(self) -> list[Opinion]:
        if not len(self.votes.checked):
            return []
        return [self._fit(LEARNS_FROM_GOLD, self.votes, 0.5, 0.6)]

    def _usual_spread(self, opinions: list[Opinion]) -> float:
        """The first model's, unless gold has decided what the votes alone leave wide open."""
        taught = opinions[len(opinions) - len(self._taught_by_gold) :]
        return max(map(self._spread, [opinions[0], *taught]))

    def _level(self, opinion: Opinion, spread: float, weight: float) -> Opinion:
        """Give every model the same spread, so that none wins by overconfidence."""
        own = self._spread(opinion)
        stretch = spread / own if own > 1e-5 else 0
        return replace(opinion, factor=opinion.factor * stretch, weight=weight)

    def _off_the_scale(self) -> float:
        """Return the chance that workers who keep to one label guess, and are not just lenient.

        Taken for guesses, the votes of lenient raters would leave each item to its harshest.
        """
        lead = self.fit(GUESSING).evidence - self.fit(SCALE).evidence
        return float(expit(lead / EVIDENCE_ERROR))

    def _confirmation_bias(self, recipe: Recipe, redundancy: Floats) -> list[Opinion]:
        """Weigh the model by how much better it explains the votes than a rival with no sides."""
        discount = max(self._mean(redundancy).item(), EVIDENCE_ERROR)
        lead = (self._sided.evidence - self.fit(DIFFICULTY, 0.6, 0.6).evidence) / discount
        named = self.preferred_label not in (None, "")
        prior = recipe.bias_if_named if named else recipe.bias_if_unnamed
        weight = float(expit(logit(prior) + lead))
        # Where the model holds, it has already explained why workers agree.
        factor = 1 / (weight + (1 - weight) * redundancy)
        return [replace(self._sided, factor=factor, weight=weight)]

    @cached_property
    def _sided(self) -> Opinion:
        discount = max(len(self.votes) / self.votes.has_votes.sum(), EVIDENCE_ERROR)
        to_beat = self.fit(DIFFICULTY, 0.6, 0.6).evidence - DECISIVE_EVIDENCE * discount
        model = ConfirmationBias(preferred_label=self.preferred_label, **self._options(0.6, 1))
        fit, scores, converged = model.fit_items(self._blind, first_sides(self._blind), to_beat)
        raw = level(scores.totals(self.votes))
        return Opinion(BIAS_MODEL, scores, raw, converged=converged, evidence=fit.evidence)

    @cached_property
    def _blind(self) -> Votes:
        if not len(self.votes.checked):
            return self.votes
        return replace(self.votes, gold=np.full_like(self.votes.gold, -1))

    def _opinion(self, model: str, fit: Estimate) -> Opinion:
        # The probabilities give the scores back, unless many votes have rounded one to 0.
        is_whole = fit.probas.min() > 1e-300
        raw = level(np.log(fit.probas) if is_whole else fit.scores.totals(self.votes))
        return Opinion(
            model, fit.scores, raw, converged=fit.converged, evidence=fit.evidence, items=fit.items
        )

    def _spread(self, opinion: Opinion) -> float:
        return float(np.sqrt(self._mean(opinion.scores**2).sum()))

    def _mean(self, values: Floats) -> Floats:
        return self.votes.has_votes @ values / self.votes.has_votes.sum()

    def _options(self, start: float, end: float) -> dict[str, Any]:
        """Options for a fit that stands for `start` to `end` of the whole progress."""
        return {
            "n_iter": self.n_iter,
            "tol": self.tol,
            "progress": lambda done: self.progress(start + (end - start) * done),
        }
