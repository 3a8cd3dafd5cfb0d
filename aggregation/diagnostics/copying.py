"""Report groups of copies, in words that accuse nobody."""

from typing import Any

import numpy as np
import pandas as pd

from aggregation.copies import Copies, CopyGroup

COPY = "copy"


def describe_groups(copies: Copies, workers: pd.Index) -> list[dict[str, Any]]:
    return [
        {
            "group": number,
            "workers": workers[group.members].tolist(),
            "items": group.items,
            "agreement": group.agreement,
            "expected_agreement": group.expected_agreement,
            "against_the_rest": group.against_the_rest,
            "evidence": _evidence(group),
        }
        for number, group in enumerate(copies.groups, start=1)
    ]


def mark_copies(workers: pd.DataFrame, copies: Copies) -> pd.DataFrame:
    """Add `copy_group` to the judged workers, and give copies their own verdict and evidence."""
    alone = copies.group < 0
    sentences = np.array([*map(_evidence, copies.groups), ""], dtype=object)
    return workers.assign(
        verdict=workers["verdict"].where(alone, COPY),
        evidence=workers["evidence"].where(alone, sentences[copies.group]),
        copy_group=pd.arrays.IntegerArray(copies.group + 1, mask=alone),
    )


def _evidence(group: CopyGroup) -> str:
    return (
        f"A group of {len(group.members):,} workers who share {group.items:,} items gave the same "
        f"answer {group.agreement:.0%} of the time, where independent workers of their accuracy "
        f"would {group.expected_agreement:.0%} of the time. They went against the other votes "
        f"together on {group.against_the_rest:.0%} of those items. The votes do not show why: "
        "they may work together, or draw on one source such as a language model."
    )
