"""The constants of `auto`. benchmarks/auto_constants.py chooses them by leaving data sets out."""

from dataclasses import dataclass, field, replace
from typing import Any

from aggregation.methods.auto.graded import GradedResponse
from aggregation.methods.auto.guessing import EffortOrGuess
from aggregation.methods.auto.pooled import PooledDawidSkene
from aggregation.methods.auto.trait import LatentTrait
from aggregation.methods.base import IterativeMethod
from aggregation.methods.ebcc import EBCC


@dataclass(frozen=True)
class Model:
    title: str
    method: type[IterativeMethod] = field(repr=False)
    options: tuple[tuple[str, Any], ...] = ()


def dawid_skene(crowd_votes: float) -> Model:
    return Model("Dawid-Skene", PooledDawidSkene, (("crowd_votes", crowd_votes),))


def effort_or_guess(formula_votes: float) -> Model:
    return Model("an effort-or-guess model", EffortOrGuess, (("formula_votes", formula_votes),))


DIFFICULTY = Model("an item-difficulty model", LatentTrait)
SCALE = Model("an ordered-scale model", GradedResponse)
GUESSING = effort_or_guess(float("inf"))
SUBTYPES = Model("EBCC", EBCC, (("subtypes", 3),))


@dataclass(frozen=True)
class Recipe:
    models: tuple[Model, ...]
    # Real workers share mistakes, so n votes on an item are worth n / (1 + correlation * (n - 1)).
    correlation: float
    # The confirmation-bias model's weight before any vote is seen. Naming a preferred label says
    # that the question is of its kind.
    bias_if_named: float = 0
    bias_if_unnamed: float = 0
    # Prior standard deviations of what checks do: scale the scores, and shift each label.
    check_scale: float = 0.2
    check_shift: float = 0.1


TWO_LABELS = Recipe(
    models=(dawid_skene(2), DIFFICULTY, SUBTYPES),
    correlation=0.4,
    bias_if_named=0.75,
    bias_if_unnamed=0.05,
)
MORE_LABELS = Recipe(
    models=(dawid_skene(5), effort_or_guess(20), GUESSING),
    correlation=0.4,
)
ORDERED_LABELS = replace(MORE_LABELS, models=(*MORE_LABELS.models, SCALE))


def recipe_for(n_labels: int, ordered: bool) -> Recipe:
    if n_labels == 2:
        return TWO_LABELS
    return ORDERED_LABELS if ordered else MORE_LABELS
