from functools import cache
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

import aggregation
from annotation.api.rest.collecting.workers import SomeWorkers
from annotation.api.rest.jobs import JobSerializer
from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import NewestFirst, OnePage, Paging
from annotation.api.rest.serializers import ForQuestion, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.models import Question, Run
from annotation.queries.reviewing import results, workers
from annotation.queries.reviewing.inputs import Inputs
from annotation.queries.setup.access import Role
from annotation.services.background import jobs
from annotation.services.reviewing import runs

JSON_TYPE_NAMES = {int: "integer", float: "number", str: "string", bool: "boolean"}


class MethodParameter(StrictSerializer):
    name = serializers.CharField()
    type = serializers.ChoiceField(list(JSON_TYPE_NAMES.values()))
    default = serializers.JSONField()
    minimum = serializers.FloatField(allow_null=True)
    maximum = serializers.FloatField(allow_null=True)
    help = serializers.CharField()


class Method(StrictSerializer):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    weight_meaning = serializers.CharField()
    needs_two_labels = serializers.BooleanField(help_text="A question with more refuses it.")
    parameters = MethodParameter(many=True)


class RunSerializer(JobSerializer):
    """`summary` holds what the run found: for diagnostics and evaluations, their figures."""

    question = serializers.SerializerMethodField(help_text="The name of its question.")
    parameters = serializers.DictField()
    without_workers = serializers.ListField(child=serializers.IntegerField())
    excluded_workers = serializers.ListField(child=serializers.IntegerField())
    stale_because = serializers.SerializerMethodField(
        help_text="Which of its inputs have changed since it succeeded, such as votes, gold, "
        "exclusions or settings."
    )
    is_result = serializers.SerializerMethodField(
        help_text="Its question's pages and default export use it."
    )
    is_trial = serializers.BooleanField(help_text="It changes nothing until it is chosen.")

    class Meta:
        model = Run
        fields = read_only_fields = [
            *JobSerializer.FIELDS,
            *("question", "kind", "method", "parameters", "uses_gold"),
            *("without_workers", "excluded_workers"),
            *("stale_because", "is_result", "is_trial", "labelhub_version"),
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # One serializer writes a whole page of runs.
        self._inputs_of, self._result_of = cache(Inputs), cache(results.result)

    def get_question(self, run: Run) -> str:
        return self._question_of(run).name

    def get_stale_because(self, run: Run) -> list[str]:
        return self._inputs_of(self._question_of(run)).stale_because(run)

    def get_is_result(self, run: Run) -> bool:
        return run == self._result_of(self._question_of(run))

    def _question_of(self, run: Run) -> Question:
        asked = self.context["view"].campaign.asked
        return next((one for one in asked if one.pk == run.question_id), None) or run.question

    def to_representation(self, run: Run) -> dict[str, Any]:
        shown, view = super().to_representation(run), self.context["view"]
        is_for_viewer = view.role == Role.VIEWER and run.summary.get("group_votes")
        if is_for_viewer and workers.has_small_group(view.campaign):
            shown["summary"]["group_votes"] = []
        return shown


class QueuedRuns(StrictSerializer):
    runs = RunSerializer(many=True)


class RunFilter(Paging, ForQuestion):
    kind = serializers.ChoiceField(Run.Kind.values, required=False)
    state = serializers.ChoiceField(Run.State.values, required=False)
    method = serializers.ChoiceField(list(aggregation.METHODS), required=False)


class NewRun(StrictSerializer):
    method = serializers.ChoiceField(list(aggregation.METHODS))
    parameters = serializers.DictField(required=False)
    uses_gold = serializers.BooleanField(default=True)


class Methods(ViewSet):
    serializer_class = Method
    pagination_class = OnePage

    @extend_schema("list_methods")
    def list(self, request: Request) -> Response:
        """List the aggregation methods and their parameters."""
        return self.reply_with_page(map(_describe, aggregation.METHODS.values()))


class Runs(ViewSet):
    serializer_class = RunSerializer
    pagination_class = NewestFirst
    query_serializers = {"list": RunFilter, "create": ForQuestion}

    def get_queryset(self) -> QuerySet[Run]:
        return self.campaign.runs.all()

    @extend_schema("list_runs")
    def list(self, request: Request, **path: Any) -> Response:
        """List a question's runs, newest first."""
        wanted = self.given("kind", "state", "method")
        return self.reply_with_page(self.get_queryset().filter(question=self.question, **wanted))

    @extend_schema("start_run", request=NewRun, responses={202: RunSerializer})
    def create(self, request: Request, **path: Any) -> Response:
        """Queue a trial of a method on the votes as they stand."""
        return self.reply(runs.start(self.question, **self.body(NewRun)), 202)

    @extend_schema("get_run")
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Read a run's state, progress and summary."""
        return self.reply(self.get_object())

    @extend_schema("choose_run")
    @action(["POST"], detail=True)
    def choose(self, request: Request, **path: Any) -> Response:
        """Make a run its question's result. Later refreshes keep its method and parameters."""
        runs.choose(run := self.get_object())
        return self.reply(run)

    @extend_schema("cancel_run")
    @action(["POST"], detail=True)
    def cancel(self, request: Request, **path: Any) -> Response:
        """Stop a run that is queued or running."""
        jobs.cancel(run := self.get_object())
        return self.reply(run)

    @extend_schema("retry_run", responses={202: RunSerializer})
    @action(["POST"], detail=True)
    def retry(self, request: Request, **path: Any) -> Response:
        """Queue again a run that failed or was cancelled."""
        jobs.queue(run := self.get_object())
        return self.reply(run, 202)


class CampaignRuns(ViewSet):
    query_serializers = {"what_if": ForQuestion}

    @extend_schema("refresh_results", responses={202: QueuedRuns})
    @action(["POST"], detail=False, serializer_class=QueuedRuns)
    def refresh(self, request: Request, **path: Any) -> Response:
        """Queue each question's result, standard methods and diagnostics, without closing."""
        return self.reply({"runs": runs.refresh(self.campaign)}, 202)

    @extend_schema("preview_exclusion", request=SomeWorkers, responses={202: RunSerializer})
    @action(["POST"], detail=False, url_path="what-if", serializer_class=RunSerializer)
    def what_if(self, request: Request, **path: Any) -> Response:
        """Queue the labels as they would be without some workers, to compare with the current."""
        return self.reply(runs.start_preview(self.question, self.body(SomeWorkers)["workers"]), 202)


def _describe(method: Any) -> dict[str, Any]:
    parameters = [
        vars(one) | {"name": name, "type": JSON_TYPE_NAMES[one.type]}
        for name, one in method.parameters().items()
    ]
    texts = ("name", "title", "description", "weight_meaning")
    facts = {"needs_two_labels": method.binary_only, "parameters": parameters}
    return {name: getattr(method, name) for name in texts} | facts
