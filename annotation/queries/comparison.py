"""How two sets of labels differ: two runs, a run and the majority, or a what-if and its run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.db.models import BigIntegerField, F
from django.db.models.functions import Cast

from annotation.models import Campaign, Run
from annotation.queries import labels, results, scans
from annotation.queries.inputs import Fingerprint
from annotation.queries.votes import NO_LABEL


@dataclass(frozen=True)
class Side:
    # Items with the first label, with the second, and with none.
    counts: list[int]
    votes: int
    # On the comparison's gold items. A tie earns half a point.
    accuracy: float | None


@dataclass(frozen=True)
class Comparison:
    items: int
    before: Side
    after: Side
    # Items by their label before (rows) and after (columns), in the order of `Side.counts`.
    crosstab: list[list[int]]
    # The share of items that came out the same.
    agreement: float
    # Items that went from one label to the other, from none to a label, and the reverse.
    reversed: int
    decided: int
    undecided: int
    # How many of those took a gold label on either side.
    checked: int
    # Items with a gold label that neither side was given.
    gold_items: int
    # The items that changed, by item id: `before` and `after` (0, 1 or NO_LABEL), and
    # `before_probability` and `after_probability`, and `checked`.
    flips: pd.DataFrame


def compare(campaign: Campaign, before: Run, after: Run) -> Comparison:
    """Compare two runs. An item that only one of them saw has no label in the other."""
    return _compare(campaign, labels.run_labels(before), labels.run_labels(after))


def against_majority(campaign: Campaign, table: pd.DataFrame) -> Comparison:
    """Compare the plain majority of a run's votes with its `labels.run_labels`."""
    share = np.maximum(table["first_votes"], table["second_votes"]) / table["votes"]
    majority = table[["checked", "votes"]].assign(label=table["majority"], probability=share)
    return _compare(campaign, majority, table)


def what_if(campaign: Campaign, preview: Run) -> Comparison:
    """Show what leaving out a finished preview's workers does to the labels of the same votes."""
    with_them = labels.described(results.baseline_results(preview))
    return _compare(campaign, with_them, labels.run_labels(preview))


def twins(run: Run, fingerprint: Fingerprint, *, but_for: str = "") -> list[Run]:
    """Return the labels of the run's method and parameters on these inputs, newest first."""

    def compared(entries: Fingerprint) -> Fingerprint:
        return {name: value for name, value in entries.items() if name != but_for}

    return [
        other
        for other in run.campaign.runs.labelled().filter(method=run.method, edition=run.edition)
        if other.parameters == run.parameters
        and compared(other.fingerprint) == compared(fingerprint)
    ]


def _compare(campaign: Campaign, before: pd.DataFrame, after: pd.DataFrame) -> Comparison:
    items = before.index.union(after.index)
    old, new = (t["label"].reindex(items, fill_value=NO_LABEL).to_numpy() for t in (before, after))
    # NO_LABEL wraps round to the last row and column.
    crosstab = np.bincount(old % 3 * 3 + new % 3, minlength=9).reshape(3, 3)

    given = np.concatenate([table.index[table["checked"]] for table in (before, after)])
    gold_rows, gold = _unseen_gold(campaign, items, given)

    def side(codes: np.ndarray, counts: np.ndarray, table: pd.DataFrame) -> Side:
        points = np.where(codes[gold_rows] == NO_LABEL, 0.5, codes[gold_rows] == gold)
        accuracy = float(points.mean()) if len(gold) else None
        return Side(counts.tolist(), int(table["votes"].sum()), accuracy)

    changed = old != new
    flips = pd.DataFrame({"before": old[changed], "after": new[changed]}, items[changed])
    flips["before_probability"] = before["probability"].reindex(flips.index)
    flips["after_probability"] = after["probability"].reindex(flips.index)
    flips["checked"] = flips.index.isin(given)
    return Comparison(
        items=len(items),
        before=side(old, crosstab.sum(axis=1), before),
        after=side(new, crosstab.sum(axis=0), after),
        crosstab=crosstab.tolist(),
        agreement=float(1 - changed.sum() / max(len(items), 1)),
        reversed=int(crosstab[0, 1] + crosstab[1, 0]),
        decided=int(crosstab[2, :2].sum()),
        undecided=int(crosstab[:2, 2].sum()),
        checked=int(flips["checked"].sum()),
        gold_items=len(gold),
        flips=flips,
    )


def _unseen_gold(
    campaign: Campaign, items: pd.Index, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions among `items` of the gold that was not given, and its labels."""
    packed = Cast(F("pk") * 2 + F("gold"), BigIntegerField())
    ids, gold = np.divmod(scans.integers(campaign.items.filter(gold__isnull=False), packed), 2)
    rows = items.get_indexer(pd.Index(ids))
    is_fair = (rows >= 0) & ~np.isin(ids, given)
    return rows[is_fair], gold[is_fair]
