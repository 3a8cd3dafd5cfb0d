"""Measure how much of a cluster's agreement the other workers' votes account for.

Independent workers agree only because the items tell them the same thing, and what the items tell
them, they tell the other voters, the witnesses, too. So two independent workers x and y have

    cov(x, y) = cov(x, witness) * cov(y, witness) / cov(witness, another witness)

(Spearman's tetrad condition), however skilled they are. Copies also share their errors, which the
witnesses know nothing of. A covariance here is agreement less the agreement expected by chance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from aggregation.copies.ballots import Ballots, ranges
from aggregation.votes import Floats, Ints

# Hard items make honest workers covary more than the witnesses account for, by up to this factor.
ALLOWANCE = 1.5
MOST_WITNESSES = 30
# A large cluster is measured on evenly spaced items that hold about this many of its votes.
SAMPLE, SAMPLE_PER_MEMBER = 12_000, 400


@dataclass(frozen=True)
class Likeness:
    """Each member against the other members, their mates, on items that have two witnesses."""

    shared: int  # items that two or more members judged
    items: Ints  # (members,) items on which they were measured
    agreement: Floats  # (members,) share of their mates' votes that match their own
    by_chance: Floats  # (members,) the same, from their label shares alone
    expected: Floats  # (members,) the same, were they independent
    z: Floats  # (members,) standard errors by which their covariance exceeds the allowance
    against_the_rest: float  # share of items on which all gave one label, and most others another


class _Seen(NamedTuple):
    """The witnesses' votes, with the items and the witnesses numbered from 0."""

    item: Ints
    witness: Ints
    label: Ints


