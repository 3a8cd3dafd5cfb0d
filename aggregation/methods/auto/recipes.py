"""The constants of `auto`. benchmarks/auto_constants.py chooses them by leaving data sets out."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from aggregation.methods.auto.cautious import CautiousDawidSkene
from aggregation.methods.auto.graded import GradedResponse
from aggregation.methods.auto.guessing import EffortOrGuess
from aggregation.methods.auto.pooled import PooledDawidSkene
from aggregation.methods.auto.trait import LatentTrait
from aggregation.methods.base import IterativeMethod
from aggregation.methods.ebcc import EBCC
from aggregation.votes import Floats, Ints


@dataclass(frozen=True)
class Model:
    title: str
    method: type[IterativeMethod] = field(repr=False)
    options: tuple[tuple[str, Any], ...] = ()
    # Whether it takes a worker who keeps to one label for a guesser.
    expects_guessing: bool = field(default=False, repr=False)

    @property
    def key(self) -> str:
        return "-".join([self.method.__name__, *(str(value) for _, value in self.options)])


def dawid_skene(crowd_votes: float) -> Model:
    return Model("Dawid-Skene", PooledDawidSkene, (("crowd_votes", crowd_votes),))


def effort_or_guess(formula_votes: float) -> Model:
    options = (("formula_votes", formula_votes),)
    return Model("an effort-or-guess model", EffortOrGuess, options, expects_guessing=True)


DIFFICULTY = Model("an item-difficulty model", LatentTrait)
SCALE = Model("an ordered-scale model", GradedResponse)
GUESSING = effort_or_guess(float("inf"))
CAUTIOUS = Model("a model for single votes", CautiousDawidSkene, (("crowd_votes", 5),))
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
    # Hints share the crowd's mistakes, and most of all a text model that learned from its votes.
    # They are divided by these powers of the redundancy, and this share of them adds to it.
    text_fade: float = 0.75
    models_fade: float = 0.25
    hint_overlap: float = 0.25

    def redundancy(self, received: Floats | Ints) -> Floats:
        """How many of an item's votes it takes to match one independent vote."""
        return 1 + self.correlation * np.maximum(received - 1, 0)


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
