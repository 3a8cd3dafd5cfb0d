"""Naive and corrected figures from the same simulated crowds, collected in several ways.

python -m benchmarks.budget_statistics [--studies 20]
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import aggregation
from aggregation.inference.shares import share_among_workers
from aggregation.simulation.budget import collect, simulate_pool, telling_texts

ITEMS, WORKERS, VOTES_PER_ITEM, COIN_FLIPPERS = 1500, 40, 3, 2
CROWDS: dict[str, dict[str, Any]] = {
    "Two labels": {"position": 0.3},
    "Four labels": {"labels": 4},
    "A scale of five": {"labels": 5, "ordered": True},
}
# Whether the text steers the choice, and whether half of the workers come late.
WAYS = {"Even": None, "Chosen": (0, 0), "Text": (1, 0), "Late": (0, 1), "Text, late": (1, 1)}
NUMBERS = pd.Series(range(WORKERS))
# The odd workers really lean. Coming late has nothing to do with how anyone votes.
IS_ODD, IS_LATE, IS_ORDINARY = NUMBERS % 2 == 1, NUMBERS % 4 % 3 == 0, NUMBERS >= COIN_FLIPPERS


def collections(pool: pd.DataFrame, ordered: bool, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, way in WAYS.items():
        texts = telling_texts(pool, seed=seed) if way and way[0] else None
        late = NUMBERS.index[IS_LATE] if way and way[1] else None
        options = {"is_adaptive": bool(way), "texts": texts, "late": late, "ordered": ordered}
        yield name, collect(pool, VOTES_PER_ITEM, rounds=6, seed=seed, **options).merge(pool)


def truth_of(pool: pd.DataFrame, ordered: bool) -> dict[str, float]:
    """The figures when every worker votes on every item."""
    score = pool["label"] if ordered else pool["label"] == 0
    means = score.groupby(pool["worker"]).mean()[IS_ORDINARY]
    return {
        "alpha": aggregation.agreement(pool, ordered=ordered).value,
        "share of the commonest label": pool["label"].eq(0).mean(),
        "position bias": pool["label"].eq(pool["shown"]).mean(),
        "real difference of groups": abs(means[IS_ODD].mean() - means[~IS_ODD].mean()),
    }


def figures(votes: pd.DataFrame, pool: pd.DataFrame, ordered: bool) -> dict[str, float]:
    found = aggregation.diagnose(votes, ordered=ordered)
    workers, crowd = found.workers.reindex(NUMBERS), found.campaign
    is_flagged, alpha = workers["verdict"] != "", crowd.agreement_interval
    weights = aggregation.DLA().fit(votes).vote_weights_[0]
    rates = pool["label"].eq(0).groupby(pool["worker"]).mean()
    even = votes[~votes.get("adaptive", pd.Series(False, votes.index))]
    first = even["label"].eq(even["shown"]).groupby(even["worker"]).agg(["sum", "size"])
    real, p_value = difference(votes, IS_ODD, ordered)
    return {
        "alpha": alpha.value,
        "its interval holds the truth": alpha.low <= pool.attrs["alpha"] <= alpha.high,
        "share of the commonest label": crowd.label_shares[0],
        "position bias": share_among_workers(*first.to_numpy().T).value,
        "error of DLA's rates": np.sqrt(((1 - weights - rates)[IS_ORDINARY] ** 2).mean()),
        "late workers' discrimination": workers["discrimination"][IS_ORDINARY & IS_LATE].mean(),
        "ordinary workers flagged": is_flagged[IS_ORDINARY].mean(),
        "late ones flagged": is_flagged[IS_ORDINARY & IS_LATE].mean(),
        "coin-flippers found": is_flagged[~IS_ORDINARY].mean(),
        "false sides": crowd.two_sides,
        "false copies": bool(crowd.copy_groups),
        "real difference of groups": real,
        "it is found": p_value < 0.05,
        "late workers said to differ": difference(votes, IS_LATE, ordered)[1] < 0.05,
    }


def difference(votes: pd.DataFrame, groups: pd.Series, ordered: bool) -> tuple[float, float]:
    """Return the size of the groups' difference, and the p-value."""
    try:
        found = aggregation.compare_groups(votes, groups[IS_ORDINARY].map(str), ordered=ordered)
    except aggregation.InputError:
        return np.nan, 1.0
    return abs(found.groups["mean" if ordered else "share_0"].diff().iloc[1]), found.p_value


def main(studies: int) -> None:
    for name, options in CROWDS.items():
        ordered, rows = options.get("ordered", False), []
        for seed in range(studies):
            sizes = {"items": ITEMS, "workers": WORKERS, "coin_flippers": COIN_FLIPPERS}
            pool = simulate_pool(lean=0.5, seed=seed, **sizes, **options)
            pool.attrs = truth_of(pool, ordered)
            rows.append({"way": "Truth", "how": "", **pool.attrs})
            for way, votes in collections(pool, ordered, seed):
                tables = {"naive": votes.drop(columns="adaptive")}
                tables |= {"corrected": votes} if WAYS[way] else {}
                for how, table in tables.items():
                    rows.append({"way": way, "how": how, **figures(table, pool, ordered)})
        means = pd.DataFrame(rows).set_index(["way", "how"]).astype(float)
        means = means.groupby(level=[0, 1], sort=False).mean()
        if "position" not in options:
            means = means.drop(columns=["position bias", "false sides"])
        print(f"\n{name}\n{means.T.round(3).to_string(na_rep='')}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20)
    main(parser.parse_args().studies)
