"""The budget's policy on random standings."""

import numpy as np
import pandas as pd

from annotation.queries.collecting.budget import Terms
from annotation.queries.collecting.spending import Spending


def test_a_plan_never_promises_more_than_is_left_and_every_slot_can_be_taken():
    rng = np.random.default_rng(0)
    for _ in range(400):
        size, left, least = int(rng.integers(1, 30)), int(rng.integers(0, 200)), rng.integers(1, 4)
        held, passes = rng.integers(0, 6, size), rng.integers(0, 8, size) * rng.integers(2)
        lost = rng.binomial(held, 0.1)
        items = pd.DataFrame({"target": held, "even": held, "held": held, "passes": passes}).assign(
            counted=held - lost
        )
        found = pd.DataFrame(rng.random((size, 2)), columns=["value", "confidence"])
        found["votes"] = items["counted"]
        terms = Terms(int(left + held.sum()), least, least + rng.integers(8), 0.8, 3)
        spending = Spending(items, terms, left, found if rng.random() < 0.5 else None)
        spending.plan()
        if not spending.is_guided:
            has_room = spending.free < spending.room
            could_grow = has_room & ((spending.free > 0) | (spending.opening == 1))
            assert spending.free.sum() == left or not could_grow.any()
        spending.open_among(rng.random(size) < 0.3, takers=rng.integers(0, 2, size))

        target, is_open = held.copy(), spending.free > 0
        for (new, _), rows in spending.changes().items():
            target[rows] = new
        assert 0 <= (target - held).min() <= (target - held).sum() <= left
        assert (target - lost <= terms.most)[is_open].all()
        # As `Item.claimed` counts.
        assert (held + np.maximum(passes - target, 0) < target)[is_open].all()
