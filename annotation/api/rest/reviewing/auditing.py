from typing import Any

from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from aggregation.auditing.report import EPSILON
from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import OnePage
from annotation.api.rest.reviewing.runs import RunSerializer
from annotation.api.rest.serializers import ForQuestion, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.queries.reviewing import audits, predictions
from annotation.services.reviewing import runs
from annotation.services.setup import removal


class ModelAnnotator(StrictSerializer):
    id = serializers.IntegerField(source="pk")
    title = serializers.CharField(help_text="Its name and version, as an audit names it.")
    name = serializers.CharField()
    version = serializers.CharField(allow_blank=True)
    prompt = serializers.CharField(allow_blank=True)
    labels = serializers.IntegerField(help_text="How many items it has labelled.")


class NewAudit(StrictSerializer):
    epsilon = serializers.FloatField(
        default=EPSILON, min_value=0, max_value=1, help_text="The allowance for being cheaper."
    )
    attribute = serializers.CharField(
        required=False, trim_whitespace=False, help_text="It forms the groups of workers."
    )


class Models(ViewSet):
    serializer_class = ModelAnnotator
    pagination_class = OnePage
    query_serializers = {"list": ForQuestion}

    @extend_schema("list_models", tags=["results"])
    def list(self, request: Request, **path: Any) -> Response:
        """List the models whose labels have been imported."""
        return self.reply_with_page(predictions.counted(predictions.annotators(self.question)))

    @extend_schema("remove_model", tags=["results"])
    def destroy(self, request: Request, pk: int, **path: Any) -> Response:
        """Remove a model and all its labels."""
        removal.remove_model(self.campaign, pk)
        return Response(status=204)


class Audits(ViewSet):
    serializer_class = RunSerializer
    query_serializers = {"audit": ForQuestion, "start": ForQuestion}

    @extend_schema("get_audit", tags=["results"])
    @action(detail=False)
    def audit(self, request: Request, **path: Any) -> Response:
        """Read the newest audit of the models. Its figures are in `summary`."""
        return self.reply(audits.newest(self.question))

    @extend_schema("audit_models", request=NewAudit, responses={202: RunSerializer}, tags=["runs"])
    @audit.mapping.post
    def start(self, request: Request, **path: Any) -> Response:
        """Queue an audit of each model against the people."""
        return self.reply(runs.start_audit(self.question, **self.body(NewAudit)), 202)
