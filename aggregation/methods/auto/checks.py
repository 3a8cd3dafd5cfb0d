"""What checked items say about the blend: which models to lean on and where the threshold lies."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from aggregation.methods.auto.recipes import Recipe
from aggregation.methods.numerics import posterior
from aggregation.votes import Floats, Votes

# Beyond this a score says "certain", and how certain must not swamp the other models.
LARGEST_SCORE = 4
NEWTON_STEPS = 20


def correction(blend: Floats, opinions: Sequence[Floats], votes: Votes, recipe: Recipe) -> Floats:
    """Return what the checked items add to the blend's scores (tasks, labels).

    The correction is a Bayesian logistic regression on the models' scores. A few checks are mostly
    noise, so it applies only as far as it explains them better than no correction, at even odds.
    """
    checked = votes.checked[votes.has_votes[votes.checked] > 0]
    if not len(checked):
        return np.zeros_like(blend)
    n_labels, n_models = blend.shape[1], len(opinions)
    terms = [*(each.clip(-LARGEST_SCORE, LARGEST_SCORE) for each in opinions), blend]
    terms += [np.broadcast_to(shift, blend.shape) for shift in np.eye(n_labels)]
    spread = np.diag([0] * n_models + [recipe.check_scale] + [recipe.check_shift] * n_labels)
    # Weight that one model gains, the others lose.
    spread[:n_models, :n_models] = (np.eye(n_models) - 1 / n_models) / np.sqrt(n_models)

    features = np.stack([term[checked] for term in terms], axis=2) @ spread
    change, gain = _regress(blend[checked], features, np.eye(n_labels)[votes.gold[checked]])
    factors = expit(gain) * spread @ change
    return np.sum([f * term for f, term in zip(factors, terms, strict=True)], axis=0)


def _regress(scores: Floats, features: Floats, right: Floats) -> tuple[Floats, float]:
    """Fit `scores + features @ change` to the `right` labels, under a standard normal prior.

    Return the change, and the log-evidence for it over no change, by Laplace's approximation.
    """

    def log_posterior(change: Floats) -> tuple[Floats, float]:
        adjusted = scores + features @ change
        probas, normaliser = posterior(adjusted)
        return probas, (adjusted * right).sum() - normaliser - change @ change / 2

    change = np.zeros(features.shape[2])
    probas, height = log_posterior(change)
    unchanged = height
    for _ in range(NEWTON_STEPS):
        centred = features - np.einsum("ik,ikf->if", probas, features)[:, None]
        gradient = np.einsum("ik,ikf->f", right, centred) - change
        weighted = centred * probas[:, :, None]
        information = np.tensordot(weighted, centred, axes=([0, 1], [0, 1])) + np.eye(len(change))
        step = np.linalg.solve(information, gradient)
        # A confident blend that the checks contradict makes a full step overshoot.
        while (attempt := log_posterior(change + step))[1] < height - 1e-9:
            step /= 2
        change, (probas, height) = change + step, attempt
        if np.abs(step).max() < 1e-9:
            break
    return change, float(height - unchanged - np.linalg.slogdet(information)[1] / 2)
