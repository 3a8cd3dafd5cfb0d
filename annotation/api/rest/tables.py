"""Pages of the tables that a run stores."""

from typing import Any

import pandas as pd
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

import aggregation
from annotation.api.rest.pagination import Paging, TablePages
from annotation.api.rest.serializers import Figure, ForQuestion, Id, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.models import Run
from annotation.queries.reviewing import labels, results

Row = dict[str, Any]

# Columns with one value for each label, and the field that lists them.
LISTS = {"votes": "label_votes", "probability": "probabilities", "weight": "weights"}


def by_label(help_text: str, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=Figure(), help_text=help_text, **options)


class Rated(StrictSerializer):
    rating = Figure(help_text="On a scale, the mean rating with the workers' biases taken out.")
    rating_low = Figure(help_text="The low end of its interval.")
    rating_high = Figure(help_text="The high end of its interval.")
    mean = Figure(help_text="On a scale, the plain mean of the votes.")


class RunChoice(Paging, ForQuestion):
    method = serializers.ChoiceField(
        list(aggregation.METHODS), required=False, help_text="Take its newest run."
    )
    run = Id(required=False, help_text="By default the question's result.")


class TableViewSet(ViewSet):
    pagination_class = TablePages

    def run_asked_for(self) -> Run:
        return results.labels_run(self.question, self.query.get("method"), self.query.get("run"))

    def page_of_items(self, table: pd.DataFrame, shown: type[StrictSerializer]) -> Row:
        return self._page(table.rename_axis("item"), shown, self.campaign.items, "task")

    def page_of_workers(self, table: pd.DataFrame, shown: type[StrictSerializer]) -> Row:
        return self._page(table.rename_axis("worker"), shown, self.campaign.workers, "pseudonym")

    def _page(self, table: pd.DataFrame, shown: Any, stored: Any, name: str) -> Row:
        """Add each row's `name`, and gather under `learned` the columns that are not `shown`."""
        pages: Any = self.paginator
        rows, key = pages.paginate_queryset(table, self.request, self), table.index.name
        names = dict(stored.filter(pk__in=[row[key] for row in rows]).values_list("pk", name))
        lists = {field: labels.columns_of(table, prefix) for prefix, field in LISTS.items()}
        placed = {key, *shown().fields, *(column for each in lists.values() for column in each)}
        learned = [column for column in table.columns if column not in placed]
        # A row may have been erased since the table was read.
        rows = [row for row in rows if row[key] in names]
        for row in rows:
            row |= {field: [row[column] for column in each] for field, each in lists.items()}
            row |= {name: names[row[key]], "learned": {column: row[column] for column in learned}}
        return {"results": rows, "next": pages.get_next_link()}


def from_run(page: Row, run: Run) -> Row:
    # A run that finishes meanwhile must not supply the later pages.
    following = page["next"] and replace_query_param(page["next"], "run", run.pk)
    return page | {"run": run, "next": following}
