"""Decide which clusters of alike workers are copies."""

from dataclasses import dataclass

import numpy as np
import scipy

from aggregation.copies import kappa
from aggregation.copies.ballots import Ballots, arrange
from aggregation.copies.candidates import FEWEST_SHARED, alike_clusters
from aggregation.copies.likeness import Likeness, measure
from aggregation.votes import Ints, Votes

SIGNIFICANCE = 0.025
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

    def suspect(members: Ints) -> tuple[Ints, Likeness] | None:
        pruned = _prune(ballots, members, voice, level)
        return pruned if pruned and _near_identical(pruned[1], level) else None

    # A pair shares fewer items than a member does with the whole group, so less is asked of it.
    clusters = alike_clusters(ballots, significance=level**0.5)
    # Nested clusters often prune to the same members.
    suspects = {s[0].tobytes(): s for s in map(suspect, clusters) if s}.values()
    needed = -scipy.special.ndtri(SIGNIFICANCE / max(len(suspects), 1))

    # Seen from a group of copies, the honest workers share errors too. So the plainest group goes
    # first, and is one witness when the next is tested.
    groups: dict[int, CopyGroup] = {}
    for members, likeness in sorted(suspects, key=lambda found: -_excess(found[1])):
        if groups:
            joined = np.flatnonzero(np.isin(voice, voice[members]))
            if np.ptp(voice[joined]) == 0 or not (found := suspect(joined)):
                continue
            members, likeness = found
        splits_a_group = np.isin(voice, voice[members]).sum() > len(members)
        if splits_a_group or np.average(likeness.z, weights=likeness.items) < needed:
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
        stays = likeness.z >= MEMBER_Z
        stays &= kappa.p_value(likeness.agreement, likeness.items, likeness.expected) <= level
        stays &= likeness.agreement >= kappa.agreement_at(kappa.MEMBER, likeness.by_chance)
        if stays.all():
            return members, likeness
        members = members[stays]
    return None


def _near_identical(likeness: Likeness, level: float) -> bool:
    """Whether any member agrees with the others more than like-minded workers do."""
    like_minded = kappa.agreement_at(kappa.LIKE_MINDED, likeness.by_chance)
    significant = kappa.p_value(likeness.agreement, likeness.items, like_minded) <= level
    close = likeness.agreement >= kappa.agreement_at(kappa.COPY, likeness.by_chance)
    return bool((significant & close).any())


def _excess(likeness: Likeness) -> float:
    return round(np.average(likeness.agreement - likeness.expected, weights=likeness.items), 9)


def _describe(ballots: Ballots, members: Ints, likeness: Likeness) -> CopyGroup:
    return CopyGroup(
        members=np.sort(ballots.worker_codes[members]),
        items=likeness.shared,
        agreement=float(np.average(likeness.agreement, weights=likeness.items)),
        expected_agreement=float(np.average(likeness.expected, weights=likeness.items)),
        against_the_rest=likeness.against_the_rest,
    )
