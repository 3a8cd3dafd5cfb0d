"""Accuracy or stability at each number of votes an item, with its range."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit, logit, ndtri

from aggregation.methods.auto.recipes import Recipe
from aggregation.planning import buying
from aggregation.planning.buying import MOST_VOTES, decided
from aggregation.planning.pilot import Pilot
from aggregation.planning.urns import draw, plausible_urns
from aggregation.votes import Floats, Ints

FIXED, CHOSEN = "fixed", "chosen"
COVERAGE = 0.8
# Simulated studies, each with its own correlation, and the least number of items in each.
STUDIES, STUDY_ITEMS = 5, 2000
# The forecast's own error in log-odds, which no number of pilot items removes. Without gold,
# nothing corrects it by `auto` itself.
OWN_ERROR, OWN_ERROR_WITHOUT_GOLD = 0.1, 0.2
VOTES = np.arange(1, MOST_VOTES + 1)


def quality(
    pilot: Pilot,
    recipe: Recipe,
    ways: tuple[str, ...],
    rng: np.random.Generator,
    report: Callable[[float], object],
) -> pd.DataFrame:
    """Forecast accuracy if the pilot's items have gold, and otherwise stability."""
    count, has_gold = len(pilot.gold), bool((pilot.gold >= 0).all())
    items = np.tile(np.arange(count), -(-STUDY_ITEMS // count))
    truth = np.eye(len(pilot.prior))[pilot.gold]

    def labelled(way: str, drawn: Ints) -> Iterator[Floats]:
        if way == FIXED:
            return buying.fixed(pilot, drawn)
        return buying.chosen(pilot, drawn, pilot.text[items], recipe)

    # (ways, studies, votes, items) the chance that an item is right, or is labelled alike twice
    hits = np.zeros((len(ways), STUDIES, MOST_VOTES, count))
    for study, urns in enumerate(plausible_urns(pilot, STUDIES)):
        report(study / STUDIES)
        first, second = np.hsplit(draw(pilot, urns, items, 2 * MOST_VOTES, rng), 2)
        for place, way in enumerate(ways):
            others = [truth[items]] * MOST_VOTES if has_gold else labelled(way, second)
            alike = np.einsum("vik,vik->vi", [*labelled(way, first)], [*others])
            hits[place, study] = alike.reshape(MOST_VOTES, -1, count).mean(axis=1)

    # Adding up each vote's evidence stands in for `auto`. Gold shows how far the two differ.
    real = simple = np.zeros(count)
    if has_gold:
        real, simple = ((decided(s) * truth).sum(axis=1) for s in (pilot.probas, pilot.scores))
    error = OWN_ERROR if has_gold else OWN_ERROR_WITHOUT_GOLD
    received = np.bincount(pilot.item)
    independent = float((received / recipe.redundancy(received)).sum())
    tables = [_with_range(each, real, simple, independent, error) for each in hits]
    return pd.concat(tables, keys=ways, names=["spending"]).reset_index()


def _with_range(
    hits: Floats, real: Floats, simple: Floats, independent: float, error: float
) -> pd.DataFrame:
    """Allow for which items the pilot drew, for the correlation, and for the forecast's error."""
    count = len(real)

    def share(values: Floats) -> Floats:
        """As if one more item were right and one more wrong by half, so that none is certain."""
        return (values.sum(axis=-1) + 0.5) / (count + 1)

    by_item = hits.mean(axis=0)
    centre = logit(share(by_item)) + logit(share(real)) - logit(share(simple))
    value = expit(centre)
    # The number of plain right-or-wrong items that would say as much. Items with few votes
    # look alike, but cannot say more than the `independent` votes that the pilot is worth.
    variance = (count * (by_item + real - simple).var(axis=1) + 0.25) / (count + 1)
    worth = (count * value * (1 - value) / variance).clip(max=independent)
    tail = (1 - COVERAGE) / 2
    other = ndtri(tail) ** 2 * (logit(share(hits)).var(axis=0, ddof=1) + error**2)
    ends = {}
    for name, at, sign in ("low", tail, -1), ("high", 1 - tail, 1):
        sampled = logit(betaincinv(worth * value, worth * (1 - value), at).clip(1e-6, 1 - 1e-6))
        ends[name] = expit(centre + sign * np.sqrt((sampled - centre) ** 2 + other))
    return pd.DataFrame({"value": value, **ends}, pd.Index(VOTES, name="votes_per_item"))
