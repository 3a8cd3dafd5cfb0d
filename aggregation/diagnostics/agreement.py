"""How far the workers agree, who can be compared with whom, and whether DLA suits the votes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from aggregation.votes import Votes

FAIR_ALPHA = 0.667
RARE_SHARE = 0.15
SKEWED_SHARE = 2 / 3
FEWEST_VOTES_FOR_DLA = 5
SMALLEST_HABIT = 0.02


def krippendorff_alpha(counts: ArrayLike, items: ArrayLike | None = None) -> float | None:
    """Return Krippendorff's alpha for nominal labels, or None where it is undefined.

    `counts` has a row for each item and a column for each label. `items` says how many items
    each row stands for (default: one). Items with fewer than two votes play no part.
    """
    table = np.asarray(counts, dtype=float)
    if table.size == 0:
        return None
    received = table.sum(axis=1)
    weights = (received >= 2) * np.asarray(1 if items is None else items, dtype=float)
    totals = weights @ table
    if np.count_nonzero(totals) < 2:
        return None
    unlike_pairs = received**2 - (table**2).sum(axis=1)
    observed = weights @ (unlike_pairs / np.maximum(received - 1, 1))
    expected = (totals.sum() ** 2 - totals @ totals) / (totals.sum() - 1)
    return float(1 - observed / expected)


def raw_agreement(votes: Votes) -> float | None:
    """Return how often two votes on one item agree, weighing items as alpha does."""
    counts = votes.task_counts[votes.task_counts.sum(axis=1) >= 2]
    received = counts.sum(axis=1)
    if not len(counts):
        return None
    return float(((counts * (counts - 1)).sum(axis=1) / (received - 1)).sum() / received.sum())


def describe_agreement(votes: Votes) -> tuple[float | None, float | None, str]:
    """Return Krippendorff's alpha, the raw agreement, and what to make of them."""
    alpha, raw = krippendorff_alpha(votes.task_counts), raw_agreement(votes)
    if raw is None:
        return None, None, "Agreement cannot be measured: no item has two votes."
    if alpha is None:
        note = (
            "Agreement cannot be measured: on the items with two or more votes, "
            "every vote is for the same label."
        )
        return None, raw, note
    figures = (
        f"Two votes on an item agree {raw:.0%} of the time, and Krippendorff's alpha is "
        f"{alpha:z.2f} (0 is chance, 1 is perfect)."
    )
    totals = votes.task_counts.sum(axis=0)
    if alpha < FAIR_ALPHA and totals.min() <= RARE_SHARE * len(votes):
        note = (
            f"'{votes.labels[totals.argmin()]}' is rare ({totals.min():,} of {len(votes):,} "
            f"votes), so most votes agree even by chance, and alpha rests on those few. {figures}"
        )
        return alpha, raw, note
    if alpha >= 0.8:
        reading = "Workers agree closely"
    elif alpha >= FAIR_ALPHA:
        reading = "Workers mostly agree"
    elif alpha >= 0.2:
        reading = "Workers often disagree, so no single vote should be trusted"
    elif alpha >= 0.05:
        reading = "Workers agree only a little more than chance would have them"
    else:
        reading = "Workers agree hardly more than chance would have them, if at all"
    return alpha, raw, f"{reading}. {figures}"


def advise_on_dla(votes: Votes, question_of_taste: bool) -> tuple[bool, str]:
    """Say whether the votes show the personal habits that DLA removes, and at what risk."""
    totals = votes.worker_counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return False, "DLA has nothing to weigh until both labels have votes."
    share, common = totals.max() / totals.sum(), votes.labels[totals.argmax()]
    skew = f"{share:.0%} of votes are for '{common}'."
    cast = votes.worker_counts.sum(axis=1)
    if cast[cast >= FEWEST_VOTES_FOR_DLA].sum() < len(votes) / 2:
        return False, (
            f"{skew} Most come from workers with fewer than {FEWEST_VOTES_FOR_DLA} votes, "
            "too few for DLA to learn their habits."
        )
    if share >= SKEWED_SHARE:
        # Votes alone cannot tell a crowd's shared habit from a label that really is rare.
        if question_of_taste:
            return True, (
                f"{skew} On a question of taste, majority vote would drown out the rarer answer, "
                "and DLA gives it the weight it deserves."
            )
        return False, (
            f"{skew} DLA pulls labels toward an even split, which is wrong if the other label "
            "really is rare. Use it only if this is a question of taste."
        )
    # Alpha over workers in place of items: how much alike two votes by one worker are.
    habit = krippendorff_alpha(votes.worker_counts) or 0
    if habit < SMALLEST_HABIT:
        return False, f"{skew} Workers hardly differ in this, so DLA has little to correct."
    return True, (
        f"{skew} Workers differ in how readily they give it, and DLA corrects for that. "
        "It also pulls labels toward an even split, which is wrong if one label is really rare."
    )


def worker_groups(votes: Votes) -> list[int]:
    """Return the sizes of the groups of workers that no chain of shared items connects."""
    size = votes.n_workers + votes.n_tasks
    links = (np.ones(len(votes), dtype=bool), (votes.worker, votes.n_workers + votes.task))
    graph = sparse.csr_array(links, shape=(size, size))
    _, group = sparse.csgraph.connected_components(graph, directed=False)
    sizes = np.bincount(group[: votes.n_workers][votes.worker_counts.any(axis=1)])
    return sorted(sizes[sizes > 0].tolist(), reverse=True)
