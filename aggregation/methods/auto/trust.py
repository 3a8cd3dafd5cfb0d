"""How far the votes bear out the texts and the models."""

import numpy as np
from scipy.optimize import nnls

from aggregation.methods.auto import text
from aggregation.methods.auto.hints import Hints
from aggregation.votes import Floats, Votes


def weigh(hints: Hints, votes: Votes, scores: Floats) -> dict[str, Floats]:
    """Return what the text and the models add to `scores` (tasks, labels)."""
    rows = np.vstack([np.eye(votes.n_labels) - 1 / votes.n_labels, np.zeros(votes.n_labels)])
    sources = [rows[said] for said in hints.predicted]
    no_text = hints.texts is None
    sources.append(0 * scores if hints.texts is None else text.predict(hints.texts, votes, scores))
    voted = votes.has_votes > 0
    centred = [(each[voted] - each[voted].mean(axis=0)).ravel() for each in sources]
    trust = nnls(np.stack(centred, axis=1), scores[voted].ravel())[0]
    share = 2 / (1 + 0.4 * (votes.task_counts.sum(axis=1, keepdims=True) - 1).clip(0))
    *models, words = (share * weight * each for weight, each in zip(trust, sources, strict=True))
    return {"models": sum(models, 0 * scores)} | ({} if no_text else {"text": words})
