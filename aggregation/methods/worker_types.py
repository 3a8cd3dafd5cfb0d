"""The types of worker in the confirmation-bias model, and what a posterior over them says.

In the paper every worker takes a side, so anyone who strays from the truth must be biased. The
noisy types stray whatever an item's slant is. They have no side and no bias.
"""

import numpy as np

from aggregation.methods.numerics import cell_widths, grid_interval
from aggregation.votes import Floats

AXIS = np.linspace(0, 1, 7)
BIASES = (np.arange(6) + 0.5) / 6
SIDE, BIAS = (cells.ravel() for cells in np.meshgrid(AXIS, BIASES, indexing="ij"))

# Each noisy type's chance of giving the preferred label when it is true, and when it is not.
_RATES = (np.arange(10) + 0.5) / 10
IGNORING_RATES = np.column_stack([_RATES, _RATES])
_COARSE = (0.05, 0.25, 0.5, 0.75, 0.95)
CARELESS_RATES = np.array([(hit, slip) for hit in _COARSE for slip in _COARSE if hit > slip])

SIDED = slice(0, len(SIDE))
IGNORING = slice(SIDED.stop, SIDED.stop + len(IGNORING_RATES))
CARELESS = slice(IGNORING.stop, None)
# Imaginary workers who are sided, ignore the items, and are careless.
USUAL_KINDS = np.array([8, 1, 1])


def noisy_rates(allow_noise: bool) -> Floats:
    """(noisy types, truth) the chance of a vote for the preferred label."""
    return np.vstack([IGNORING_RATES, CARELESS_RATES]) if allow_noise else np.empty((0, 2))


def population(members: Floats) -> Floats:
    """Smooth the expected number of workers of each type into a prior over the types."""
    cells = members[SIDED].reshape(len(AXIS), len(BIASES))
    sided = np.outer(cells.sum(axis=1) + 1, cells.sum(axis=0) + 1).ravel()
    within = sided, members[IGNORING] + 1, members[CARELESS] + 1
    sizes = USUAL_KINDS + [members[kind].sum() for kind in (SIDED, IGNORING, CARELESS)]
    prior = np.concatenate([size * w / w.sum() for size, w in zip(sizes, within, strict=True)])
    return prior / prior.sum()


def unknown(count: int, allow_noise: bool) -> Floats:
    """The posterior of workers whose votes say nothing."""
    types = len(SIDE) + len(noisy_rates(allow_noise))
    return np.tile(population(np.zeros(types)), (count, 1))


def describe(workers: Floats) -> dict[str, Floats]:
    """Return the mean and 90% interval of each worker's bias and side."""
    cells = workers[:, SIDED].reshape(len(workers), len(AXIS), len(BIASES))
    noisy = workers[:, SIDED.stop :].sum(axis=1, keepdims=True)
    # No bias stands for 0 alone, so its cell has no width.
    bias_widths = np.append(0, np.full(len(BIASES), 1 / len(BIASES)))
    bias, side = np.hstack([noisy, cells.sum(axis=1)]), cells.sum(axis=2) + noisy / len(AXIS)
    return {
        **_summarise("confirmation_bias", bias, np.append(0, BIASES), bias_widths),
        **_summarise("side", side, AXIS, cell_widths(len(AXIS))),
        "ignores_items": workers[:, IGNORING].sum(axis=1).clip(0, 1),
    }


def _summarise(name: str, shares: Floats, grid: Floats, widths: Floats) -> dict[str, Floats]:
    low, high = grid_interval(shares, widths)
    mean = shares @ grid
    return {
        name: mean,
        f"{name}_low": np.minimum(low, mean),
        f"{name}_high": np.maximum(high, mean).clip(0, 1),
    }
