"""The votes that a pilot's items would go on to get.

Each item has its own shares of the labels, drawn from a Dirichlet distribution around those of its
class, so mistakes gather on hard items. The class is the one that the crowd sees, which on some
items is not the gold label however many vote. Further votes come from Polya's urn: one like an
earlier vote on the item, or like any in its class. The likelihood holds however votes were chosen.

Guessers' votes stay out of the urn. They would make the others' mistakes look scattered.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from aggregation.methods.numerics import normalize, posterior, softmax
from aggregation.planning.pilot import Pilot
from aggregation.votes import Floats, Ints

# How alike two votes on an item are, beyond its class. The prior is Beta(1.5, 4), with mean 0.27.
CORRELATIONS = np.linspace(0.02, 0.82, 17)
LOG_PRIOR = 0.5 * np.log(CORRELATIONS) + 3 * np.log1p(-CORRELATIONS)
# The share of items that the crowd sees as another class than their gold label. Each is as likely.
MISREAD = (0.005, 0.02, 0.05, 0.1, 0.2)
ROUNDS = 10


@dataclass(frozen=True)
class Urns:
    strength: float  # how many of an item's own votes its class counts for
    shares: Floats  # (classes, labels)
    classes: Floats  # (items, classes) posterior
    evidence: float


def plausible_urns(pilot: Pilot, count: int) -> list[Urns]:
    """Return `count` fits that are spread evenly through the posterior."""
    counts, misread = pilot.keen_counts, MISREAD if (pilot.gold >= 0).any() else (0.0,)
    fits = [
        _fit(pilot, counts, 1 / correlation - 1, share)
        for share in misread
        for correlation in CORRELATIONS
    ]
    chances = softmax((np.tile(LOG_PRIOR, len(misread)) + [fit.evidence for fit in fits])[None])[0]
    return [fits[at] for at in chances.cumsum().searchsorted((np.arange(count) + 0.5) / count)]


def draw(pilot: Pilot, urns: Urns, items: Ints, length: int, rng: np.random.Generator) -> Ints:
    """(items, length) positions among the pilot's votes, as a fresh crowd might cast them.

    An item's real votes are shuffled in with its new ones, which undoes any rule that stopped them.
    """
    received = np.bincount(pilot.item)[items]
    width = max(length, received.max())
    classes = (urns.classes[items].cumsum(axis=1)[:, :-1] < rng.random((len(items), 1))).sum(axis=1)
    shape, rows = (len(items), width), np.arange(len(items))
    drawn = _from_class(pilot, urns, classes, width, rng)
    is_real = np.arange(width) < received[:, None]
    drawn[is_real] = (pilot.item.searchsorted(items)[:, None] + np.arange(width))[is_real]

    urn, filled = np.zeros(shape, int), np.zeros(len(items), int)
    for turn in range(width):
        is_keen = pilot.is_keen[drawn[:, turn]]
        # A place past the urn's own votes falls in the class's share, and keeps the fresh vote.
        place = (rng.random(len(items)) * (filled + urns.strength)).astype(int)
        repeats = is_keen & ~is_real[:, turn] & (place < filled)
        drawn[repeats, turn] = urn[repeats, place[repeats]]
        urn[rows, filled] = drawn[:, turn]
        filled += is_keen
    return rng.permuted(drawn, axis=1)[:, :length]


def _from_class(
    pilot: Pilot, urns: Urns, classes: Ints, width: int, rng: np.random.Generator
) -> Ints:
    """(items, width) votes on items of each one's class, the keen ones in the class's shares."""
    found, is_keen = np.zeros((len(classes), width), int), pilot.is_keen
    for each in np.unique(classes):
        chances = urns.classes[pilot.item, each] + 1e-6
        label = pilot.label[is_keen]
        chances[is_keen] *= urns.shares[each, label] / np.bincount(label, chances[is_keen])[label]
        for kind in is_keen, ~is_keen:
            chances[kind] = kind.mean() * chances[kind] / chances[kind].sum()
        size = np.count_nonzero(classes == each), width
        found[classes == each] = rng.choice(len(chances), size, p=chances)
    return found


def _fit(pilot: Pilot, counts: Ints, strength: float, misread: float) -> Urns:
    """EM for a mixture of Dirichlet-multinomials, with gold as the prior on an item's class."""
    n_items, n_labels = counts.shape
    steps, received = np.arange(counts.max() + 1), counts.sum(axis=1)
    item, label = np.nonzero(counts)
    cells = sparse.csr_array(
        (np.ones(len(item)), (item, label * len(steps) + counts[item, label])),
        shape=(n_items, n_labels * len(steps)),
    )
    is_known = pilot.gold[:, None] >= 0
    is_gold = pilot.gold[:, None] == np.arange(n_labels)
    by_gold = np.where(is_gold, 1 - misread, misread / (n_labels - 1))
    # One imaginary vote in each class, which is right half the time or else as the crowd votes.
    usual = (np.eye(n_labels) + normalize(counts.sum(axis=0, keepdims=True) + 1)) / 2
    classes = np.where(is_known, is_gold, pilot.probas)
    shares = normalize(classes.T @ (counts / received.clip(1)[:, None]) + usual)
    for _ in range(ROUNDS):
        weights = strength * shares[:, :, None]
        fresh = weights * (digamma(weights + steps) - digamma(weights))
        seen = (cells.T @ classes).T.reshape(fresh.shape)
        shares = normalize((seen * fresh).sum(axis=2) + usual)
        weights = strength * shares[:, :, None]
        table = (gammaln(weights + steps) - gammaln(weights)).reshape(n_labels, -1)
        prior = np.where(is_known, by_gold, normalize(classes.sum(axis=0, keepdims=True) + 0.5))
        classes, evidence = posterior(cells @ table.T, np.log(prior))
    evidence += (gammaln(strength) - gammaln(strength + received)).sum()
    return Urns(strength, shares, classes, evidence)
