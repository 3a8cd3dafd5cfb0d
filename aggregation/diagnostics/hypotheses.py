"""Two hypotheses about an ordinary worker, with sides and without, and the choice between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from aggregation.diagnostics.mixture import (
    COIN_FLIPPER,
    CONTRARIAN,
    KINDS,
    Hypothesis,
    Mixture,
    fit_mixture,
)
from aggregation.diagnostics.sides import look_for_sides
from aggregation.diagnostics.verdicts import LEAST_ODDS, has_opposed_camp, likeliest_kind
from aggregation.methods.base import Progress
from aggregation.methods.bias_grid import distance, preferred_chance
from aggregation.methods.confirmation_bias import ConfirmationBias
from aggregation.methods.numerics import normalize
from aggregation.votes import Floats, Votes

# Without sides, in probits. An item's signal is toward the second label: clear, typical or faint.
SKILLS = np.array([0.3, 0.45, 0.6, 0.8, 1, 1.3, 1.7, 2.3])
THRESHOLDS = np.array([-1.7, -1.2, -0.8, -0.5, -0.25, 0, 0.25, 0.5, 0.8, 1.2, 1.7])
SIGNALS = np.array([-1.8, -1, -0.3, 0.3, 1, 1.8])
LEAST_DISCRIMINATION = 0.2

# With sides, as in the confirmation-bias model.
AXIS = np.linspace(0, 1, 5)
BIASES = np.array([0.1, 0.35, 0.6, 0.8, 0.97])
STRICTNESS = np.array([1, 2, 3.5])
LAPSE = 0.04
STARTING_ROUNDS = 15

# The most that the hypothesis with sides gains by chance, in log-likelihood.
CHANCE_GAIN_PER_WORKER, CHANCE_GAIN_PER_VOTE = 0.5, 0.004


@dataclass(frozen=True)
class Weighing:
    main: Mixture  # the hypothesis that describes the crowd
    sided: Mixture | None  # given wherever a verdict might be no more than a minority view
    hidden_sides: bool
    opposed_camp: bool


def weigh_hypotheses(votes: Votes, preferred_label: Any, report: Progress) -> Weighing:
    if not len(votes):
        evidence = np.zeros((votes.n_workers, len(KINDS)))
        nothing = Mixture(evidence, np.full(len(KINDS), 1 / len(KINDS)), second=np.empty(0))
        return Weighing(nothing, None, hidden_sides=False, opposed_camp=False)
    plain = fit_without_sides(votes)
    if not votes.worker_counts.any(axis=0).all():
        return Weighing(plain, None, hidden_sides=False, opposed_camp=False)
    report(0.2)
    test = look_for_sides(votes)
    report(0.5)

    # The fit has local optima. Contrarians can capture the bias model's axis, and strong sides
    # can capture the test's first scale, so each start mends the other's weakness.
    preferred = votes.position_of(preferred_label, "preferred label")
    # The paper's model makes the bolder start, since it cannot put a small side down to noise.
    bold = ConfirmationBias(
        preferred_label=preferred_label, allow_noise=False, n_iter=STARTING_ROUNDS
    ).estimate(votes)
    position = _ranks(test.position)
    starts = [(bold.probas[:, 1], bold.items["slant"]), (position, _ranks(test.slant))]
    if np.isin(likeliest_kind(plain, LEAST_ODDS), [COIN_FLIPPER, CONTRARIAN]).any():
        # These may be a small side, and the first scale only the large side's view.
        starts.append((_ranks(normalize(votes.task_counts)[:, 1]), position))
    sided = max((_fit_with_sides(votes, preferred, *s) for s in starts), key=lambda fit: fit.score)

    by_chance = CHANCE_GAIN_PER_WORKER * votes.n_workers + CHANCE_GAIN_PER_VOTE * len(votes)
    gain = (sided.score - plain.score) / by_chance
    opposed_camp = has_opposed_camp(votes, plain)
    suspected = test.found or gain > 0.5
    return Weighing(
        main=sided if gain > (0.5 if test.found else 1) else plain,
        sided=sided if suspected else None,
        hidden_sides=test.found or gain > 2,
        opposed_camp=opposed_camp,
    )


def fit_without_sides(votes: Votes) -> Mixture:
    traits = np.indices((len(SKILLS), len(THRESHOLDS))).reshape(2, -1)
    skill, threshold = SKILLS[traits[0], None], THRESHOLDS[traits[1], None]
    chances = scipy.special.ndtr(skill * SIGNALS - threshold).clip(1e-3, 1 - 1e-3)
    kept = chances @ (np.sign(SIGNALS) * (abs(SIGNALS) == 1)) >= LEAST_DISCRIMINATION
    truth = (SIGNALS > 0).astype(int)
    start = votes.with_gold(normalize(votes.task_counts))[:, truth]
    start *= np.where(abs(SIGNALS) == 1, 8, 1)
    return fit_mixture(votes, Hypothesis(chances[kept], traits[:, kept], truth), normalize(start))


def _fit_with_sides(votes: Votes, preferred: int, second: Floats, slants: Floats) -> Mixture:
    """`second` and `slants` are first guesses at each item's truth and slant."""
    truth, slant = np.repeat([0, 1], len(AXIS)), np.tile(AXIS, 2)
    traits = np.indices((len(AXIS), len(BIASES), len(STRICTNESS))).reshape(3, -1)
    side, bias, a = AXIS[traits[0], None], BIASES[traits[1], None], STRICTNESS[traits[2], None]
    agree = preferred_chance(distance(side, bias, slant, truth != preferred), a, LAPSE)
    chances = 1 - agree if preferred == 0 else agree
    start = np.stack([1 - second, second], axis=1)[:, truth]
    start *= np.exp(-((slants[:, None] - slant) ** 2) / 0.05)
    return fit_mixture(votes, Hypothesis(chances, traits, truth), normalize(start))


def _ranks(values: Floats) -> Floats:
    return (pd.Series(values.round(6)).rank().to_numpy() - 0.5) / len(values)
