"""A pilot's votes, each with what it says about its item, and the gold that can judge them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation.methods.auto import Auto
from aggregation.methods.auto.pooled import pooled_counts
from aggregation.methods.auto.recipes import Recipe
from aggregation.methods.dla import rates_and_weights
from aggregation.methods.numerics import level
from aggregation.votes import Floats, Ints, Votes

# More than these would narrow the range by less than the forecast's own error.
MOST_ITEMS, MOST_READ = 2000, 40
# A worker's own record outweighs the crowd's after this many votes on a class.
CROWD_VOTES = 5
# A worker mostly guesses who beats chance by less than this share of what a good one does.
KEEN = 0.5
# Gold that a random sample would be this unlikely to resemble was picked.
PICKED = 0.001


@dataclass(frozen=True)
class Pilot:
    """Some of a pilot's items. A label is the one with the most `prior` and `evidence`."""

    item: Ints  # (votes,) rising
    label: Ints  # (votes,)
    evidence: Floats  # (votes, labels)
    is_keen: NDArray[np.bool_]  # (votes,) false where the worker mostly guesses
    prior: Floats  # (labels,)
    text: Floats  # (items, labels) what the text adds before any vote
    probas: Floats  # (items, labels) by `auto`, from the votes alone
    gold: Ints  # (items,) or -1

    @property
    def keen_counts(self) -> Ints:
        counts = np.zeros(self.probas.shape, int)
        np.add.at(counts, (self.item, self.label), self.is_keen)
        return counts

    @property
    def scores(self) -> Floats:
        scores = np.tile(self.prior, (len(self.gold), 1))
        np.add.at(scores, self.item, self.evidence)
        return scores


def sample(
    votes: Votes,
    rows: Ints,
    probas: Floats,
    text: Floats,
    rng: np.random.Generator,
    *,
    by_dla: bool,
) -> Pilot:
    """Keep a bounded random part of the tasks at `rows`. Workers are judged on all their votes."""
    rows = np.sort(rng.permutation(rows)[:MOST_ITEMS])
    kept = rng.permutation(np.flatnonzero(np.isin(votes.task, rows)))
    kept = kept[np.argsort(votes.task[kept], kind="stable")]
    item = rows.searchsorted(votes.task[kept])
    is_read = np.arange(len(item)) - item.searchsorted(item) < MOST_READ
    kept, item = kept[is_read], item[is_read]
    worker, label = votes.worker[kept], votes.label[kept]

    # A vote must not be trusted for agreeing with a label that it helped to choose.
    counts, own = pooled_counts(votes, probas, CROWD_VOTES), probas[rows[item]]
    totals = counts.sum(axis=1)[worker] - own
    prior, evidence = votes.has_votes @ probas + 1, np.log((counts[worker, label] - own) / totals)
    right = np.einsum("wkk->wk", counts)[worker] - own * np.eye(votes.n_labels)[label]
    skill = (right / totals).mean(axis=1) - 1 / votes.n_labels
    is_keen = skill >= min(KEEN * np.quantile(skill, 0.75), np.median(skill))
    if by_dla:
        prior = np.ones(votes.n_labels)
        evidence = np.eye(votes.n_labels)[label] - rates_and_weights(votes.worker_counts)[0][worker]
    about_items = text[rows], probas[rows], votes.gold[rows]
    return Pilot(item, label, level(evidence), is_keen, np.log(prior), *about_items)


def text_before_votes(model: Auto, votes: Votes, recipe: Recipe) -> Floats:
    """(tasks, labels) the text's part in a fit, with its fading by the item's votes undone."""
    part = model.explain().others.get("text", pd.DataFrame())
    added = part.reindex(index=votes.tasks, columns=votes.labels, fill_value=0).to_numpy(float)
    return level(added) / text_share(recipe, votes.task_counts.sum(axis=1, keepdims=True))


def text_share(recipe: Recipe, received: Ints) -> Floats:
    return recipe.redundancy(received + 1) ** -recipe.text_fade


def is_gold_picked(votes: Votes, probas: Floats) -> bool:
    """Whether the items with gold are closer calls than the rest, as spot checks are, or easier."""
    from scipy.stats import mannwhitneyu  # Slow to load.

    lead = np.diff(np.sort(probas, axis=1)[:, -2:], axis=1)[:, 0].round(6)
    has_gold, has_votes = votes.gold >= 0, votes.has_votes > 0
    known, rest = lead[has_gold & has_votes], lead[~has_gold & has_votes]
    # A few items without gold cannot make the others unrepresentative.
    return bool(len(rest) > len(known) / 20 and mannwhitneyu(known, rest).pvalue < PICKED)
