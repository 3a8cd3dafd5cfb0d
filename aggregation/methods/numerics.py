"""Array arithmetic that several methods share."""

from collections.abc import Iterator

import numpy as np

from aggregation.votes import Floats, Ints

TIE_TOLERANCE = 1e-9
ROWS_AT_ONCE = 4096


def blocks(rows: int) -> Iterator[slice]:
    """Cut rows into runs that stay in the processor's cache, however large the crowd is."""
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))


def normalize(weights: Floats | Ints) -> Floats:
    """Scale each row of (rows, classes) to sum to 1. A row of zeros becomes uniform."""
    # numpy reduces short rows many times faster when the columns are contiguous.
    shares = np.array(weights, dtype=float, order="F")
    totals = shares.sum(axis=1, keepdims=True)
    empty = np.flatnonzero(totals == 0)
    shares[empty], totals[empty] = 1, shares.shape[1]
    shares /= totals
    return shares


def level(scores: Floats) -> Floats:
    """Centre each row of (rows, classes) on 0."""
    columns = np.asfortranarray(scores)
    return columns - columns.mean(axis=1, keepdims=True)


def widened(values: Floats, rows: Ints, size: int, fill: float = 0) -> Floats:
    """Put `values` at `rows` of an array that has `size` rows."""
    whole = np.full((size, *values.shape[1:]), fill, dtype=float)
    whole[rows] = values
    return whole


def posterior(scores: Floats, log_prior: Floats | float = 0.0) -> tuple[Floats, float]:
    """Return each row's posterior from log-likelihoods (rows, classes), and the log-evidence."""
    shares = np.add(scores, log_prior, order="F")
    largest, totals = softmax_in_place(shares)
    return shares, float(largest.sum() + np.log(totals).sum())


def softmax(scores: Floats | Ints) -> Floats:
    """Turn each row of log-weights (rows, classes) into probabilities."""
    shares = np.array(scores, dtype=float, order="F")
    softmax_in_place(shares)
    return shares


def softmax_in_place(scores: Floats) -> tuple[Floats, Floats]:
    """Overwrite log-weights with probabilities; return what each row was shifted and scaled by."""
    largest = scores.max(axis=1, keepdims=True)
    scores -= largest
    np.exp(scores, out=scores)
    totals = scores.sum(axis=1, keepdims=True)
    scores /= totals
    return largest, totals


def winners(probas: Floats) -> Ints:
    """Return each row's most probable class, or -1 where several tie."""
    columns = np.ascontiguousarray(probas.T)
    leading = columns >= columns.max(axis=0, initial=0) - TIE_TOLERANCE
    position = (leading * np.arange(len(columns))[:, None]).sum(axis=0)
    return np.where(leading.sum(axis=0) == 1, position, -1)


def log_likelihood_ratios(confusion: Floats) -> Floats:
    """Return vote weights (workers, labels) from P(vote | truth) as (workers, vote, truth).

    A vote weighs the log of how much likelier it is when it is right than when it is wrong.
    """
    right = np.einsum("wkk->wk", confusion)
    wrong = np.einsum("wkt,kt->wk", confusion, 1 - np.eye(confusion.shape[1]))
    return np.log(right * (confusion.shape[1] - 1) / wrong)


def grid_interval(shares: Floats, widths: Floats) -> tuple[Floats, Floats]:
    """Return the 90% interval of each row's posterior over cells that lie side by side from 0."""
    below = shares.cumsum(axis=1) - shares
    low, high = (((q - below) / (shares + 1e-12)).clip(0, 1) @ widths for q in (0.05, 0.95))
    return low, high


def cell_widths(points: int) -> Floats:
    """Each of evenly spaced points stands for the stretch of 0..1 that is nearest to it."""
    return np.array([0.5, *[1] * (points - 2), 0.5]) / (points - 1)
