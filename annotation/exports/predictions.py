"""One row for each model's label, in a form that can be imported again."""

from collections.abc import Iterator

import pandas as pd

from aggregation.files.predictions import COLUMNS
from annotation.exports import columns
from annotation.models import Question
from annotation.queries import sql
from annotation.queries.reviewing import predictions


def prediction_rows(question: Question) -> Iterator[pd.DataFrame]:
    """A prompt may be long, so only a model's first row has it."""
    yield pd.DataFrame(columns=COLUMNS, dtype="str")
    for model in predictions.annotators(question):
        stored, prompt = predictions.stored(model).filter(item__is_hidden=False), model.prompt
        for rows in sql.frames(stored.order_by("item"), ["item__task", "label"]):
            label = columns.named(question.labels, rows["label"])
            table = pd.DataFrame({"task": rows["item__task"], "worker": model.name, "label": label})
            table = table.assign(version=model.version, prompt="").astype("str")
            table.loc[0, "prompt"], prompt = prompt, ""
            yield table
