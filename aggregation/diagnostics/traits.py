"""Each worker's lean and discrimination, from how often they give the second label.

With `hit` the rate at which they give it when it is true, and `slip` the rate when it is not:
discrimination is `hit - slip` and lean is `hit + slip - 1`. Neither depends on how many items of
each kind the worker happened to see.
"""

import numpy as np

from aggregation.adaptive import SAMPLED, clarity, stage_means, stages
from aggregation.diagnostics.hypotheses import fit_without_sides
from aggregation.intervals import Z, with_interval
from aggregation.methods.logistic import information, invert, solve
from aggregation.votes import Floats, Ints, Votes

LEVELS = np.linspace(0, 1, 21)
STEPS = 10


def lean_and_discrimination(votes: Votes, second: Floats) -> dict[str, Floats]:
    """`second` is, for each vote, the chance that the second label is true of its item."""
    level = np.rint(second * (len(LEVELS) - 1)).astype(int)
    cells = votes.n_workers * 2 * len(LEVELS)
    counts = np.bincount(votes.answer * len(LEVELS) + level, minlength=cells)
    counts = counts.reshape(votes.n_workers, 2, len(LEVELS)).astype(float)
    # One imaginary vote for each label on each kind of item, as in Agresti and Caffo's interval.
    counts[:, :, [0, -1]] += 1
    against, toward = counts[:, 0], counts[:, 1]

    mix = np.stack([1 - LEVELS, LEVELS])
    rates = np.full((votes.n_workers, 2), 0.5)  # slip, hit
    for _ in range(STEPS):
        chance = rates @ mix
        gradient = (toward / chance - against / (1 - chance)) @ mix.T
        covariance = invert(information(toward / chance**2 + against / (1 - chance) ** 2, mix))
        step = solve(covariance, gradient)
        # Newton's step, shortened so that no rate covers more than 3/4 of its way to 0 or 1.
        room = 0.75 * np.where(step > 0, 1 - rates, rates)
        rates += step / np.maximum(np.abs(step / room).max(axis=1, keepdims=True), 1)

    columns: dict[str, Floats] = {}
    shown = _clarity(votes, second)
    for name, sign, offset, unit in ("lean", 1, 1, 1), ("discrimination", -1, 0, shown):
        value = ((rates[:, 1] + sign * rates[:, 0] - offset) / unit).clip(-1, 1)
        half = Z * np.sqrt(covariance @ [sign, 1] @ [sign, 1]) / unit
        columns |= with_interval(name, value, (value - half).clip(-1), (value + half).clip(None, 1))
    return columns


def _clarity(votes: Votes, second: Floats) -> Floats | int:
    """(workers,) the share of their discrimination that can show on the items they were sent."""
    if (stage := stages(votes)) is None or not len(sample := votes.as_even(stage == SAMPLED)):
        return 1
    standard = _slopes(sample, stage[stage == SAMPLED], fit_without_sides(sample).second)[SAMPLED]
    lost = 1 - clarity(_slopes(votes, stage, second), standard)[stage]
    # A vote shows skill only as far as the others tell what is true.
    weights = (second - stage_means(stage, second)[stage]) ** 2
    sums = [np.bincount(votes.worker, part, votes.n_workers) for part in (weights * lost, weights)]
    return 1 - sums[0] / sums[1].clip(1e-12)


def _slopes(votes: Votes, stage: Ints, second: Floats) -> Floats:
    """(stages,) the discrimination of the whole crowd."""
    apart = second - stage_means(stage, second)[stage]
    return stage_means(stage, apart * votes.label) / stage_means(stage, apart**2).clip(1e-9)
