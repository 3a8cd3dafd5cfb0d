"""What is known of the items besides their votes: their texts, and outside models' labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.factorize import factorize
from aggregation.methods.auto.text import TextModel
from aggregation.votes import Ints, Votes, check_columns, positions, unknown_label

Texts = pd.Series | pd.DataFrame | Mapping[Any, Any]


@dataclass(frozen=True)
class Hints:
    """Texts and predictions in the order of the encoded votes."""

    text: TextModel | None
    models: pd.Index
    predicted: Ints  # (models, tasks) each model's label, or -1
    unused_labels: Sequence[Any] = ()


@dataclass(frozen=True)
class Given:
    """Texts and predictions under the caller's ids."""

    texts: pd.Series | None
    predictions: pd.DataFrame | None

    @classmethod
    def checked(cls, texts: Texts | None, predictions: pd.DataFrame | None) -> Self:
        if predictions is not None:
            check_columns(predictions, "predictions")
            for name in "task", "worker":
                if (missing := predictions[name].isna()).any():
                    row = missing.to_numpy().argmax() + 1
                    raise InputError(f"Row {row} of the predictions has no {name}.")
        return cls(None if texts is None else _text_series(texts), predictions)

    @property
    def tasks(self) -> list[pd.Index]:
        found = [] if self.texts is None else [self.texts.index]
        if self.predictions is not None:
            found.append(factorize(self.predictions["task"])[1])
        return found

    def encode(self, votes: Votes, earlier: TextModel | None, has_all_labels: bool) -> Hints | None:
        """An `earlier` text model is kept if the texts are the same."""
        if self.texts is None and self.predictions is None:
            return None
        text = None
        if self.texts is not None:
            texts = self.texts.set_axis(positions(votes.tasks, self.texts.index))
            text = earlier if earlier and earlier.texts.equals(texts) else TextModel(texts)
        if self.predictions is None:
            return Hints(text, pd.Index([], name="model"), np.zeros((0, votes.n_tasks), int))
        return Hints(text, *_encode_predictions(self.predictions, votes, has_all_labels))


def _text_series(texts: Texts) -> pd.Series:
    if isinstance(texts, pd.DataFrame) and {"task", "text"} <= set(texts.columns):
        texts = texts.set_index("task")["text"]
    if not isinstance(texts, pd.Series | Mapping):
        raise InputError("Texts must be a Series by task, or a frame with columns task and text.")
    series = pd.Series(texts)
    if series.index.nlevels > 1 or series.index.hasnans:
        raise InputError("Each text must have one task id.")
    try:
        series = series.astype("str")
    except UnicodeError:
        # Half of a surrogate pair, as a text cut short in JSON may end with.
        series = series.map(_without_surrogates, na_action="ignore").astype("str")
    if series.index.has_duplicates:
        pairs = pd.DataFrame({"task": series.index, "text": series.array}).drop_duplicates()
        if len(clashes := pairs["task"][pairs["task"].duplicated()]):
            raise InputError(f"Task '{clashes.iloc[0]}' has two different texts.")
        series = pairs.set_index("task")["text"]
    return series


def _without_surrogates(text: Any) -> str:
    return str(text).encode(errors="replace").decode()


def _encode_predictions(
    frame: pd.DataFrame, votes: Votes, has_all_labels: bool
) -> tuple[pd.Index, Ints, list[Any]]:
    model, models = factorize(frame["worker"])
    label, seen = factorize(frame["label"])
    named, tasks = factorize(frame["task"])
    task = positions(votes.tasks, tasks)[named]
    codes = positions(votes.labels, seen)
    unknown = seen[(codes < 0) & (seen != "")].tolist()
    # Early in a study, a model may well give a label that nobody has voted for yet.
    if unknown and (has_all_labels or ((codes < 0).all() and votes.n_labels > 1)):
        raise unknown_label("prediction", unknown[0], votes.labels)
    label = np.append(codes, -1)[label]
    kept = (label >= 0) & (task >= 0)
    model, task, label = model[kept], task[kept], label[kept]
    predicted = np.full((len(models), votes.n_tasks), -1, dtype=np.int32)
    predicted[model, task] = label
    if len(clashes := np.flatnonzero(predicted[model, task] != label)):
        name, where = models[model[clashes[0]]], votes.tasks[task[clashes[0]]]
        raise InputError(f"Model '{name}' gives task '{where}' two different labels.")
    return models.rename("model"), predicted, unknown