def measure(ballots: Ballots, members: Ints, voice: Ints) -> Likeness | None:
    """Workers with the same `voice` are one witness. Return None if there are no witnesses."""
    n_labels = ballots.habits.shape[1]
    member, item, label = ballots.votes_by(members)
    ordered = np.sort(item)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    shared = repeats[np.diff(repeats, prepend=-1) > 0]
    step = len(item) // max(SAMPLE, SAMPLE_PER_MEMBER * len(members))
    sample = shared[:: max(1, min(step, len(shared) // SAMPLE_PER_MEMBER))]
    items, seen = _witnesses(ballots, sample, members, voice)
    if len(items) < 2:
        return None

    place = items[:-1].searchsorted(item)
    kept = items[place] == item
    member, item, label = member[kept], place[kept], label[kept]
    tally = _tally(item, label, None, (len(items), n_labels))
    voters = tally.sum(axis=1, keepdims=True)
    mass, said, paired = _testimony(seen, tally / voters)
    own = np.eye(n_labels)[label]
    mates = (tally[item] - own) / (voters[item] - 1)

    each = _Means(member, len(members), np.ones(len(item)))
    agreement = each.of(_dot(own, mates))
    together, together_pull = each.covariance(own, mates)
    heard = _Means(member, len(members), mass[item])
    own_fit, own_pull = heard.covariance(own, said[item])
    mates_fit, mates_pull = heard.covariance(mates, said[item])
    crowd, crowd_pull = heard.covariance(said[item], said[item], less=paired[item])

    excess = together * crowd - ALLOWANCE * own_fit * mates_fit
    # The delta method: each vote's pull on the excess, by the product rule.
    pull = together_pull * crowd[member] + crowd_pull * together[member]
    pull -= ALLOWANCE * (own_pull * mates_fit[member] + mates_pull * own_fit[member])
    error = np.sqrt(np.bincount(member, pull**2, len(members)))
    by_chance = agreement - together
    explained = own_fit * mates_fit / np.maximum(crowd, 1e-9)

    rest = _tally(seen.item, seen.label, None, tally.shape)
    outvoted = _dot(rest, tally == voters) < rest.max(axis=1)
    return Likeness(
        shared=len(shared),
        items=np.bincount(member, minlength=len(members)),
        agreement=agreement,
        by_chance=by_chance,
        expected=(by_chance + explained.clip(0)).clip(0, 1),
        z=excess / (error + 1e-9),
        against_the_rest=float(np.mean(outvoted & (tally == voters).any(axis=1))),
    )


def _witnesses(ballots: Ballots, items: Ints, members: Ints, voice: Ints) -> tuple[Ints, _Seen]:
    """Return those of `items` that have two witnesses, and the witnesses' votes on them."""
    table = ballots.by_item
    starts = table.indptr[items]
    voters = table.indptr[items + 1] - starts
    item, vote = ranges(starts, np.minimum(voters, MOST_WITNESSES + len(members)))
    witness = voice[table.indices[vote]]
    _, kept = np.unique(item * len(voice) + witness, return_index=True)
    kept = kept[~np.isin(witness[kept], voice[members])]
    enough = np.bincount(item[kept], minlength=len(items)) > 1
    kept = kept[enough[item[kept]]]
    witness = np.unique(witness[kept], return_inverse=True)[1]
    return items[enough], _Seen(
        (enough.cumsum() - 1)[item[kept]], witness, table.data[vote[kept]] - 1
    )


def _testimony(seen: _Seen, answer: Floats) -> tuple[Floats, Floats, Floats]:
    """Sum up each item's pairs of witnesses: their weight, mean vote, and variance about it.

    A witness weighs what their votes on the other items tell of the cluster's `answer`, and one
    who opposes it counts with the sign turned. That lets the witnesses account for a side too.
    """
    item, witness, label = seen
    shape, count = answer.shape, np.bincount(item)
    shares = np.bincount(label, minlength=shape[1]) / len(label)
    answer = answer - answer.mean(axis=0)
    weight = _weights(witness, answer[item, label] - (answer @ shares)[item], len(answer))

    def total(weights: Floats) -> Floats:
        summed = _tally(item, label, weights, shape)
        return summed - summed.sum(axis=1, keepdims=True) * shares

    partners = np.bincount(item, abs(weight))[item] - abs(weight)
    mass = np.bincount(item, abs(weight) * partners)
    said, summed = total(weight * partners) / mass[:, None], total(weight)
    alone = np.bincount(item, weight**2 * (1 - 2 * shares[label] + shares @ shares))
    product = (_dot(summed, summed) - alone) / mass
    return mass / (count * (count - 1)), said, _dot(said, said) - product


def _weights(witness: Ints, told: Floats, n_items: int) -> Floats:
    """Average what each vote's witness `told` on their other items, by empirical Bayes."""
    noise = told.var() + 1e-9
    # Where witnesses tell nothing and do not differ, all weigh the same.
    usual = np.copysign(max(abs(told.mean()), 2 * np.sqrt(noise / n_items)), told.mean())
    own = told - told.mean()
    others, count = np.bincount(witness, own)[witness] - own, np.bincount(witness)[witness] - 1
    pairs = max(count.sum(), 1)
    spread = (own @ others - 2 * noise * np.sqrt(2 * pairs)) / pairs
    return usual + others / (count + noise / max(spread, 1e-15))


class _Means:
    """Weighted means over each member's votes, which are in the order of the members."""

    def __init__(self, member: Ints, size: int, weights: Floats) -> None:
        self.member = member
        self.weights = weights / np.bincount(member, weights)[member]
        starts = member.searchsorted(np.arange(size + 1))
        self.matrix = sparse.csr_array((self.weights, np.arange(len(member)), starts))

    def of(self, values: Floats) -> Floats:
        return self.matrix @ values

    def covariance(self, x: Floats, y: Floats, less: Floats | float = 0) -> tuple[Floats, Floats]:
        """Return each member's covariance of (votes, labels) tables, and each vote's pull on it."""
        terms = _dot(x - self.of(x)[self.member], y - self.of(y)[self.member]) - less
        mean = self.of(terms)
        return mean, self.weights * (terms - mean[self.member])


def _tally(item: Ints, label: Ints, weights: Floats | None, shape: tuple[int, ...]) -> Floats:
    cells = np.bincount(item * shape[1] + label, weights, shape[0] * shape[1])
    return cells.reshape(shape).astype(float)


def _dot(x: np.ndarray, y: np.ndarray) -> Floats:
    return np.einsum("vk,vk->v", x, y)
