"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025).

Each person is left out in turn. On each of their items, they and the model are scored against the
remaining votes, and each wins if no worse than the other. The model beats a person if a t-test
puts the person's lead in wins below epsilon.
"""

from bisect import bisect_left
from typing import Any

import numpy as np
from scipy.special import stdtr

from aggregation.auditing.estimates import ALPHA, Estimate
from aggregation.auditing.panel import Panel
from aggregation.votes import Floats, Ints

FEWEST_ITEMS, FEWEST_PEOPLE = 30, 3
PASSING_RATE = 0.5

_EPSILONS = np.arange(101) / 100


def alternative_annotator_test(panel: Panel, said: Ints, epsilon: float) -> dict[str, Any]:
    ballots = panel.ballots
    is_usable = ((said >= 0) & (panel.voters > 1))[ballots.task]
    items = np.bincount(ballots.worker, is_usable, len(ballots.group_of))
    is_tested = items >= FEWEST_ITEMS
    found: dict[str, Any] = {"people_tested": int(is_tested.sum())}
    if found["people_tested"] < FEWEST_PEOPLE:
        untested = Estimate(np.nan, np.nan, 0).share_columns("advantage_probability")
        missing = dict.fromkeys(["people_beaten", "winning_rate", "least_epsilon"], np.nan)
        return found | missing | untested | {"passes": None, "lacks_evidence": False}

    kept = is_usable & is_tested[ballots.worker]
    task, label = ballots.task[kept], ballots.label[kept]
    person, items = (is_tested.cumsum() - 1)[ballots.worker[kept]], items[is_tested]
    # Squared distances rank as both of the paper's scores do. A vote is no distance from itself.
    own, costs = said[task], panel.squared_distances
    lead = costs[task, own] - panel.apart[label, own] ** 2 - costs[task, label]
    lead = np.sign(lead.round(9))

    mean_lead = np.bincount(person, lead) / items
    errors = np.sqrt(np.bincount(person, (lead - mean_lead[person]) ** 2) / (items - 1) / items)

    def beaten(allowance: float) -> int:
        t = (mean_lead - allowance).round(12) / np.maximum(errors, 1e-15)
        return _discoveries(stdtr(items - 1, t))

    def passes(allowance: float) -> bool:
        return beaten(allowance) >= PASSING_RATE * len(items)

    wins = np.bincount(person, lead <= 0) / items
    of_votes = ((lead <= 0) - wins[person]) / items[person] / len(items)
    influences = np.bincount(task, of_votes).astype(float)
    advantage = Estimate.of_influences(wins.mean(), influences[np.bincount(task) > 0])
    least = bisect_left(_EPSILONS, True, key=passes)
    return found | {
        "people_beaten": (count := beaten(epsilon)),
        "winning_rate": count / len(items),
        "least_epsilon": _EPSILONS[least] if least < len(_EPSILONS) else np.nan,
        **advantage.share_columns("advantage_probability"),
        "passes": passes(epsilon),
        "lacks_evidence": not passes(epsilon) and (mean_lead < epsilon).mean() >= PASSING_RATE,
    }


def _discoveries(p_values: Floats) -> int:
    """Count what the Benjamini-Yekutieli procedure rejects."""
    from scipy.stats import false_discovery_control  # Slow to import.

    return int((false_discovery_control(p_values, method="by") <= ALPHA).sum())
