from typing import Any

from django.db.models import F
from rest_framework import serializers

from annotation.api.rest.imports import ImportSummary, import_records
from annotation.api.rest.operations import Call, operation
from annotation.api.rest.paging import Page, Paging, cut, page_of
from annotation.api.rest.shapes import Id, Label, Moment, Shape
from annotation.models import Import, Vote
from annotation.queries.access import Role

NAMES = {
    "task": F("item__task"),
    "pseudonym": F("worker__pseudonym"),
    "outside_id": F("worker__outside_id"),
}


class VoteSerializer(Shape):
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


class NewVote(Shape):
    task = serializers.CharField(max_length=200, trim_whitespace=False)
    worker = serializers.CharField(max_length=200, trim_whitespace=False)
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]


class NewVotes(Shape):
    votes = NewVote(many=True, allow_empty=False)


@operation(Role.VIEWER, query=VoteFilter, returns=page_of(VoteSerializer))
def list_votes(call: Call) -> Page:
    """List the votes by worker, then by item. Excluded workers' votes are among them."""
    rows = _votes_after(call, *[*call.query.get("cursor", [0]), 0][:2])
    return cut(call, rows, lambda vote: f"{vote['worker_id']}-{vote['item_id']}")


@operation(Role.EDITOR, body=NewVotes, returns=ImportSummary, status=201)
def add_votes(call: Call) -> Any:
    """Import votes from elsewhere, all or nothing. Unknown items and workers are created."""
    return import_records(call.campaign, Import.What.VOTES, call.body["votes"], layout="long")


def _votes_after(call: Call, worker: int, item: int) -> list[Any]:
    """Walk the index on worker and item. None serves a campaign's votes in order of id."""
    wanted = call.query["limit"] + 1
    voters = call.campaign.workers.filter(pk__gte=worker).order_by("pk")
    if "worker" in call.query:
        voters = voters.filter(pk=call.query["worker"])
    votes = Vote.objects.exclude(worker=worker, item__lte=item)
    if "item" in call.query:
        votes = votes.filter(item=call.query["item"], worker__in=voters)
    else:
        # The cursor's worker may have no votes left, and each of the others has one or more.
        voters = voters.exclude(first_votes=0, second_votes=0, abstentions=0)
        votes = votes.filter(worker__in=list(voters.values_list("pk", flat=True)[: wanted + 1]))
    fields = [
        *("item_id", "worker_id", "label", "created_at", "seconds"),
        *("labels_were_swapped", "item_version", "wording"),
    ]
    return list(votes.order_by("worker_id", "item_id").values(*fields, **NAMES)[:wanted])
