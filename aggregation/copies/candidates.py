"""Propose clusters of workers whose answers are much alike, in time linear in the votes."""

import numpy as np
from scipy import sparse

from aggregation.copies.ballots import Ballots, row_of_each, scramble
from aggregation.intervals import wilson
from aggregation.votes import Floats, Ints

FEWEST_SHARED = 15
LEAST_KAPPA = 0.45
# Each vote meets the next few on its item: all of them, while the meetings stay this few.
MEETINGS, NARROWEST_WINDOW = 150_000, 2
FEWEST_MEETINGS = 4
PARTNERS = 3
# Clusters are cut where kappa, less this many standard errors, passes each level.
CAUTION = 2.5
LEVELS = np.arange(0.9, 0.1, -0.1)
# More alike workers than this, who are also most of the workers, are the crowd itself.
LARGEST_MAJORITY = 10


def alike_clusters(ballots: Ballots) -> list[Ints]:
    """Return the members of each cluster. Tight clusters come first, and lie within loose ones."""
    first, second = _closest_partners(ballots, *_meetings(ballots))
    shared, agreed = _compare(ballots, first, second)
    kappa, surely = _kappa(ballots, first, second, shared, agreed)
    surely[(shared < FEWEST_SHARED) | (kappa < LEAST_KAPPA)] = 0

    size = len(ballots.cast)
    largest = max(LARGEST_MAJORITY, int(np.count_nonzero(ballots.cast)) // 2)
    clusters: dict[bytes, Ints] = {}
    for level in LEVELS:
        linked = surely >= level
        if not (linked & (surely < level + 0.1)).any():
            continue
        links = sparse.csr_array((surely[linked], (first[linked], second[linked])), (size, size))
        _, cluster = sparse.csgraph.connected_components(links, directed=False)
        sizes = np.bincount(cluster)
        order, ends = np.argsort(cluster, kind="stable"), sizes.cumsum()
        for number in np.flatnonzero((sizes > 1) & (sizes <= largest)):
            members = order[ends[number] - sizes[number] : ends[number]]
            clusters[members.tobytes()] = members
    return list(clusters.values())


def _meetings(ballots: Ballots) -> tuple[Ints, Ints, Ints, Ints]:
    """Return pairs of workers, how often they were neighbours on an item, and how often agreed.

    An item's voters line up by their answers to the items that follow, so that copies stand side
    by side however many voters there are (sorted-neighbourhood blocking).
    """
    table = ballots.by_worker
    ahead = scramble(ballots.support + (np.arange(table.shape[1]) << 20)[:, None], bits=2)
    ahead = ahead.astype(np.uint32).ravel()[table.indices * ahead.shape[1] + table.data - 1]
    ahead = np.roll(ahead, -1) << 30
    for step in 1, 2, 4, 8:
        ahead[:-step] |= ahead[step:] >> 2 * step

    # One sort of packed keys: item, as much of the answers ahead as fits, worker, label.
    worker_bits, label_bits = table.shape[0].bit_length(), ballots.habits.shape[1].bit_length()
    item_shift = 63 - table.shape[1].bit_length()
    ahead_bits = min(32, item_shift - worker_bits - label_bits)
    keys = table.indices.astype(np.int64) << item_shift
    keys |= (ahead >> 32 - ahead_bits).astype(np.int64) << worker_bits + label_bits
    keys |= row_of_each(table) << label_bits | table.data
    keys = keys[np.repeat(ballots.cast >= FEWEST_SHARED, ballots.cast)]
    keys.sort()
    width = np.int32 if worker_bits <= 15 else np.int64
    item = (keys >> item_shift).astype(np.int32)
    worker = (keys >> label_bits & (1 << worker_bits) - 1).astype(width)
    label = (keys & (1 << label_bits) - 1).astype(np.int32)

    found = []
    for step in range(1, max(NARROWEST_WINDOW, MEETINGS // max(len(keys), 1)) + 1):
        left, right = worker[:-step], worker[step:]
        pair = (np.minimum(left, right) << worker_bits | np.maximum(left, right)) << 1
        pair |= label[:-step] == label[step:]
        found.append(pair[item[:-step] == item[step:]])
        if not len(found[-1]):
            break
    met = np.concatenate(found)
    met.sort()
    pairs, lag = met >> 1, FEWEST_MEETINGS - 1
    often = pairs[lag:][pairs[lag:] == pairs[:-lag]]
    often = often[np.diff(often, prepend=-1) > 0]
    start, agreeing = met.searchsorted(often << 1), met.searchsorted(often << 1 | 1)
    end = met.searchsorted(often << 1 | 1, side="right")
    return often >> worker_bits, often & (1 << worker_bits) - 1, end - start, end - agreeing


def _closest_partners(
    ballots: Ballots, first: Ints, second: Ints, met: Ints, agreed: Ints
) -> tuple[Ints, Ints]:
    """Keep the pairs in which one worker is among the other's likeliest few partners."""
    kappa, surely = _kappa(ballots, first, second, met, agreed)
    best = np.flatnonzero((kappa >= LEAST_KAPPA) & (surely > 0))
    best = best[np.argsort(-surely[best].round(9), kind="stable")]
    ends = np.stack([first[best], second[best]], axis=1).ravel()
    order = np.argsort(ends, kind="stable")
    rank = np.arange(len(ends)) - ends[order].searchsorted(ends[order])
    kept = best[np.unique(order[rank < PARTNERS] // 2)]
    return first[kept], second[kept]


def _compare(ballots: Ballots, first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Count the items that each pair shares, and those on which they agree."""
    ours, theirs = ballots.by_worker[first], ballots.by_worker[second]
    # A sum stores the items that either judged. A difference drops those on which they agree.
    either, unlike = np.diff((ours + theirs).indptr), np.diff((ours - theirs).indptr)
    return ballots.cast[first] + ballots.cast[second] - either, either - unlike


def _kappa(
    ballots: Ballots, first: Ints, second: Ints, shared: Ints, agreed: Ints
) -> tuple[Floats, Floats]:
    """Return Cohen's kappa, and a cautious lower bound on it."""
    by_chance = np.einsum("pk,pk->p", ballots.habits[first], ballots.habits[second])
    room = np.maximum(1 - by_chance, 1e-9)
    lowest, _ = wilson(agreed / shared, shared, CAUTION)
    return (agreed / shared - by_chance) / room, (lowest - by_chance) / room
