"""The models that have labelled a question's items, and their labels."""

from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd
from django.db.models import Count, QuerySet

from aggregation.files.predictions import title
from annotation.errors import NotFound
from annotation.models import Campaign, Item, Prediction, PredictionSet, Question
from annotation.queries import sql


@dataclass
class ModelAnnotator:
    name: str
    version: str
    prompt: str = ""
    # The ids of its sets of labels, oldest first.
    sets: list[int] = field(default_factory=list)
    # How many items it has labelled, once `counted`.
    labels: int = 0

    @property
    def pk(self) -> int:
        return self.sets[0]

    @property
    def title(self) -> str:
        return title(self.name, self.version)


def sets_of(owner: Question | Campaign) -> QuerySet[PredictionSet]:
    return owner.prediction_sets.filter(is_removed=False).order_by("pk")


def annotators(question: Question, among: Collection[int] | None = None) -> list[ModelAnnotator]:
    """Return the question's models by title, or those that some of its sets make up."""
    found: dict[str, ModelAnnotator] = {}
    for one in sets_of(question):
        if among is None or one.pk in among:
            new = ModelAnnotator(one.name, one.version)
            model = found.setdefault(new.title, new)
            model.prompt = model.prompt or one.prompt
            model.sets.append(one.pk)
    return [found[name] for name in sorted(found)]


def counted(models: list[ModelAnnotator]) -> list[ModelAnnotator]:
    rows = _rows([pk for model in models for pk in model.sets])
    sizes = dict(rows.values_list("source").annotate(size=Count("*")))
    for model in models:
        model.labels = sum(sizes.get(pk, 0) for pk in model.sets)
    return models


def named(question: Question, name: str) -> ModelAnnotator:
    known = {model.title: model for model in annotators(question)}
    if name not in known:
        raise NotFound(f"There is no model {name!r}. The models are: {', '.join(known) or 'none'}.")
    return known[name]


def numbered(campaign: Campaign, pk: int) -> tuple[Question, ModelAnnotator]:
    for question in campaign.asked:
        for model in annotators(question):
            if pk in model.sets:
                return question, model
    raise NotFound("There is no such model. It may have been removed.")


def stored(model: ModelAnnotator) -> QuerySet[Prediction]:
    return _rows(model.sets)


def codes(model: ModelAnnotator) -> pd.Series:
    """Return the position of the model's label by item id."""
    rows = sql.frame(stored(model), ["item_id", "label"]).astype("int64")
    return rows.set_index("item_id")["label"]


def table(question: Question, models: list[ModelAnnotator]) -> pd.DataFrame:
    """Return task (a row id), worker (the model's title) and label, without hidden sketches."""
    rows = pd.concat({n: codes(model) for n, model in enumerate(models)}, names=["model", "task"])
    hidden = question.campaign.items.filter(is_hidden=True).values_list("pk", flat=True)
    found = rows.reset_index().astype("int64")
    found = found[~found["task"].isin(list(hidden))]
    titles = pd.Index([model.title for model in models])
    return pd.DataFrame(
        {
            "task": found["task"],
            "worker": pd.Categorical.from_codes(found["model"].to_numpy(), titles),
            "label": pd.Categorical.from_codes(
                found["label"].to_numpy(), pd.Index(question.labels)
            ),
        }
    )


def of_item(question: Question, item: Item) -> list[tuple[str, int]]:
    """Return each model's title, with the position of its label for the item."""
    rows = item.predictions.filter(source__in=sets_of(question).values("pk"))
    given = rows.values_list("source__name", "source__version", "label")
    return sorted((title(name, version), label) for name, version, label in given)


def _rows(sets: list[int]) -> QuerySet[Prediction]:
    """A set's labels are visible if it is."""
    return Prediction.with_staged.filter(source__in=sets)
