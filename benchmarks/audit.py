"""The speed of an audit of six models, and how often its intervals and tests are wrong.

python -m benchmarks.audit
"""

import time

import numpy as np
import pandas as pd

import aggregation
from aggregation.simulation.models import simulate_models

CROWDS = 1000


def speed() -> None:
    for votes in (1_000, 250_000, 1_000_000):
        items, workers = votes // 5, max(votes // 200, 20)
        crowd = simulate_models([0.8] * 6, items=items, workers=workers, votes_per_item=5)
        known = {
            "gold": crowd.truth[::100],
            "slants": pd.Series(np.arange(items) % 3 / 2),
            "groups": pd.Series(np.arange(workers) % 3),
        }
        seconds = []
        for extras in ({}, known):
            start = time.process_time()
            aggregation.audit(crowd.votes, crowd.predictions, **extras)
            seconds.append(time.process_time() - start)
        print(
            f"{votes:>9,} votes: {seconds[0]:.2f} s of processor time, and {seconds[1]:.2f} s with "
            "gold, slants and groups"
        )


def calibration(crowds: int = CROWDS) -> pd.Series:
    """The model is right 90% of the time and each person 80%, whatever the slant or the group."""
    truths = {"agreement": 0.74, "people_agreement": 0.68, "agreement_gap": 0.06, "lean": 0}
    # The model loses if it alone is wrong, or alone is right, against two people who agree.
    truths |= {"accuracy": 0.9, "advantage_probability": 1 - 0.08 * 0.64 - 0.18 * 0.04}
    known = {"slants": pd.Series(np.arange(300) % 2), "groups": pd.Series(np.arange(18) // 9)}
    rows = []
    for seed in range(crowds):
        crowd = simulate_models([0.9], items=300, workers=18, seed=seed)
        row = aggregation.audit(crowd.votes, crowd.predictions, gold=crowd.truth, **known).iloc[0]
        rows.append(
            {name: not row[f"{name}_low"] <= x <= row[f"{name}_high"] for name, x in truths.items()}
            | {name: row[name] < 0.05 for name in ("slant_p_value", "groups_p_value")}
        )
    return pd.DataFrame(rows).mean()


if __name__ == "__main__":
    speed()
    print(f"Intervals that miss, and false alarms, in {CROWDS} simulated crowds (5% is due):")
    print(calibration().map("{:.1%}".format).to_string())
