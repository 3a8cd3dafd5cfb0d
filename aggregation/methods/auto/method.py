"""`auto` itself: pools the panel's opinions, explains the result and suggests checks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from aggregation.methods import parameters
from aggregation.methods.auto.checks import correction
from aggregation.methods.auto.graded import rating_columns
from aggregation.methods.auto.hints import Given, Hints, Texts
from aggregation.methods.auto.panel import LEARNS_FROM_GOLD, Panel, pool
from aggregation.methods.auto.pooled import pooled_counts
from aggregation.methods.auto.prior import learn
from aggregation.methods.auto.recipes import SCALE, recipe_for
from aggregation.methods.auto.value import vote_values
from aggregation.methods.base import Estimate, IterativeMethod, choose_labels, either
from aggregation.methods.dawid_skene import vote_rates
from aggregation.methods.numerics import log_likelihood_ratios, softmax
from aggregation.methods.scores import Blend
from aggregation.methods.ties import level_ties
from aggregation.scales import order_of, values_of
from aggregation.votes import Floats, Gold, Votes

State = dict[str, pd.DataFrame]

# The summary leaves out a model that has less of the weight than this.
WORTH_NAMING = 0.02


@dataclass(kw_only=True, eq=False)
class Auto(IterativeMethod):
    """A weighted average of models. `model_weights_` holds each one's share before checks."""

    name = "auto"
    title = "Automatic"
    description = (
        "Blends several models of the crowd, weighed by the votes and by any items you check, "
        "so that you need not choose one."
    )
    is_standard = True
    other_options = (*IterativeMethod.other_options, "warm_start")

    preferred_label: str | float | None = parameters.preferred_label()
    ordered: bool = parameters.parameter(
        False, "The labels are a scale. Use their order, and give each item a mean rating."
    )
    tol: float = parameters.tolerance(1e-3)
    merge_copies: bool = parameters.merging(True)

    warm_start: bool = False

    def fit(
        self,
        votes: pd.DataFrame | None = None,
        gold: Gold | None = None,
        texts: Texts | None = None,
        predictions: pd.DataFrame | None = None,
        *,
        start: State | None = None,
        data: pd.DataFrame | None = None,
        true_labels: Gold | None = None,
    ) -> Self:
        """Fit votes, with `texts` by task and models' `predictions` (task, worker, label).

        `start` is an earlier fit's `state_`, which saves time.
        """
        frame, known = either(votes=votes, data=data), either(gold=gold, true_labels=true_labels)
        given = Given.checked(texts, predictions)
        encoded = self._encode(frame, known, given.tasks)
        self.state_: State = {}
        hints = given.encode(encoded)
        self.hint_weights_ = pd.Series(0.0, hints.names if hints else [], name="weight")
        self._fit_encoded(encoded, partial(self.estimate, hints=hints))
        if hints and "label_from_votes" not in self.items_:
            self.items_["label_from_votes"] = self.labels_
        return self

    def estimate(self, votes: Votes, hints: Hints | None = None) -> Estimate:
        if self.preferred_label not in (None, ""):
            votes.position_of(self.preferred_label, "preferred label")
        recipe = recipe_for(votes.n_labels, self.ordered)
        panel = Panel(votes, self.preferred_label, self.n_iter, self.tol, self._report)
        opinions = panel.opinions(recipe)
        scores, blend = pool(opinions)
        checks = correction(scores, [each.scores for each in opinions], votes, recipe)
        alone = votes.with_gold(softmax(scores + checks))
        self.state_ = {"items": pd.DataFrame(alone).add_prefix("p").assign(task=votes.tasks)}

        by_model = pd.Series([each.weight for each in opinions], [each.model for each in opinions])
        self.model_weights_ = (
            by_model.groupby(level=0).sum().sort_values(ascending=False).rename("weight")
        )
        counts = pooled_counts(votes, alone, **dict(LEARNS_FROM_GOLD.options))
        estimate = Estimate(
            probas=alone,
            scores=replace(blend, others={"checks": checks}),
            items=panel.fit(SCALE).items if self.ordered else {},
            vote_weights=log_likelihood_ratios(vote_rates(counts)),
            converged=all(each.converged for each in opinions if each.weight >= WORTH_NAMING),
            summary=_summarise(self.model_weights_, int(votes.has_votes[votes.checked].sum())),
        )
        if hints is None:
            return estimate
        prior = learn(hints, votes, scores + checks, recipe)
        self.hint_weights_ = pd.Series(prior.worth, hints.names, name="weight")
        level_ties(votes, alone)
        from_votes = choose_labels(votes, alone, votes.has_votes > 0)
        together = prior.factor * (scores + checks) + sum(prior.parts.values())
        return replace(
            estimate,
            probas=votes.with_gold(softmax(together)),
            scores=Blend([(prior.factor, estimate.scores)], prior.parts),
            items=estimate.items | {"label_from_votes": from_votes},
            hinted=prior.is_hinted,
            summary=f"{estimate.summary} {_summarise_hints(hints, prior.worth)}".strip(),
        )

    def suggest_gold(self, n: int = 5, among: Iterable[Any] | None = None) -> list[Any]:
        """Return the ids of up to `n` unchecked tasks, the most worth checking first.

        These are the closest calls: they show where the threshold lies, and the models
        disagree on them. Tasks with no votes teach nothing about the crowd, and come last.
        """
        parameters.Parameter(int, 5, "", minimum=0).check("n", n)
        ranked = np.sort(self.probas_.to_numpy(), axis=1)
        lead = np.diff(ranked[:, -2:], axis=1).sum(axis=1).round(9)
        leads = pd.Series(np.where(self.items_["votes"] > 0, lead, 2), index=self.probas_.index)
        leads = leads[self._unchecked]
        if among is not None:
            leads = leads[leads.index.isin(list(among))]
        return leads.nsmallest(n).index.tolist()

    def suggest_votes(self, n: int, among: Iterable[Any] | None = None) -> list[Any]:
        """Return the ids of up to `n` tasks where one more vote helps most, the best first."""
        parameters.Parameter(int, 5, "", minimum=0).check("n", n)
        values = self.vote_values_[self._unchecked]
        if among is not None:
            values = values[values.index.isin(list(among))]
        return values.nlargest(n).index.tolist()

    def _neutral(self, votes: Votes) -> Estimate:
        self.model_weights_ = pd.Series(name="weight", dtype=float)
        estimate = super()._neutral(votes)
        if self.ordered:
            only = estimate.probas @ values_of(votes.labels)
            estimate.items = rating_columns(votes, only, only, only)
        return estimate

    def _classes(self, votes: pd.DataFrame) -> Sequence[Any] | None:
        return order_of(votes, self.labels) if self.ordered else self.labels

    def _publish(self, votes: Votes, estimate: Estimate) -> None:
        super()._publish(votes, estimate)
        self._unchecked = votes.gold < 0
        values = vote_values(
            votes, self.probas_.to_numpy(), recipe_for(votes.n_labels, self.ordered)
        )
        self.vote_values_ = pd.Series(values, index=votes.tasks, name="vote_value")


def _summarise(weights: pd.Series, n_checked: int) -> str:
    *most, last = (f"{model} ({w:.0%})" for model, w in weights[weights >= WORTH_NAMING].items())
    models = f"{', '.join(most)} and {last}" if most else last
    items = "1 checked item" if n_checked == 1 else f"{n_checked:,} checked items"
    corrected = f", and were corrected by {items}" if n_checked else ""
    return f"The labels come from {models}{corrected}."


def _summarise_hints(hints: Hints, worth: Floats) -> str:
    sentences = []
    if len(hints.models):
        trusted = np.count_nonzero(worth[: len(hints.models)])
        sentences.append(f"The votes bore out {trusted} of {len(hints.models)} outside models.")
    if hints.text is not None:
        sentences.append(
            f"An item's text counted for about {worth[-1]:.1f} votes."
            if worth[-1]
            else "The texts did not predict the votes, so they were not used."
        )
    return " ".join(sentences)
