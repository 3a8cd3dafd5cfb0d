from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import OnePage, Page, Paging
from annotation.api.rest.reviewing.runs import RunSerializer
from annotation.api.rest.serializers import Figure, ForQuestion, Label, StrictSerializer
from annotation.api.rest.tables import TableViewSet
from annotation.api.rest.viewsets import ROLES, ViewSet
from annotation.errors import Conflict
from annotation.models import Run
from annotation.queries.reviewing import attributes, groups
from annotation.queries.setup.access import Role
from annotation.services.reviewing import runs

FOR_EDITORS = dict.fromkeys(ROLES, Role.EDITOR)


class Attribute(StrictSerializer):
    name = serializers.CharField()
    title = serializers.CharField()
    options = serializers.ListField(
        child=serializers.CharField(), help_text="Its values, where they are known beforehand."
    )


class ByAttribute(ForQuestion):
    attribute = serializers.CharField(required=False, help_text="By default the one compared last.")


class NewComparison(StrictSerializer):
    attribute = serializers.CharField(trim_whitespace=False)
    population = serializers.DictField(
        child=serializers.FloatField(),
        required=False,
        help_text="Each group's share, by name. By default they weigh the same.",
    )


class SoftLabel(StrictSerializer):
    group = serializers.CharField()
    voters = serializers.IntegerField()
    votes = serializers.ListField(
        child=serializers.IntegerField(), help_text="In the order of the labels."
    )
    shares = serializers.ListField(child=serializers.FloatField())


class ItemByGroup(StrictSerializer):
    item = serializers.IntegerField()
    task = serializers.CharField()
    soft_labels = SoftLabel(many=True)
    rank = serializers.IntegerField(allow_null=True, help_text="1 divides the groups most.")
    gap = Figure(help_text="Between the two groups that are furthest apart.")
    p_value = Figure(help_text="Corrected for the number of items searched.")
    is_changed = serializers.BooleanField(help_text="The groups' weights would change its label.")
    label = Label(help_text="If it is changed: the label by votes, or null for a tie.")  # type: ignore[assignment]
    weighted_label = Label(help_text="If it is changed: the label by groups, or null for a tie.")


class ItemByGroupPage(Page):
    results = ItemByGroup(many=True)


class Attributes(ViewSet):
    serializer_class = Attribute
    pagination_class = OnePage
    roles = FOR_EDITORS

    @extend_schema("list_attributes", tags=["workers"])
    def list(self, request: Request, **path: Any) -> Response:
        """List what workers can be grouped by."""
        return self.reply_with_page(attributes.available(self.campaign).values())


class Groups(ViewSet):
    serializer_class = RunSerializer
    query_serializers = {"groups": ByAttribute, "compare": ForQuestion}

    @extend_schema("get_group_comparison", tags=["results"])
    @action(detail=False)
    def groups(self, request: Request, **path: Any) -> Response:
        """Read the newest comparison of groups. Its figures are in `summary`."""
        return self.reply(groups.newest(self.question, self.query.get("attribute")))

    @extend_schema(
        "compare_groups", request=NewComparison, responses={202: RunSerializer}, tags=["runs"]
    )
    @groups.mapping.post
    def compare(self, request: Request, **path: Any) -> Response:
        """Queue a comparison of how groups of workers label the same items."""
        return self.reply(runs.start_groups(self.question, **self.body(NewComparison)), 202)


class GroupItems(TableViewSet):
    query_serializers = {"groups": Paging}
    roles = FOR_EDITORS

    @extend_schema("list_items_by_group", tags=["results"])
    @action(detail=True, serializer_class=ItemByGroupPage)
    def groups(self, request: Request, **path: Any) -> Response:
        """List each group's votes on each item, where they give nobody away. Not for viewers."""
        run = get_object_or_404(self.campaign.runs, pk=self.kwargs["pk"])
        if (run.kind, run.state) != (Run.Kind.GROUPS, Run.State.SUCCEEDED):
            raise Conflict(f"Run {run.pk} is not a finished comparison of groups.")
        self.question, cells = run.question, groups.cells(run)
        page = self.page_of_items(groups.items_of(cells), ItemByGroup)
        for row in page["results"]:
            row["soft_labels"] = groups.soft_labels(run, cells, row["item"])
        return self.reply(page)
