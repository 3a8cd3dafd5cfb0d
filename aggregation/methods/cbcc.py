"""Community BCC (Venanzi, Guiver, Kazai, Kohli and Shokouhi, WWW 2014): kinds of worker.

A worker's confusion matrix varies around their community's. The paper draws it through a softmax
of Gaussians; here it is a Dirichlet draw, which makes the variational updates closed-form.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln

from aggregation import references as cited
from aggregation.methods.base import Estimate, IterativeMethod
from aggregation.methods.dawid_skene import class_posterior, class_prior, confusion_counts
from aggregation.methods.numerics import log_likelihood_ratios, normalize, softmax
from aggregation.methods.parameters import iterations, parameter
from aggregation.methods.scores import ByWorker
from aggregation.votes import Floats, Votes


@dataclass(kw_only=True, eq=False)
class CBCC(IterativeMethod):
    """Variational EM. `workers_` has each worker's likeliest `community` and their `accuracy`."""

    name = "cbcc"
    title = "Community BCC"
    references = (cited.CBCC,)
    description = (
        "Sorts workers into a few groups that make similar mistakes, "
        "so that someone with few votes is judged by their group."
    )

    n_iter: int = iterations(500)
    communities: int = parameter(3, "How many groups of workers to fit.", minimum=1, maximum=50)
    cohesion: float = parameter(
        10.0, "How many of a worker's own votes their group's record is worth.", minimum=0.1
    )

    def estimate(self, votes: Votes) -> Estimate:
        (probas, scores, confusion, membership), converged = self._converge(self._rounds(votes))
        return Estimate(
            probas=probas,
            scores=scores,
            vote_weights=log_likelihood_ratios(confusion) * votes.has_voted[:, None],
            workers={
                "community": membership.argmax(axis=1),
                "accuracy": np.einsum("wkk,k->w", confusion, class_prior(votes, probas)),
            },
            converged=converged,
            summary="Votes were weighed by the error rates of each worker and of those like them.",
        )

    def _rounds(self, votes: Votes) -> Iterator[tuple[Floats, ByWorker, Floats, Floats]]:
        """Arrays of four axes are (workers, communities, vote, truth)."""
        # Communities start apart, from near guessers to near experts, or they would never part.
        skill = (np.arange(self.communities)[:, None, None] + 0.5) / self.communities
        prior = 1 + votes.n_labels * skill / (1 - skill) * np.eye(votes.n_labels)
        totals, sizes = prior, np.ones(self.communities)
        probas = votes.with_gold(normalize(votes.task_counts))
        while True:
            shared = self.cohesion * totals / totals.sum(axis=1, keepdims=True)
            own = confusion_counts(votes, probas)[:, None] + shared
            own_total = own.sum(axis=2, keepdims=True)
            fit = (gammaln(own) - gammaln(shared)).sum(axis=(2, 3))
            membership = softmax(fit + np.log(sizes))
            sizes = votes.has_voted @ membership + 1
            # Minka's fixed point for the mean of a Dirichlet-multinomial.
            log_own = digamma(own)
            totals = prior + shared * np.einsum(
                "wm,wmvt->mvt", membership, log_own - digamma(shared)
            )
            log_confusion = np.einsum("wm,wmvt->wvt", membership, log_own - digamma(own_total))
            log_prior = np.log(class_prior(votes, probas))
            probas = class_posterior(votes, log_confusion, log_prior)
            confusion = np.einsum("wm,wmvt->wvt", membership, own / own_total)
            yield probas, ByWorker(log_confusion, log_prior), confusion, membership
