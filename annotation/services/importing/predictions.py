"""How a file of models' labels differs from the stored ones."""

import pandas as pd

from aggregation.files import limits
from aggregation.files.predictions import titles
from annotation.errors import InputError
from annotation.models import Question
from annotation.queries.reviewing import predictions


def partition(question: Question, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the new sets, by title, and the new labels. Refuse what contradicts the stored ones.

    `rows` has the reader's columns, `label` as a code, and `item_id`, missing for an unknown task.
    """
    rows = rows.assign(model=titles(rows))
    # A model's first row has its prompt, and may be of an unknown task.
    sets = rows.drop_duplicates("model").set_index("model")[["worker", "version", "prompt"]]
    rows = rows.dropna(subset="item_id").astype({"item_id": "int64"})
    stored = {model.title: model for model in predictions.annotators(question)}
    is_new, gain_prompts = pd.Series(True, rows.index), []
    for title in sets.index.intersection(pd.Index(stored)):
        model, prompt = stored[title], sets.loc[title, "prompt"]
        if prompt and model.prompt and prompt != model.prompt:
            raise _clash(title, "a different prompt")
        gain_prompts += [title] * bool(prompt and not model.prompt)
        own = rows[rows["model"] == title]
        earlier = own["item_id"].map(predictions.codes(model))
        if len(changed := own[earlier.notna() & (earlier != own["label"].astype(int))]):
            raise _clash(title, f"a different label for task {changed['task'].iloc[0]!r}")
        is_new[own.index] = earlier.isna()
    new = rows.loc[is_new, ["model", "item_id", "label"]]
    sets = sets[sets.index.isin([*new["model"].unique(), *gain_prompts])]
    limits.check(len({*stored, *sets.index}), limits.MAX_MODELS, "models", "With it, the question")
    return sets.rename(columns={"worker": "name"}), new


def _clash(title: str, what: str) -> InputError:
    return InputError(
        f"The model {title!r} already has {what}. Give this one a version of its own, or remove "
        "the stored model first."
    )
