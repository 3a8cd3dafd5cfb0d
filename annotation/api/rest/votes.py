from typing import Any

from django.db.models import F, QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest.imports import ImportSummary, import_records
from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import Pages, Paging
from annotation.api.rest.serializers import Id, Label, Moment, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.models import Import, Vote, Worker

NAMES = {
    "task": F("item__task"),
    "pseudonym": F("worker__pseudonym"),
    "outside_id": F("worker__outside_id"),
}


class VoteSerializer(StrictSerializer):
    private = ("outside_id",)

    item = serializers.IntegerField(source="item_id")
    task = serializers.CharField()
    worker = serializers.IntegerField(source="worker_id")
    pseudonym = serializers.CharField()
    outside_id = serializers.CharField(allow_blank=True)
    label = Label(help_text="Null for “I don't know”.")  # type: ignore[assignment]
    created_at = Moment(allow_null=True, help_text="Null for an imported vote.")
    seconds = serializers.FloatField(allow_null=True)
    labels_were_swapped = serializers.BooleanField(
        allow_null=True, help_text="The worker saw the second label first."
    )
    item_version = serializers.IntegerField(
        allow_null=True, help_text="The version of a studio's sketch that was seen."
    )
    wording = serializers.SerializerMethodField(
        help_text="The question as it then read. Null if LabelHub 0.1.0 stored the vote."
    )

    def get_wording(self, vote: dict[str, Any]) -> str | None:
        position, campaign = vote["wording"], self.context["campaign"]
        if position is not None and position > campaign.current_wording:
            campaign.refresh_from_db()  # It was reworded during this call.
        return None if position is None else campaign.wordings[position]


class VoteFilter(Paging):
    item = Id(required=False)
    worker = Id(required=False)


class NewVote(StrictSerializer):
    task = serializers.CharField(max_length=200, trim_whitespace=False)
    worker = serializers.CharField(max_length=200, trim_whitespace=False)
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]


class NewVotes(StrictSerializer):
    votes = NewVote(many=True, allow_empty=False)


class VotePages(Pages):
    """Walks the index on worker and item. None serves a campaign's votes in order of id."""

    def take(self, rows: tuple[QuerySet[Worker], int | None], request: Request) -> list[Any]:
        (voters, only_item), (worker, item) = rows, [*self.after, 0, 0][:2]
        wanted = self.page_size + 1
        voters = voters.filter(pk__gte=worker).order_by("pk")
        votes = Vote.objects.exclude(worker=worker, item__lte=item)
        if only_item:
            votes = votes.filter(item=only_item, worker__in=voters)
        else:
            # The cursor's worker may have no votes left, and each of the others has one or more.
            voters = voters.exclude(first_votes=0, second_votes=0, abstentions=0)
            votes = votes.filter(worker__in=list(voters.values_list("pk", flat=True)[: wanted + 1]))
        fields = [
            *("item_id", "worker_id", "label", "created_at", "seconds"),
            *("labels_were_swapped", "item_version", "wording"),
        ]
        votes = votes.order_by("worker_id", "item_id")
        return self.keep(list(votes.values(*fields, **NAMES)[:wanted]))

    def cursor_of(self, row: dict[str, Any]) -> str:
        return f"{row['worker_id']}-{row['item_id']}"


class Votes(ViewSet):
    serializer_class = VoteSerializer
    pagination_class = VotePages
    query_serializers = {"list": VoteFilter}

    @extend_schema("list_votes")
    def list(self, request: Request, **path: Any) -> Response:
        """List the votes by worker, then by item. Excluded workers' votes are among them."""
        voters = self.campaign.workers.all()
        if "worker" in self.query:
            voters = voters.filter(pk=self.query["worker"])
        return self.reply_with_page((voters, self.query.get("item")))

    @extend_schema("add_votes", request=NewVotes, responses=ImportSummary)
    def create(self, request: Request, **path: Any) -> Response:
        """Import votes from elsewhere, all or nothing. Unknown items and workers are created."""
        votes = self.body(NewVotes)["votes"]
        return import_records(self.campaign, Import.What.VOTES, votes, layout="long")
