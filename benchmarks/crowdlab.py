"""cleanlab's CROWDLAB and its active-learning scores, with the results that `auto` would give."""

import io
import warnings
from contextlib import redirect_stdout
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from aggregation.methods.auto import words

PENALTIES = (1, 4, 16)


class Crowdlab:
    """Its classifier has the text features of `auto`, and is retrained on each new consensus."""

    def __init__(self, texts: pd.Series) -> None:
        self.tasks, self.features = texts.index, words.features(texts)
        self.predicted: np.ndarray | None = None

    def fit(self, votes: pd.DataFrame) -> Self:
        # Imported late, so that LabelHub's own methods can be measured without the extra.
        from cleanlab import multiannotator

        codes, labels = pd.factorize(votes["label"], sort=True)
        table = votes.assign(label=codes).pivot(index="task", columns="worker", values="label")
        given = table.loc[self.tasks].to_numpy(float)

        def combine() -> pd.DataFrame:
            return multiannotator.get_label_quality_multiannotator(
                given,
                self.predicted,
                return_detailed_quality=False,
                return_annotator_stats=False,
                verbose=False,
            )["label_quality"]

        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            if self.predicted is None:
                first = multiannotator.get_majority_vote_label(given, verbose=False)
                self.predicted = self._out_of_sample(first)
            has_overlap = len(votes) > len(self.tasks)
            if has_overlap:
                self.predicted = self._out_of_sample(combine()["consensus_label"].to_numpy())
                self._publish(combine(), labels)
            scores = multiannotator.get_active_learning_scores(given, self.predicted)[0]
        self.vote_values_ = pd.Series(-scores, self.tasks).sort_index()
        return self

    def _out_of_sample(self, consensus: np.ndarray) -> np.ndarray:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        tries = [
            cross_val_predict(
                LogisticRegression(C=c), self.features, consensus, cv=folds, method="predict_proba"
            )
            for c in PENALTIES
        ]
        return min(tries, key=lambda predicted: log_loss(consensus, predicted)).astype(float)

    def _publish(self, quality: pd.DataFrame, labels: pd.Index) -> None:
        """It gives the probability of its own label only, so the others share the rest."""
        sure = quality["consensus_quality_score"].to_numpy()[:, None]
        is_chosen = quality["consensus_label"].to_numpy()[:, None] == np.arange(len(labels))
        probas = np.where(is_chosen, sure, (1 - sure) / (len(labels) - 1))
        self.probas_ = pd.DataFrame(probas, self.tasks, labels)
