"""What the texts and the outside models add to the scores that the votes give."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aggregation.methods.auto import outside, trust
from aggregation.methods.auto.hints import Hints
from aggregation.methods.auto.recipes import Recipe
from aggregation.methods.numerics import normalize, softmax
from aggregation.votes import Floats, Votes

CENTRING_ROUNDS = 5


@dataclass(frozen=True)
class Prior:
    """An item's scores become `factor` times those of its votes, plus the `parts`."""

    factor: Floats  # (tasks, 1)
    parts: dict[str, Floats]  # by the names that explanations use, each (tasks, labels)
    is_hinted: NDArray[np.bool_]  # (tasks,)
    worth: Floats  # (models, then the text) how many typical votes each counts for


def learn(hints: Hints, votes: Votes, scores: Floats, recipe: Recipe) -> Prior:
    """Weigh the hints against `scores` (tasks, labels), which come from the votes alone."""
    received = votes.task_counts.sum(axis=1, keepdims=True)
    is_voted = votes.has_votes > 0
    usual = (softmax(scores[is_voted]).sum(axis=0) + 0.5) / (is_voted.sum() + votes.n_labels / 2)
    said = _level(scores - np.log(usual)) * is_voted[:, None]
    # Scores that allow for shared mistakes stay unsure of hard items however many votes they
    # get, and against those a hint that only knows which items are hard would seem flawless.
    probas = votes.with_gold(softmax(np.log(usual) + said * recipe.redundancy(received)))

    sources = [outside.predict(labels, votes, probas) for labels in hints.predicted]
    if hints.text is not None:
        sources.append(hints.text.predict(votes, votes.with_gold(normalize(votes.task_counts))))
    weights = trust.weights([each[is_voted] for each in sources], probas[is_voted])
    added = [_centred(w * each, usual, is_voted) for w, each in zip(weights, sources, strict=True)]
    for labels, part in zip(hints.predicted, added, strict=False):
        if part.any():
            part[outside.echoes(labels, votes, scores)] = 0

    one_vote = _size(said * np.sqrt(recipe.redundancy(received) / received.clip(1)))
    nothing, n_models = np.zeros_like(scores), len(hints.models)
    models, text = sum(added[:n_models], nothing), sum(added[n_models:], nothing)
    is_hinted = (models + text).any(axis=1)
    overlap = recipe.hint_overlap * _size(models + text) / max(one_vote, 1e-9) * is_hinted[:, None]
    factor = recipe.redundancy(received) / recipe.redundancy(received + overlap * (received > 0))
    crowded = recipe.redundancy(received + 1)
    parts = {
        "models": factor * models / crowded**recipe.models_fade,
        "text": factor * text / crowded**recipe.text_fade,
        # The panel's own scores are not made for an item that has no votes.
        "prior": (np.log(usual) - scores) * ~is_voted[:, None],
    }
    return Prior(factor, parts, is_hinted, np.array([*map(_size, added)]) / max(one_vote, 1e-9))


def _level(scores: Floats) -> Floats:
    return scores - scores.mean(axis=1, keepdims=True)


def _size(scores: Floats) -> float:
    """The root mean square of the rows that say anything."""
    squares = (_level(scores) ** 2).sum(axis=1)
    return float(np.sqrt(squares.sum() / max(np.count_nonzero(squares), 1)))


def _centred(part: Floats, usual: Floats, is_voted: NDArray[np.bool_]) -> Floats:
    """Shift a hint so that, over the items it speaks of, it makes no label commoner."""
    speaks = part.any(axis=1)
    sample = part[speaks & is_voted]
    if not len(sample):
        return part
    shift = -sample.mean(axis=0)
    for _ in range(CENTRING_ROUNDS):
        shift += np.log(usual / softmax(sample + shift + np.log(usual)).mean(axis=0))
    return part + np.outer(speaks, shift)
