"""Propose clusters of workers whose answers are much alike, in time linear in the votes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from aggregation.copies import kappa
from aggregation.copies.ballots import Ballots, ranges, row_of_each, scramble
from aggregation.intervals import wilson
from aggregation.votes import Floats, Ints

FEWEST_SHARED = 15
# Each vote meets the next few on its item: all of them, while the meetings stay this few.
MEETINGS, NARROWEST_WINDOW = 150_000, 2
FEWEST_MEETINGS = 4
PARTNERS = 3
MOST_COMPARED = 500
# Clusters are cut where kappa, less this many standard errors, passes each level.
CAUTION = 2.5
LEVELS = np.arange(0.9, 0.1, -0.1)
# More alike workers than this, who are also most of the workers, are the crowd itself.
LARGEST_MAJORITY = 10


@dataclass(frozen=True)
class _Pairs:
    first: Ints
    second: Ints
    shared: Ints  # items on which they were compared
    agreement: Floats
    by_chance: Floats

    def __getitem__(self, chosen: np.ndarray) -> "_Pairs":
        return _Pairs(*(column[chosen] for column in vars(self).values()))

    def alike(self) -> "_Pairs":
        return self[self.agreement >= kappa.agreement_at(kappa.MEMBER, self.by_chance)]

    def cautious_kappa(self) -> Floats:
        lowest, _ = wilson(self.agreement, self.shared, CAUTION)
        return (lowest - self.by_chance) / np.maximum(1 - self.by_chance, 1e-9)


def alike_clusters(ballots: Ballots, significance: float) -> list[Ints]:
    """Return the members of each cluster. Tight clusters come first, and lie within loose ones.

    Each holds a pair who are more than like-minded at this level of `significance`.
    """
    pairs = _compared(ballots, _closest(_meetings(ballots).alike())).alike()
    pairs = pairs[pairs.shared >= FEWEST_SHARED]
    closeness = pairs.cautious_kappa()
    like_minded = kappa.agreement_at(kappa.LIKE_MINDED, pairs.by_chance)
    promising = kappa.p_value(pairs.agreement, pairs.shared, like_minded) <= significance

    size = len(ballots.cast)
    largest = max(LARGEST_MAJORITY, int(np.count_nonzero(ballots.cast)) // 2)
    clusters: dict[bytes, Ints] = {}
    for level in LEVELS:
        linked = closeness >= level
        if not (linked & promising).any():
            continue
        ends = pairs.first[linked], pairs.second[linked]
        links = sparse.csr_array((closeness[linked], ends), (size, size))
        _, cluster = sparse.csgraph.connected_components(links, directed=False)
        sizes = np.bincount(cluster)
        members = np.argsort(cluster, kind="stable")
        starts = sizes.cumsum() - sizes
        for number in np.unique(cluster[pairs.first[linked & promising]]):
            if sizes[number] <= largest:
                found = members[starts[number] :][: sizes[number]]
                clusters[found.tobytes()] = found
    return list(clusters.values())


def _meetings(ballots: Ballots) -> _Pairs:
    """Compare workers wherever they are neighbours on an item.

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
    first, second = often >> worker_bits, often & (1 << worker_bits) - 1
    by_chance = np.einsum("pk,pk->p", ballots.habits[first], ballots.habits[second])
    return _Pairs(first, second, end - start, (end - agreeing) / (end - start), by_chance)


def _closest(pairs: _Pairs) -> _Pairs:
    """Keep the pairs in which one worker is among the other's likeliest few partners."""
    closeness = pairs.cautious_kappa().round(9)
    pairs = pairs[np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness > 0)]]
    ends = np.stack([pairs.first, pairs.second], axis=1).ravel()
    order = np.argsort(ends, kind="stable")
    rank = np.arange(len(ends)) - ends[order].searchsorted(ends[order])
    return pairs[np.unique(order[rank < PARTNERS] // 2)]


def _compared(ballots: Ballots, pairs: _Pairs) -> _Pairs:
    """Compare each pair again, by looking up the votes of the one who cast fewer."""
    if not len(pairs.first):
        return pairs
    table, n_items = ballots.by_worker, np.int64(ballots.by_worker.shape[1])
    fewer = ballots.cast[pairs.first] <= ballots.cast[pairs.second]
    asking, asked = np.where(fewer, [pairs.first, pairs.second], [pairs.second, pairs.first])
    counts = ballots.cast[asking]
    pair, ours = ranges(table.indptr[asking], counts, steps=-(-counts // MOST_COMPARED))
    cells = row_of_each(table) * n_items + table.indices
    wanted = (asked * n_items)[pair] + table.indices[ours]
    theirs = cells[:-1].searchsorted(wanted)
    both = cells[theirs] == wanted
    shared = np.bincount(pair[both], minlength=len(asked))
    agreed = np.bincount(
        pair[both & (table.data[ours] == table.data[theirs])], minlength=len(asked)
    )
    agreement = np.where(shared > pairs.shared, agreed / shared.clip(1), pairs.agreement)
    return replace(pairs, shared=np.maximum(shared, pairs.shared), agreement=agreement)
