from functools import cached_property
from typing import Any

from rest_framework import serializers

import aggregation
from annotation.api.rest.jobs import JobShape
from annotation.api.rest.operations import Call, operation
from annotation.api.rest.paging import Page, Paging, page, page_of
from annotation.api.rest.shapes import Shape
from annotation.api.rest.workers import SomeWorkers
from annotation.models import Run
from annotation.queries import results, workers
from annotation.queries.access import Role
from annotation.queries.inputs import Inputs
from annotation.services import jobs, runs

JSON_TYPE_NAMES = {int: "integer", float: "number", str: "string", bool: "boolean"}


class MethodParameter(Shape):
    name = serializers.CharField()
    type = serializers.ChoiceField(list(JSON_TYPE_NAMES.values()))
    default = serializers.JSONField()
    minimum = serializers.FloatField(allow_null=True)
    maximum = serializers.FloatField(allow_null=True)
    help = serializers.CharField()


class Method(Shape):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    weight_meaning = serializers.CharField()
    parameters = MethodParameter(many=True)


class RunSerializer(JobShape):
    """`summary` holds what the run found: for diagnostics and evaluations, their figures."""

    parameters = serializers.DictField()
    without_workers = serializers.ListField(child=serializers.IntegerField())
    excluded_workers = serializers.ListField(child=serializers.IntegerField())
    stale_because = serializers.SerializerMethodField(
        help_text="Which of its inputs have changed since it succeeded, such as votes, gold, "
        "exclusions or settings."
    )
    is_result = serializers.SerializerMethodField(
        help_text="The campaign's pages and default export use it."
    )
    is_trial = serializers.BooleanField(help_text="It changes nothing until it is chosen.")

    class Meta:
        model = Run
        fields = read_only_fields = [
            *JobShape.FIELDS,
            *("kind", "method", "parameters", "uses_gold", "without_workers", "excluded_workers"),
            *("stale_because", "is_result", "is_trial", "labelhub_version"),
        ]

    def get_stale_because(self, run: Run) -> list[str]:
        return self._inputs.stale_because(run)

    def get_is_result(self, run: Run) -> bool:
        return run == self._result

    # One serializer writes a whole page of runs.
    @cached_property
    def _inputs(self) -> Inputs:
        return Inputs(self.context["campaign"])

    @cached_property
    def _result(self) -> Run | None:
        return results.result(self.context["campaign"])

    def to_representation(self, run: Run) -> dict[str, Any]:
        shown = super().to_representation(run)
        is_for_viewer = self.context["role"] == Role.VIEWER and run.summary.get("group_votes")
        if is_for_viewer and workers.has_small_group(self.context["campaign"]):
            shown["summary"]["group_votes"] = []
        return shown


class QueuedRuns(Shape):
    runs = RunSerializer(many=True)


class RunFilter(Paging):
    kind = serializers.ChoiceField(Run.Kind.values, required=False)
    state = serializers.ChoiceField(Run.State.values, required=False)
    method = serializers.ChoiceField(list(aggregation.METHODS), required=False)


class NewRun(Shape):
    method = serializers.ChoiceField(list(aggregation.METHODS))
    parameters = serializers.DictField(required=False)
    uses_gold = serializers.BooleanField(default=True)


@operation(returns=page_of(Method))
def list_methods(call: Call) -> Page:
    """List the aggregation methods and their parameters."""
    return {"results": map(_describe, aggregation.METHODS.values()), "next": None}


@operation(Role.VIEWER, query=RunFilter, returns=page_of(RunSerializer))
def list_runs(call: Call) -> Page:
    """List the runs, newest first."""
    wanted = {name: call.query[name] for name in ("kind", "state", "method") if name in call.query}
    return page(call, call.campaign.runs.filter(**wanted), newest_first=True)


@operation(Role.EDITOR, body=NewRun, returns=RunSerializer, status=202)
def start_run(call: Call) -> Run:
    """Queue a trial of a method on the votes as they stand."""
    return runs.start(call.campaign, **call.body)


@operation(Role.EDITOR, returns=QueuedRuns, status=202)
def refresh_results(call: Call) -> dict[str, list[Run]]:
    """Queue the result, the standard methods and the diagnostics, without closing."""
    return {"runs": runs.refresh(call.campaign)}


@operation(Role.EDITOR, returns=RunSerializer)
def choose_run(call: Call) -> Run:
    """Make a run the campaign's result. Later refreshes keep its method and parameters."""
    runs.choose(run := call.row(call.campaign.runs))
    return run


@operation(Role.EDITOR, body=SomeWorkers, returns=RunSerializer, status=202)
def preview_exclusion(call: Call) -> Run:
    """Queue the labels as they would be without some workers, to compare with the current ones."""
    return runs.start_preview(call.campaign, call.body["workers"])


@operation(Role.EDITOR, returns=RunSerializer, status=202)
def start_diagnostics(call: Call) -> Run:
    """Queue the diagnostics of the workers and the campaign."""
    return runs.start_diagnostics(call.campaign)


@operation(Role.EDITOR, returns=RunSerializer, status=202)
def start_evaluation(call: Call) -> Run:
    """Queue a test of how well a classifier learns each method's labels."""
    return runs.start_evaluation(call.campaign)


@operation(Role.VIEWER, returns=RunSerializer)
def get_run(call: Call) -> Run:
    """Read a run's state, progress and summary."""
    return call.row(call.campaign.runs)


@operation(Role.EDITOR, returns=RunSerializer)
def cancel_run(call: Call) -> Run:
    """Stop a run that is queued or running."""
    jobs.cancel(run := call.row(call.campaign.runs))
    return run


@operation(Role.EDITOR, returns=RunSerializer, status=202)
def retry_run(call: Call) -> Run:
    """Queue again a run that failed or was cancelled."""
    jobs.queue(run := call.row(call.campaign.runs))
    return run


def _describe(method: Any) -> dict[str, Any]:
    parameters = [
        vars(one) | {"name": name, "type": JSON_TYPE_NAMES[one.type]}
        for name, one in method.parameters().items()
    ]
    texts = ("name", "title", "description", "weight_meaning")
    return {name: getattr(method, name) for name in texts} | {"parameters": parameters}
