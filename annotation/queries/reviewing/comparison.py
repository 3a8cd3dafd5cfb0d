"""How two sets of labels differ: two runs, a run and the majority, or a what-if and its run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aggregation.inference import LabelComparison, Paired
from aggregation.inference.labels import Labelling
from annotation.models import Question, Run
from annotation.queries import sql
from annotation.queries.reviewing import labels, results
from annotation.queries.reviewing.inputs import Fingerprint
from annotation.queries.reviewing.votes import NO_LABEL


@dataclass(frozen=True)
class Side:
    # Items with each label, and last those with none.
    counts: list[int]
    votes: int
    # On the comparison's gold items. A tie earns what a guess among the tied labels would.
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
    # Items that went from one label to another, from none to a label, and the reverse.
    reversed: int
    decided: int
    undecided: int
    # How many of those took a gold label on either side.
    checked: int
    # Items with a gold label that neither side was given.
    gold_items: int
    # The items that changed, by item id: `before` and `after` (a code or NO_LABEL), and
    # `before_probability` and `after_probability`, and `checked`.
    flips: pd.DataFrame
    # Accuracy and each label's share of the items, with intervals and paired tests.
    tests: LabelComparison

    @property
    def share_tests(self) -> list[Paired]:
        return list(self.tests.shares.values())

    @property
    def counts_by_label(self) -> list[tuple[int, int]]:
        return list(zip(self.before.counts, self.after.counts, strict=True))


def compare(question: Question, before: Run, after: Run) -> Comparison:
    """Compare two runs. An item that only one of them saw has no label in the other."""
    return _compare(question, labels.run_labels(before), labels.run_labels(after))


def against_majority(question: Question, table: pd.DataFrame) -> Comparison:
    """Compare the plain majority of a run's votes with its `labels.run_labels`."""
    shares = {
        f"probability_{code}": table[name] / table["votes"]
        for code, name in enumerate(labels.columns_of(table, "votes"))
    }
    majority = table[["checked", "votes"]].assign(
        label=table["majority"], probability=np.max([*shares.values()], axis=0), **shares
    )
    return _compare(question, majority, table)


def what_if(question: Question, preview: Run) -> Comparison:
    """Show what leaving out a finished preview's workers does to the labels of the same votes."""
    with_them = labels.described(results.baseline_results(preview))
    return _compare(question, with_them, labels.run_labels(preview))


def twins(run: Run, fingerprint: Fingerprint, *, but_for: str = "") -> list[Run]:
    """Return the labels of the run's method and parameters on these inputs, newest first."""

    def compared(entries: Fingerprint) -> Fingerprint:
        return {name: value for name, value in entries.items() if name != but_for}

    return [
        other
        for other in run.question.runs.labelled().filter(method=run.method, edition=run.edition)
        if other.parameters == run.parameters
        and compared(other.fingerprint) == compared(fingerprint)
    ]


def _compare(question: Question, before: pd.DataFrame, after: pd.DataFrame) -> Comparison:
    items = before.index.union(after.index)
    old, new = (t["label"].reindex(items, fill_value=NO_LABEL).to_numpy() for t in (before, after))
    # NO_LABEL wraps round to the last row and column.
    size = len(question.labels) + 1
    cells = old.astype(int) % size * size + new % size
    crosstab = np.bincount(cells, minlength=size**2).reshape(size, size)

    given = np.concatenate([table.index[table["checked"]] for table in (before, after)])
    gold_rows, gold = _unseen_gold(question, items, given)
    sides = _labelling(before, items, old), _labelling(after, items, new)
    tests = LabelComparison.of(question.labels, *sides, gold_rows, gold)
    scored = tests.accuracy
    accuracies = (scored.before.value, scored.after.value) if scored else (None, None)

    changed = old != new
    flips = pd.DataFrame({"before": old[changed], "after": new[changed]}, items[changed])
    flips["before_probability"] = before["probability"].reindex(flips.index)
    flips["after_probability"] = after["probability"].reindex(flips.index)
    flips["checked"] = flips.index.isin(given)
    return Comparison(
        items=len(items),
        before=Side(crosstab.sum(axis=1).tolist(), int(before["votes"].sum()), accuracies[0]),
        after=Side(crosstab.sum(axis=0).tolist(), int(after["votes"].sum()), accuracies[1]),
        crosstab=crosstab.tolist(),
        agreement=float(1 - changed.sum() / max(len(items), 1)),
        reversed=int(crosstab[:-1, :-1].sum() - crosstab[:-1, :-1].trace()),
        decided=int(crosstab[-1, :-1].sum()),
        undecided=int(crosstab[:-1, -1].sum()),
        checked=int(flips["checked"].sum()),
        gold_items=len(gold),
        flips=flips,
        tests=tests,
    )


def _labelling(table: pd.DataFrame, items: pd.Index, codes: np.ndarray) -> Labelling:
    """An item with no votes is a tie of all the labels."""
    chances = table[labels.columns_of(table, "probability")].reindex(items[codes == NO_LABEL])
    return Labelling(codes, chances.fillna(0).to_numpy())


def _unseen_gold(
    question: Question, items: pd.Index, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions among `items` of the gold that was not given, and its labels."""
    ids, gold = sql.frame(question.gold.all(), ["item_id", "label"]).to_numpy(np.int64).T
    rows = items.get_indexer(pd.Index(ids))
    is_fair = (rows >= 0) & ~np.isin(ids, given)
    return rows[is_fair], gold[is_fair]
