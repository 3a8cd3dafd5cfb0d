"""How much agreement is too much, on the scale of Cohen's kappa: 0 is chance, 1 is identical."""

import scipy

from aggregation.votes import Floats, Ints

# Workers who merely share a point of view reach about this. Copies must be significantly above it.
LIKE_MINDED = 0.4
# What every member of a group must reach.
MEMBER = 0.45
# What one member at least must reach: slips of 13% leave this much, with two even labels.
COPY = 0.55


def agreement_at(kappa: float, by_chance: Floats) -> Floats:
    return by_chance + kappa * (1 - by_chance)


def p_value(agreement: Floats, items: Ints, rate: Floats) -> Floats:
    """Return the binomial chance of so much agreement or more, if `rate` were the true rate."""
    agreed = agreement * items
    return scipy.special.betainc(agreed + 1e-9, items - agreed + 1, rate.clip(0, 1))
