"""What an outside model's label says about an item, and where it only repeats the item's votes."""

import numpy as np
from numpy.typing import NDArray

from aggregation.methods.auto.cautious import share_of_caution
from aggregation.methods.auto.folds import at_most, splits
from aggregation.methods.numerics import level, normalize, softmax
from aggregation.votes import Floats, Ints, Votes

# A model's own record on a label outweighs its overall accuracy after this many items.
FORMULA_ITEMS = 20
FOLDS, ROUNDS = 5, 4
# How often a copy may differ from what it copies, and the fewest items that can show one.
MOST_SLIPS, FEWEST_SHARED = 0.05, 30
SLIPS = np.linspace(0.002, MOST_SLIPS, 25)
# The ways in which a model that never saw the votes may follow the truth.
SHARPNESS = 0.5, 1, 1.5, 2.5, 4
ERRORS = np.array([0.002, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.6, 0.8, 1])
# Such a model can come close to the majority, so it pays Akaike's price for its sharpness.
SHARPNESS_COST = 1
MOST_ITEMS = 5_000


def predict(said: Ints, votes: Votes, probas: Floats, is_known: NDArray[np.bool_]) -> Floats:
    """(tasks, labels) the log-likelihood of what a model `said`, which is -1 where it said nothing.

    The model's confusions are learned from the `probas` of other items.
    """
    scores = np.zeros(probas.shape)
    covered = np.flatnonzero(said >= 0)
    # With single votes, the model's confusions cannot be told from the crowd's.
    own_record = 1 - share_of_caution(votes)
    for seen, unseen in splits(is_known[covered], FOLDS):
        rows = at_most(covered[seen], MOST_ITEMS)
        if len(rows) and np.ptp(said[rows]):
            table = np.log(_confusions(said[rows], probas[rows], own_record))
            scores[covered[unseen]] = table[said[covered[unseen]]]
    return level(scores)


def _confusions(said: Ints, probas: Floats, own_record: float) -> Floats:
    """P(said | truth) as (said, truth), by EM, drawn toward a model that knows or guesses."""
    same = np.eye(probas.shape[1])
    chosen = same[said]
    habit = (chosen.sum(axis=0) + 0.5) / (len(said) + len(same) / 2)
    table = np.ones_like(same)
    for _ in range(ROUNDS):
        counts = chosen.T @ normalize(probas * table[said])
        sizes = counts.sum(axis=0)
        by_chance = habit @ sizes
        knows = (np.trace(counts) - by_chance) / (len(said) - by_chance + 1)
        formula = (knows * same + (1 - knows) * habit[:, None]).clip(0.01 / len(same))
        table = own_record * counts + FORMULA_ITEMS * formula
        table /= table.sum(axis=0)
    return table


def echoes(said: Ints, votes: Votes, scores: Floats) -> NDArray[np.bool_]:
    """(tasks,) where the model's label would count a vote twice.

    That is so where a worker pasted from the model, and everywhere if it was made from the votes.
    """
    shared = np.flatnonzero((said >= 0) & (votes.has_votes > 0))
    if len(shared) < FEWEST_SHARED:
        return np.zeros(votes.n_tasks, dtype=bool)
    rows = at_most(shared, MOST_ITEMS)
    if _follows_the_count(said[rows], votes.task_counts[rows], scores[rows]):
        return votes.has_votes > 0
    return np.bincount(votes.task, _pasted(said, votes)[votes.worker], votes.n_tasks) > 0


def _follows_the_count(said: Ints, counts: Ints, scores: Floats) -> bool:
    """Whether picking one of the votes, or the commonest, explains `said` as well as the truth."""

    def fit(chances: Floats, errors: Floats) -> float:
        of_said = chances[np.arange(len(said)), said, None]
        return np.log((1 - errors) * of_said + errors / counts.shape[1]).sum(axis=0).max()

    # Workers' weights are noisy in a small study, where plain counts can tell the truth better.
    # The sharpest counts are left out, since they are the majority itself.
    leads = [scores * each for each in SHARPNESS] + [counts * each for each in SHARPNESS[:-1]]
    as_honest = max(fit(softmax(lead), ERRORS) for lead in leads)
    commonest = counts == counts.max(axis=1, keepdims=True)
    as_majority = fit(normalize(commonest), SLIPS) + SHARPNESS_COST
    return max(as_majority, fit(normalize(counts), SLIPS)) >= as_honest


def _pasted(said: Ints, votes: Votes) -> NDArray[np.bool_]:
    """(workers,) who all but always gives the model's label, beyond what their habits explain."""
    met = votes.sum_by_answer(np.eye(votes.n_labels + 1)[said, :-1])
    shared = met.sum(axis=(1, 2))
    by_chance = np.einsum("wk,wk->w", met.sum(axis=1), met.sum(axis=2)) / shared.clip(1)
    slips = shared - np.einsum("wkk->w", met)
    return (shared >= FEWEST_SHARED) & (slips < 2 * MOST_SLIPS * (shared - by_chance))
