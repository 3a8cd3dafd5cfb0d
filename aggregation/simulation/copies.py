"""Add simulated workers who copy one source to any votes whose true labels are known."""

import numpy as np
import pandas as pd

from aggregation.simulation.crowd import require


def add_copies(
    votes: pd.DataFrame,
    truth: pd.Series,
    copies: int = 3,
    *,
    accuracy: float = 0.7,
    slips: float = 0.03,
    coverage: float = 1.0,
    name: str = "copy",
    seed: int = 0,
) -> pd.DataFrame:
    """Return `votes` with the workers copy1, copy2 and so on, who all repeat one unseen source.

    The source answers a share `coverage` of the items in `truth`, and is right with chance
    `accuracy`. Each copy gives another label than the source's with chance `slips`.
    """
    require(copies >= 0, "copies", copies, "0 or more")
    require(seed >= 0, "seed", seed, "0 or more")
    for option, share in {"accuracy": accuracy, "slips": slips, "coverage": coverage}.items():
        require(0 <= share <= 1, option, share, "from 0 to 1")
    rng = np.random.default_rng([seed, *name.encode()])
    labels = pd.Index(pd.concat([votes["label"].dropna(), truth]).unique()).sort_values()
    require(len(labels) >= 2, "The labels", labels.tolist(), "two or more")
    covered = truth[rng.random(len(truth)) < coverage]

    def blurred(answers: np.ndarray, chance: float) -> np.ndarray:
        others = (answers + rng.integers(1, len(labels), len(answers))) % len(labels)
        return np.where(rng.random(len(answers)) < chance, others, answers)

    source = blurred(labels.get_indexer(pd.Index(covered)), 1 - accuracy)
    added = [
        pd.DataFrame(
            {"task": covered.index, "worker": f"{name}{n}", "label": labels[blurred(source, slips)]}
        )
        for n in range(1, copies + 1)
    ]
    return pd.concat([votes, *added], ignore_index=True)
