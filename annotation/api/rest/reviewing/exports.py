import csv
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from annotation import exports
from annotation.api.rest.openapi import download, extend_schema
from annotation.api.rest.serializers import Id, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.queries.setup.access import Role

FORMATS = exports.FORMATS | exports.report.FORMATS
MEDIA_TYPES = (*(kind.partition(";")[0] for kind in FORMATS.values()), "application/zip")


class ExportChoice(StrictSerializer):
    what = serializers.ChoiceField(exports.WHAT, default="labels")
    format = serializers.ChoiceField(
        list(FORMATS),
        required=False,
        help_text="By default csv. A report is md, its default, or html. A bundle is always a ZIP.",
    )
    method = serializers.CharField(
        required=False, help_text="Its newest run. By default the question's result."
    )
    run = Id(required=False, help_text="Export this run, even if it is stale.")
    stale = serializers.BooleanField(
        required=False, help_text="Allow stale results. By default, only if `run` is given."
    )
    question = serializers.CharField(
        required=False, help_text="A question's name. By default that of `run`, or else the first."
    )
    identify = serializers.BooleanField(
        default=False, help_text="Add outside ids and survey answers. Not for viewers."
    )
    attributes = serializers.CharField(
        default="",
        help_text="With commas between them, as in CSV: those to add to the workers under their "
        "pseudonyms, or the one that the groups were compared by. Not for viewers.",
    )

    def validate_attributes(self, text: str) -> list[str]:
        return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))


class Exports(ViewSet):
    query_serializers = {"export": ExportChoice}

    @extend_schema("export", responses=download(*MEDIA_TYPES))
    @action(detail=False)
    def export(self, request: Request, **path: Any) -> FileResponse:
        """Download one of the tables, the methods report, or a bundle of them."""
        choice = dict(self.query)
        personal = {name: choice[name] for name in ("identify", "attributes")}
        if exports.is_for_editors(choice["what"], **personal) and self.role < Role.EDITOR:
            raise PermissionDenied("Outside ids and attributes need the editor role.")
        if "run" in choice:
            choice["run"] = get_object_or_404(self.campaign.runs, pk=choice["run"])
        return exports.export(self.campaign, role=self.role, **choice).response()
