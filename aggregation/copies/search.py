"""Decide which clusters of alike workers are copies."""

from dataclasses import dataclass

import numpy as np
import scipy

from aggregation.copies.ballots import Ballots, arrange
from aggregation.copies.candidates import FEWEST_SHARED, LEAST_KAPPA, alike_clusters
from aggregation.copies.likeness import Likeness, measure, shared_items
from aggregation.votes import Floats, Ints, Votes

SIGNIFICANCE = 0.02
# Workers who merely share a point of view reach about the first kappa. Copies must be significantly
# above it, and reach the second, which is what slips of 13% leave of two even labels.
LIKE_MINDED_KAPPA, COPY_KAPPA = 0.4, 0.55
# What a member needs to stay in a cluster whose typical member passes the test.
MEMBER_Z = 0.5
PRUNINGS = 4


@dataclass(frozen=True)
class CopyGroup:
    """Workers who answer alike, and the evidence. Shares are of items that two others judged."""

    members: Ints  # positions in `Votes.workers`
    items: int  # items that two or more members judged
    agreement: float  # how often two members give the same answer
    expected_agreement: float  # how often independent workers of their accuracy would
    against_the_rest: float  # how often all of them gave one label and the others favoured another


@dataclass(frozen=True)
class Copies:
    group: Ints  # (workers,) a position in `groups`, or -1
    groups: list[CopyGroup]  # the largest first


def find_copies(votes: Votes) -> Copies:
    """Find groups of workers who agree far more than independent workers of their accuracy would.

    The result depends neither on the order of the votes nor on how ids are spelled.
    """
    group = np.full(votes.n_workers, -1)
    if np.count_nonzero(votes.worker_counts.sum(axis=1) >= FEWEST_SHARED) < 2:
        return Copies(group, [])
    groups = sorted(_search(arrange(votes)), key=lambda found: (-len(found.members), -found.items))
    for number, found in enumerate(groups):
        group[found.members] = number
    return Copies(group, groups)


def _search(ballots: Ballots) -> list[CopyGroup]:
    voice = np.arange(len(ballots.cast))
    active = np.count_nonzero(ballots.cast >= FEWEST_SHARED)
    level = SIGNIFICANCE / max(active * (active - 1) / 2, 1)
    clusters = alike_clusters(ballots)
    needed = -scipy.special.ndtri(SIGNIFICANCE / max(len(clusters), 1))

    def confirm(members: Ints) -> tuple[Ints, Likeness] | None:
        pruned = _prune(ballots, members, voice, level)
        return pruned if pruned and _are_copies(pruned[1], level, needed) else None

    # Seen from a group of copies, the honest workers share errors too. So the plainest group goes
    # first, and is one witness when the next is tested.
    suspects = sorted(filter(None, map(confirm, clusters)), key=lambda found: -_excess(found[1]))
    groups: dict[int, CopyGroup] = {}
    for members, likeness in suspects:
        if groups:
            joined = np.flatnonzero(np.isin(voice, voice[members]))
            if np.ptp(voice[joined]) == 0 or not (found := confirm(joined)):
                continue
            members, likeness = found
            if np.isin(voice, voice[members]).sum() > len(members):
                continue
        for absorbed in voice[members].tolist():
            groups.pop(absorbed, None)
        voice[members] = members[0]
        groups[int(members[0])] = _describe(ballots, members, likeness)
    return list(groups.values())


def _prune(
    ballots: Ballots, members: Ints, voice: Ints, level: float
) -> tuple[Ints, Likeness] | None:
    """Drop the members whose agreement with the others is ordinary. They become witnesses."""
    for _ in range(PRUNINGS):
        if len(members) < 2 or not (likeness := measure(ballots, members, voice)):
            break
        stays = (likeness.z >= MEMBER_Z) & (_p_value(likeness, likeness.expected) <= level)
        stays &= likeness.agreement >= _agreement_at(likeness, LEAST_KAPPA)
        if stays.all():
            return members, likeness
        members = members[stays]
    return None


def _are_copies(likeness: Likeness, level: float, needed: float) -> bool:
    """Whether they are more than like-minded, and share more than the items account for."""
    near_identical = _p_value(likeness, _agreement_at(likeness, LIKE_MINDED_KAPPA)) <= level
    near_identical &= likeness.agreement >= _agreement_at(likeness, COPY_KAPPA)
    return bool(near_identical.any() and np.average(likeness.z, weights=likeness.items) >= needed)


def _agreement_at(likeness: Likeness, kappa: float) -> Floats:
    return likeness.by_chance + kappa * (1 - likeness.by_chance)


def _p_value(likeness: Likeness, rate: Floats) -> Floats:
    """The binomial chance that each member would agree so often, if `rate` were the true rate."""
    agreed = likeness.agreement * likeness.items
    return scipy.special.betainc(agreed + 1e-9, likeness.items - agreed + 1, rate.clip(0, 1))


def _excess(likeness: Likeness) -> float:
    return round(np.average(likeness.agreement - likeness.expected, weights=likeness.items), 9)


def _describe(ballots: Ballots, members: Ints, likeness: Likeness) -> CopyGroup:
    return CopyGroup(
        members=np.sort(ballots.worker_codes[members]),
        items=len(shared_items(ballots.by_worker[members])),
        agreement=float(np.average(likeness.agreement, weights=likeness.items)),
        expected_agreement=float(np.average(likeness.expected, weights=likeness.items)),
        against_the_rest=likeness.against_the_rest,
    )
