"""A first guess at the two sides of a crowd, since a symmetric start never moves."""

import numpy as np
from scipy import sparse

from aggregation.methods.numerics import normalize
from aggregation.votes import Floats, Votes

POWER_ITERATIONS = 20


def first_sides(votes: Votes) -> Floats:
    """Place workers on -1..1 by the leading singular vector of their votes' residuals.

    The search starts from how much more than their co-voters each worker gives the first
    label. Unlike a random start, that does not depend on how ids are spelled.
    """
    shares = normalize(votes.task_counts)[:, 0]
    cast = votes.worker_counts.sum(axis=1) + 1
    received = votes.task_counts.sum(axis=1)
    per_vote = 1 / (received + 1)
    worker, label = votes.matrix.indices >> 1, votes.matrix.indices & 1
    values = (1 - shares).repeat(received) - label
    residuals, squares = (
        sparse.csr_array((data, worker, votes.matrix.indptr), (votes.n_tasks, votes.n_workers))
        for data in (values, values**2)
    )
    # Left in, the items' shares would split workers by skill and not by side.
    centred = (shares - np.average(shares, weights=votes.has_votes)) * votes.has_votes
    removed = np.stack([row / (np.linalg.norm(row) + 1e-9) for row in (votes.has_votes, centred)])
    # What a worker's own votes return to them, which is most for those who vote at random.
    own = per_vote @ squares / cast
    # Only its excess is taken away, or the most negative direction would lead.
    own -= own @ votes.has_voted / votes.has_voted.sum()
    by_worker = residuals.T
    side = _squash(by_worker @ votes.has_votes / cast)
    for _ in range(POWER_ITERATIONS):
        slant = residuals @ side
        slant *= per_vote
        slant -= removed @ slant @ removed
        side = _squash(by_worker @ slant / cast - own * side)
    return side


def _squash(side: Floats) -> Floats:
    """Rescale into -1..1, so that in a sparse crowd a few workers cannot take the whole axis."""
    moved = np.abs(side) > 1e-12
    if not moved.any():
        return np.zeros_like(side)
    return np.tanh(side / np.sqrt(np.mean(side[moved] ** 2)))
