"""`auto` itself: pools the panel's opinions, adds the hints, and suggests checks and votes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from aggregation.methods import parameters
from aggregation.methods.auto import citing, state, summary
from aggregation.methods.auto.checks import correction
from aggregation.methods.auto.graded import rating_columns
from aggregation.methods.auto.hints import Given, Hints, Texts
from aggregation.methods.auto.panel import LEARNS_FROM_GOLD, Panel, pool
from aggregation.methods.auto.pooled import pooled_counts
from aggregation.methods.auto.prior import learn
from aggregation.methods.auto.recipes import SCALE, Recipe, recipe_for
from aggregation.methods.auto.summary import WORTH_NAMING
from aggregation.methods.auto.text import TextModel
from aggregation.methods.auto.value import vote_values
from aggregation.methods.base import Estimate, IterativeMethod, choose_labels, either
from aggregation.methods.dawid_skene import vote_rates
from aggregation.methods.numerics import log_likelihood_ratios, softmax, widened
from aggregation.methods.scores import Blend, OnSomeTasks
from aggregation.methods.ties import level_ties
from aggregation.references import Reference
from aggregation.scales import order_of, values_of
from aggregation.votes import Floats, Gold, Votes, gold_series, positions

FROM_VOTES = "label_from_votes"


@dataclass(kw_only=True, eq=False)
class Auto(IterativeMethod):
    """A weighted average of models. With `warm_start`, each fit starts from the last. `fit` adds:

    model_weights_       Series by model of the crowd: its share, before checks
    text_weight_         how many typical votes an item's text counts for
    prediction_weights_  Series by outside model: the same for its label
    vote_values_         Series by task: what one more vote is worth
    state_               frames that a later fit can `start` from
    """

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
    # Kept between warm fits.
    _text: TextModel | None = field(default=None, init=False, repr=False)

    @classmethod
    def references_for(cls, summary: str) -> tuple[Reference, ...]:
        return citing.named_in(summary)

    def fit(
        self,
        votes: pd.DataFrame | None = None,
        gold: Gold | None = None,
        texts: Texts | None = None,
        predictions: pd.DataFrame | None = None,
        *,
        start: state.State | None = None,
        data: pd.DataFrame | None = None,
        true_labels: Gold | None = None,
    ) -> Self:
        """Fit votes, with any `texts` by task and models' `predictions` (task, worker, label).

        `start` is an earlier fit's `state_`, which saves rounds.
        """
        frame, known = either(votes=votes, data=data), either(gold=gold, true_labels=true_labels)
        state.check(start)
        if start is None and self.warm_start:
            start = getattr(self, "state_", None)
        given = Given.checked(texts, predictions)
        encoded = self._encode(frame, known, given.tasks)
        hints = given.encode(encoded, self._text, has_all_labels=self.labels is not None)
        self._text = hints.text if hints and self.warm_start else None
        self._answered = gold_series(known).index
        self.text_weight_ = 0.0
        self.prediction_weights_ = pd.Series(0.0, hints.models if hints else [], name="weight")
        self._fit_encoded(encoded, partial(self.estimate, hints=hints, start=start))
        if hints and FROM_VOTES not in self.items_:
            self.items_[FROM_VOTES] = self.labels_
        return self

    def estimate(
        self, votes: Votes, hints: Hints | None = None, start: state.State | None = None
    ) -> Estimate:
        if self.preferred_label not in (None, ""):
            votes.position_of(self.preferred_label, "preferred label")
        if hints is None:
            return self._from_votes(votes, start)[0]
        # The votes are fitted as if the items that only the hints name were not there.
        rows = np.flatnonzero(votes.times_asked)
        asked = votes.only(rows)
        alone, scores = self._from_votes(asked, start)
        level_ties(asked, alone.probas)
        widen = partial(widened, rows=rows, size=votes.n_tasks)
        from_votes = choose_labels(votes, widen(alone.probas), votes.has_votes > 0)

        prior = learn(hints, votes, widen(scores), self._recipe(votes))
        self.text_weight_, self.prediction_weights_ = prior.text_weight, prior.model_weights
        ratings = {name: widen(column, fill=np.nan) for name, column in alone.items.items()}
        return replace(
            alone,
            probas=votes.with_gold(softmax(prior.scores)),
            scores=Blend([(prior.factor, OnSomeTasks(alone.scores, rows))], prior.parts),
            items=ratings | {FROM_VOTES: from_votes},
            hinted=prior.is_hinted,
            summary=" ".join([alone.summary, *summary.of_hints(hints, prior, votes)]),
        )

    def _from_votes(self, votes: Votes, start: state.State | None) -> tuple[Estimate, Floats]:
        """Return the panel's estimate, and its scores (tasks, labels)."""
        recipe = self._recipe(votes)
        panel = Panel(votes, self.preferred_label, self.n_iter, self.tol, self._report, start or {})
        opinions = panel.opinions(recipe)
        scores, blend = pool(opinions)
        checks = correction(scores, [each.scores for each in opinions], votes, recipe)
        probas = votes.with_gold(softmax(scores + checks))

        by_model = pd.Series([each.weight for each in opinions], [each.model for each in opinions])
        self.model_weights_ = (
            by_model.groupby(level=0).sum().sort_values(ascending=False).rename("weight")
        )
        self.state_ = panel.state
        counts = pooled_counts(votes, probas, **dict(LEARNS_FROM_GOLD.options))
        estimate = Estimate(
            probas=probas,
            scores=replace(blend, others={"checks": checks}),
            items=panel.fit(SCALE).items if self.ordered else {},
            vote_weights=log_likelihood_ratios(vote_rates(counts)),
            converged=all(each.converged for each in opinions if each.weight >= WORTH_NAMING),
            summary=summary.of_panel(
                self.model_weights_, int(votes.has_votes[votes.checked].sum())
            ),
        )
        return estimate, scores + checks

    def suggest_gold(self, n: int = 5, among: Iterable[Any] | None = None) -> list[Any]:
        """Return the ids of up to `n` unchecked tasks, the most worth checking first.

        These are the closest calls: they show where the threshold lies, and the models
        disagree on them. Tasks with no votes teach nothing about the crowd, and come last.
        """
        ranked = np.sort(self.probas_.to_numpy(), axis=1)
        lead = np.diff(ranked[:, -2:], axis=1).sum(axis=1).round(9)
        leads = pd.Series(np.where(self.items_["votes"] > 0, lead, 2), index=self.probas_.index)
        return self._best(-leads, n, among)

    def suggest_votes(self, n: int, among: Iterable[Any] | None = None) -> list[Any]:
        """Return the ids of up to `n` unchecked tasks where one more vote helps most, best first.

        A task in `among` that the fit has never heard of has no votes, and so comes first.
        """
        if among is None:
            return self._best(self.vote_values_, n, None)
        offered = pd.Index(list(among)).unique()
        unheard = offered[positions(self.vote_values_.index, offered) < 0]
        unheard = unheard[~unheard.isin(self._answered)]
        return [*unheard.tolist(), *self._best(self.vote_values_, n, offered)][:n]

    def _best(self, values: pd.Series, n: int, among: Iterable[Any] | None) -> list[Any]:
        parameters.Parameter(int, 5, "", minimum=0).check("n", n)
        is_open = self._unchecked
        if among is not None:
            is_open = is_open & np.isin(
                np.arange(len(values)), positions(values.index, pd.Index(list(among)))
            )
        return values[is_open].nlargest(n).index.tolist()

    def _recipe(self, votes: Votes) -> Recipe:
        return recipe_for(votes.n_labels, self.ordered)

    def _neutral(self, votes: Votes) -> Estimate:
        self.model_weights_ = pd.Series(name="weight", dtype=float)
        self.state_ = {}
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
        values = vote_values(votes, self.probas_.to_numpy(), self._recipe(votes))
        self.vote_values_ = pd.Series(values, index=votes.tasks, name="vote_value")
