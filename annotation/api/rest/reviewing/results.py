from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

import aggregation
from annotation.api.rest.intervals import PairedTest
from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import Page, Paging
from annotation.api.rest.reviewing.runs import RunSerializer
from annotation.api.rest.serializers import Figure, ForQuestion, Id, Label, StrictSerializer
from annotation.api.rest.tables import Rated, RunChoice, TableViewSet, by_label, from_run
from annotation.errors import Conflict, NotFound
from annotation.models import Run
from annotation.queries.reviewing import comparison, labels, results, workers
from annotation.services.reviewing import runs


def counts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), **options)


class ItemLabel(Rated):
    item = serializers.IntegerField()
    task = serializers.CharField()
    label = Label(help_text="Null for a tie, or with no votes.")  # type: ignore[assignment]
    probability = Figure(help_text="That the label is right. Null with no votes.")
    status = serializers.ChoiceField(labels.STATUSES)
    majority = Label()
    label_from_votes = Label(required=False, help_text="If texts or models informed `label`.")
    probabilities = by_label("In the order of the labels. Null with no votes.")
    label_votes = counts(help_text="The votes that the run counted, in the order of the labels.")
    first_votes = serializers.IntegerField(source="votes_0")
    second_votes = serializers.IntegerField(source="votes_1")
    abstentions = serializers.IntegerField()
    checked = serializers.BooleanField(help_text="The run was given the item's gold label.")
    learned = serializers.DictField(help_text="Whatever else the method estimated.")


class LabelPage(Page):
    results = ItemLabel(many=True)
    run = RunSerializer()


class LabelFilter(RunChoice):
    only = serializers.ChoiceField(list(labels.FILTERS), required=False)
    search = serializers.CharField(required=False, help_text="Part of an item's id or text.")


class WorkerResult(StrictSerializer):
    worker = serializers.IntegerField()
    pseudonym = serializers.CharField()
    weights = by_label("The typical weight of their vote for each label. Empty for diagnostics.")
    learned = serializers.DictField(help_text="The method's estimates, or the diagnostics'.")


class WorkerResultPage(Page):
    results = WorkerResult(many=True)


class Flip(StrictSerializer):
    item = serializers.IntegerField()
    task = serializers.CharField()
    before = Label()
    after = Label()
    before_probability = serializers.FloatField(allow_null=True)
    after_probability = serializers.FloatField(allow_null=True)
    checked = serializers.BooleanField(help_text="One of the runs was given its gold label.")


class Side(StrictSerializer):
    counts = counts(help_text="Items with each label, and last those with none.")
    votes = serializers.IntegerField()
    accuracy = serializers.FloatField(allow_null=True, help_text="On gold that neither was given.")


class Comparison(Page):
    """`after` is the run in the path. `results` are the items whose label differs."""

    results = Flip(many=True)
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
    accuracy_test = PairedTest(allow_null=True, help_text="Null without `gold_items`.")
    share_tests = PairedTest(many=True, help_text="Of each label's share of the items, in order.")


class Against(Paging):
    against = Id(
        required=False,
        help_text="Another run. By default the majority, or for a what-if the same votes with "
        "its workers left in.",
    )


class Results(TableViewSet):
    serializer_class = RunSerializer
    query_serializers = {"labels": LabelFilter} | dict.fromkeys(
        ["diagnostics", "start_diagnostics", "evaluation", "start_evaluation"], ForQuestion
    )

    @extend_schema("list_labels")
    @action(detail=False, serializer_class=LabelPage)
    def labels(self, request: Request, **path: Any) -> Response:
        """List a run's labels. `run.stale_because` says if they are out of date."""
        run = self.run_asked_for()
        table = labels.label_table(self.question, run, **self.given("only", "search"))
        other_methods = set(aggregation.METHODS) - {"majority"}
        table = table.drop(columns=["votes", *other_methods], errors="ignore")
        return self.reply(from_run(self.page_of_items(table, ItemLabel), run))

    @extend_schema("get_diagnostics")
    @action(detail=False)
    def diagnostics(self, request: Request, **path: Any) -> Response:
        """Read the newest diagnostics: the campaign's in `summary`, the workers' at the run."""
        return self._latest(Run.Kind.DIAGNOSTICS)

    @extend_schema("start_diagnostics", responses={202: RunSerializer}, tags=["runs"])
    @diagnostics.mapping.post
    def start_diagnostics(self, request: Request, **path: Any) -> Response:
        """Queue the diagnostics of the workers and the campaign."""
        return self.reply(runs.diagnose(self.question), 202)

    @extend_schema("get_evaluation")
    @action(detail=False)
    def evaluation(self, request: Request, **path: Any) -> Response:
        """Read the newest evaluation. Its figures are in `summary.scores`."""
        return self._latest(Run.Kind.EVALUATION)

    @extend_schema("start_evaluation", responses={202: RunSerializer}, tags=["runs"])
    @evaluation.mapping.post
    def start_evaluation(self, request: Request, **path: Any) -> Response:
        """Queue a test of how well a classifier learns each method's labels."""
        return self.reply(runs.start_evaluation(self.question), 202)

    def _latest(self, kind: Run.Kind) -> Response:
        if run := results.latest_of_kind(self.question, kind):
            return self.reply(run)
        raise NotFound(f"No {kind} run has finished yet. A POST to this address starts one.")


class RunResults(TableViewSet):
    query_serializers = {"workers": Paging, "compare": Against}

    def get_object(self) -> Run:
        run = get_object_or_404(self.campaign.runs.select_related("question"), pk=self.kwargs["pk"])
        if run.state != Run.State.SUCCEEDED:
            raise Conflict(f"Run {run.pk} has no results: its state is {run.state}.")
        self.question = run.question
        return run

    @extend_schema("list_worker_results")
    @action(detail=True, serializer_class=WorkerResultPage)
    def workers(self, request: Request, **path: Any) -> Response:
        """List what a run learned about each worker. Diagnostics give traits and verdicts."""
        table = workers.learned_by(self.get_object())
        if "weight_0" in table:
            table = table.assign(first_weight=table["weight_0"], second_weight=table["weight_1"])
        return self.reply(self.page_of_workers(table, WorkerResult))

    @extend_schema("compare_runs")
    @action(detail=True, serializer_class=Comparison)
    def compare(self, request: Request, **path: Any) -> Response:
        """Compare a run's labels with the majority's or another run's."""
        run = self.get_object()
        if run.kind not in (Run.Kind.LABELS, Run.Kind.PREVIEW):
            raise Conflict(f"Run {run.pk} has no labels to compare.")
        if "against" in self.query:
            other = results.labels_run(run.question, pk=self.query["against"])
            found = comparison.compare(run.question, other, run)
        elif run.kind == Run.Kind.PREVIEW:
            found = comparison.what_if(run.question, run)
        else:
            found = comparison.against_majority(run.question, labels.run_labels(run))
        tests = {"accuracy_test": found.tests.accuracy, "share_tests": found.share_tests}
        return self.reply(vars(found) | tests | self.page_of_items(found.flips, Flip))
