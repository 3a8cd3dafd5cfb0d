"""The tables whose rows hang on an item or a worker, found from the models themselves."""

from collections.abc import Iterator
from typing import Any

from django.db import models


def of(model: type[models.Model]) -> list[tuple[Any, str]]:
    """Return each model that a deletion would cascade to, with the name of its foreign key."""
    return [
        (relation.related_model, relation.field.name)
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.CASCADE
    ]


def leaves_first(rows: models.QuerySet[Any]) -> Iterator[models.QuerySet[Any]]:
    """Yield the rows and all that hang on them, in an order in which they can be deleted."""
    for model, key in of(rows.model):
        yield from leaves_first(model._base_manager.filter(**{f"{key}__in": rows}))
    yield rows
