"""What the texts and the outside models add to the scores that the votes give."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation.methods.auto import outside, trust
from aggregation.methods.auto.cautious import share_of_caution
from aggregation.methods.auto.hints import Hints
from aggregation.methods.auto.recipes import Recipe
from aggregation.methods.numerics import level, normalize, softmax
from aggregation.votes import Floats, Votes

CENTRING_ROUNDS = 5


@dataclass(frozen=True)
class Prior:
    """An item's `scores` are `factor` times those of its votes, plus the `parts`."""

    scores: Floats  # (tasks, labels)
    factor: Floats  # (tasks, 1)
    parts: dict[str, Floats]  # by the names that explanations use, each (tasks, labels)
    is_hinted: NDArray[np.bool_]  # (tasks,)
    # How many typical votes each counts for.
    text_weight: float
    model_weights: pd.Series


def learn(hints: Hints, votes: Votes, scores: Floats, recipe: Recipe) -> Prior:
    """Weigh the hints against `scores` (tasks, labels), which come from the votes alone."""
    received = votes.task_counts.sum(axis=1, keepdims=True)
    redundancy, is_voted = recipe.redundancy(received), received > 0
    voted = softmax(scores[is_voted[:, 0]])
    usual = (voted.sum(axis=0) + 0.5) / (len(voted) + votes.n_labels / 2)
    evidence = level(scores - np.log(usual)) * is_voted
    # Scores that allow for shared mistakes stay unsure of hard items however many votes they
    # get, and against those a hint that only knows which items are hard would seem flawless.
    probas = votes.with_gold(softmax(np.log(usual) + evidence * redundancy))
    *by_model, text = _trusted(hints, votes, scores, probas, usual)
    models = sum(by_model, np.zeros_like(scores))

    one_vote = max(_size(evidence * np.sqrt(redundancy / received.clip(1))), 1e-9)
    is_hinted = np.count_nonzero(models + text, axis=1) > 0
    overlap = recipe.hint_overlap * _size(models + text) / one_vote
    factor = redundancy / recipe.redundancy(received + overlap * (is_voted & is_hinted[:, None]))
    # The text learned from this crowd's votes, so it overlaps with even the first of them.
    crowded = recipe.redundancy(received + 1)
    parts = {
        "models": factor * models / redundancy**recipe.models_fade,
        "text": factor * text / crowded**recipe.text_fade,
        # The panel's own scores are not made for an item that has no votes.
        "prior": (np.log(usual) - scores) * ~is_voted,
    }
    return Prior(
        scores=factor * scores + sum(parts.values()),
        factor=factor,
        parts=parts,
        is_hinted=is_hinted,
        text_weight=_size(text) / one_vote,
        model_weights=pd.Series([*map(_size, by_model)], hints.models, float, "weight") / one_vote,
    )


def _trusted(
    hints: Hints, votes: Votes, scores: Floats, probas: Floats, usual: Floats
) -> list[Floats]:
    """Return what each model, and last the text, adds to each item's prior."""
    is_known = (votes.has_votes > 0) | (votes.gold >= 0)
    shares = votes.with_gold(normalize(votes.task_counts))
    sources = [outside.predict(said, votes, probas, is_known) for said in hints.predicted]
    text = hints.text.predict(shares, is_known) if hints.text else np.zeros_like(scores)
    # The text also foretells which labels the crowd confuses. Single votes are taken to confuse
    # all alike, so beside them only the text's first choice counts.
    sources.append(text + share_of_caution(votes) * (_first_choice(text) - text))
    is_echo = [outside.echoes(said, votes, scores) for said in hints.predicted]
    is_echo.append(np.zeros_like(is_known))
    heard = [source * ~echo[:, None] for source, echo in zip(sources, is_echo, strict=True)]
    weights = trust.weights(heard, votes, probas, is_known)
    added = []
    for source, echo, weight in zip(sources, is_echo, weights, strict=True):
        # A model that agrees with the votes too well to be heard beside them still serves the
        # items that have none.
        if echo.any() and not source[is_known & ~echo].any() and not is_known.all():
            weight = trust.weights([source], votes, probas, is_known)[0]
        added.append(_centred(weight * source, usual, is_known) * ~echo[:, None])
    return added


def _first_choice(scores: Floats) -> Floats:
    """Level all but the best of each row of scores, which sum to 0."""
    best, n_labels = scores.max(axis=1, keepdims=True), scores.shape[1]
    return level((scores == best) * best * n_labels / (n_labels - 1))


def _size(scores: Floats) -> float:
    """The root mean square of the rows that say anything."""
    squares = (level(scores) ** 2).sum(axis=1)
    return float(np.sqrt(squares.sum() / max(np.count_nonzero(squares), 1)))


def _centred(part: Floats, usual: Floats, is_known: NDArray[np.bool_]) -> Floats:
    """Shift a hint so that, over the items it speaks of, it makes no label commoner."""
    speaks = part.any(axis=1)
    sample = part[speaks & is_known]
    if not len(sample):
        return part
    shift = -sample.mean(axis=0)
    for _ in range(CENTRING_ROUNDS):
        shift += np.log(usual / softmax(sample + shift + np.log(usual)).mean(axis=0))
    return part + np.outer(speaks, shift)
