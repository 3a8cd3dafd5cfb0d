"""cleanlab's CROWDLAB and its active-learning scores, under the names that `auto` gives them."""

import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict


class Crowdlab:
    """Its classifier learns the majority's labels out of sample, from `features` by `tasks`."""

    def __init__(self, votes: pd.DataFrame, tasks: pd.Index, features: sparse.csr_array) -> None:
        # Imported late, so that LabelHub's own methods can be measured without the extra.
        from cleanlab import multiannotator

        self.cleanlab, self.tasks = multiannotator, tasks
        codes, self.labels = pd.factorize(votes["label"], sort=True)
        table = votes.assign(label=codes).pivot(index="task", columns="worker", values="label")
        self.given = table.loc[tasks].to_numpy(float)
        if len(votes) > len(tasks):
            majority = _quietly(multiannotator.get_majority_vote_label, self.given)
        else:
            majority = np.nanmax(self.given, axis=1).astype(int)
        self.predicted = cross_val_predict(
            # Unbalanced, it gives the commoner label too often, and CROWDLAB follows it.
            LogisticRegression(class_weight="balanced"),
            features,
            majority,
            cv=StratifiedKFold(10, shuffle=True, random_state=0),
            method="predict_proba",
        ).astype(float)

    @cached_property
    def vote_values_(self) -> pd.Series:
        scores, _ = _quietly(self.cleanlab.get_active_learning_scores, self.given, self.predicted)
        return pd.Series(-scores, self.tasks).sort_index()

    @cached_property
    def probas_(self) -> pd.DataFrame:
        """1 for its consensus label, since its quality score is not a probability for each."""
        found = _quietly(
            self.cleanlab.get_label_quality_multiannotator,
            self.given,
            self.predicted,
            return_detailed_quality=False,
            return_annotator_stats=False,
        )
        chosen = found["label_quality"]["consensus_label"].to_numpy()
        return pd.DataFrame(np.eye(len(self.labels))[chosen], self.tasks, self.labels)


def _quietly(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        return function(*arguments, **named)
