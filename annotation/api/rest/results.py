from operator import itemgetter
from typing import Any

import pandas as pd
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

import aggregation
from annotation.api.rest.operations import Call, operation
from annotation.api.rest.paging import Page, Paging, cut, page_of
from annotation.api.rest.runs import RunSerializer
from annotation.api.rest.shapes import Figure, Id, Label, Shape, records
from annotation.errors import Conflict, NotFound
from annotation.models import Run
from annotation.queries import comparison, labels, results, workers
from annotation.queries.access import Role


def counts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), **options)


class ItemLabel(Shape):
    item = serializers.IntegerField()
    task = serializers.CharField()
    label = Label(help_text="Null for a tie, or with no votes.")  # type: ignore[assignment]
    probability = Figure(help_text="That the label is right. Null with no votes.")
    status = serializers.ChoiceField(labels.STATUSES)
    majority = Label()
    first_votes = serializers.IntegerField()
    second_votes = serializers.IntegerField()
    abstentions = serializers.IntegerField()
    checked = serializers.BooleanField(help_text="The run was given the item's gold label.")
    learned = serializers.DictField(help_text="Whatever else the method estimated.")


class LabelPage(page_of(ItemLabel)):  # type: ignore[misc]
    run = RunSerializer()


class RunChoice(Paging):
    method = serializers.ChoiceField(
        list(aggregation.METHODS), required=False, help_text="Take its newest run."
    )
    run = Id(required=False, help_text="By default the campaign's result.")


class LabelFilter(RunChoice):
    only = serializers.ChoiceField(list(labels.FILTERS), required=False)
    search = serializers.CharField(required=False, help_text="Part of an item's id or text.")


class WorkerResult(Shape):
    worker = serializers.IntegerField()
    pseudonym = serializers.CharField()
    learned = serializers.DictField(help_text="The method's estimates, or the diagnostics'.")


class Flip(Shape):
    item = serializers.IntegerField()
    task = serializers.CharField()
    before = Label()
    after = Label()
    before_probability = serializers.FloatField(allow_null=True)
    after_probability = serializers.FloatField(allow_null=True)
    checked = serializers.BooleanField(help_text="One of the runs was given its gold label.")


class Side(Shape):
    counts = counts(help_text="Items with the first label, with the second, and with none.")
    votes = serializers.IntegerField()
    accuracy = serializers.FloatField(allow_null=True, help_text="On gold that neither was given.")


class Comparison(page_of(Flip)):  # type: ignore[misc]
    """`after` is the run in the path. `results` are the items whose label differs."""

    items = serializers.IntegerField()
    before = Side()
    after = Side()
    crosstab = serializers.ListField(child=counts(), help_text="Rows before, columns after.")
    agreement = serializers.FloatField()
    reversed = serializers.IntegerField()
    decided = serializers.IntegerField()
    undecided = serializers.IntegerField()
    checked = serializers.IntegerField(help_text="How many of the items that differ are checked.")
    gold_items = serializers.IntegerField()


class Against(Paging):
    against = Id(
        required=False,
        help_text="Another run. By default the majority, or for a what-if the same votes with "
        "its workers left in.",
    )


@operation(Role.VIEWER, query=LabelFilter, returns=LabelPage)
def list_labels(call: Call) -> Page:
    """List a run's labels. `run.stale_because` says if they are out of date."""
    run = run_asked_for(call)
    wanted = {name: call.query[name] for name in ("only", "search") if name in call.query}
    table = labels.label_table(call.campaign, run, **wanted)
    other_methods = set(aggregation.METHODS) - {"majority"}
    table = table.drop(
        columns=["first_probability", "second_probability", "votes", *other_methods],
        errors="ignore",
    )
    found = _item_page(call, table, ItemLabel)
    return from_run(found, run)


@operation(Role.VIEWER, query=Paging, returns=page_of(WorkerResult))
def list_worker_results(call: Call) -> Page:
    """List what a run learned about each worker. A diagnostics run gives traits and verdicts."""
    table = workers.learned_by(_finished(call)).rename_axis("worker")
    return frame_page(call, table, WorkerResult, call.campaign.workers, "pseudonym")


@operation(Role.VIEWER, query=Against, returns=Comparison)
def compare_runs(call: Call) -> Page:
    """Compare a run's labels with the majority's or another run's."""
    campaign, run = call.campaign, _finished(call)
    if run.kind not in (Run.Kind.LABELS, Run.Kind.PREVIEW):
        raise Conflict(f"Run {run.pk} has no labels to compare.")
    if "against" in call.query:
        other = results.labels_run(campaign, pk=call.query["against"])
        found = comparison.compare(campaign, other, run)
    elif run.kind == Run.Kind.PREVIEW:
        found = comparison.what_if(campaign, run)
    else:
        found = comparison.against_majority(campaign, labels.run_labels(run))
    return vars(found) | _item_page(call, found.flips, Flip)


@operation(Role.VIEWER, returns=RunSerializer)
def get_diagnostics(call: Call) -> Run:
    """Read the newest diagnostics: the campaign's in `summary`, the workers' at the run."""
    return _latest(call, Run.Kind.DIAGNOSTICS)


@operation(Role.VIEWER, returns=RunSerializer)
def get_evaluation(call: Call) -> Run:
    """Read the newest evaluation. Its figures are in `summary.scores`."""
    return _latest(call, Run.Kind.EVALUATION)


def run_asked_for(call: Call) -> Run:
    return results.labels_run(call.campaign, call.query.get("method"), call.query.get("run"))


def from_run(page: Page, run: Run) -> Page:
    # A run that finishes meanwhile must not supply the later pages.
    following = page["next"] and replace_query_param(page["next"], "run", run.pk)
    return page | {"run": run, "next": following}


def _latest(call: Call, kind: Run.Kind) -> Run:
    if run := results.latest_of_kind(call.campaign, kind):
        return run
    raise NotFound(f"No {kind} run has finished yet. A POST to this address starts one.")


def _finished(call: Call) -> Run:
    run = call.row(call.campaign.runs)
    if run.state != Run.State.SUCCEEDED:
        raise Conflict(f"Run {run.pk} has no results: its state is {run.state}.")
    return run


def _item_page(call: Call, table: pd.DataFrame, shape: type[Shape]) -> Page:
    return frame_page(call, table.rename_axis("item"), shape, call.campaign.items, "task")


def frame_page(call: Call, table: pd.DataFrame, shape: type[Shape], rows: Any, name: str) -> Page:
    """Page a table that is sorted by the ids of `rows`, and add each row's `name`."""
    key, after = str(table.index.name), call.query.get("cursor", [0])[0]
    shown = table[table.index > after].head(call.query["limit"] + 1)
    found = cut(call, records(shown.reset_index()), itemgetter(key))
    names = dict(rows.filter(pk__in=shown.index.tolist()).values_list("pk", name))
    learned = [column for column in shown.columns if column not in shape._declared_fields]
    found["results"] = [
        row | {name: names[row[key]], "learned": {column: row[column] for column in learned}}
        for row in found["results"]
        # It may have been erased since the table was read.
        if row[key] in names
    ]
    return found
