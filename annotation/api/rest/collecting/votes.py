from functools import cached_property
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest.importing.imports import FinishedImport, import_records
from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import Pages, Paging
from annotation.api.rest.serializers import ForQuestion, Id, Moment, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.models import AnswerCount, Import, Question, Vote, Worker

FIELDS = [
    *("item_id", "worker_id", "question_id", "label", "reason", "created_at", "seconds"),
    *("wording", "shown_order", "sides_were_swapped", "item_version"),
]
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
    question = serializers.CharField(help_text="The question's name.")
    label = serializers.CharField(  # type: ignore[assignment]
        allow_null=True, help_text="Null for “I don't know”. For a pair, of its own A and B."
    )
    reason = serializers.CharField(allow_blank=True, help_text="As the worker wrote it.")
    created_at = Moment(allow_null=True, help_text="Null for an imported vote.")
    seconds = serializers.FloatField(allow_null=True)
    shown_order = serializers.ListField(
        child=serializers.CharField(), allow_null=True, help_text="The labels in the order shown."
    )
    labels_were_swapped = serializers.BooleanField(
        allow_null=True, help_text="They were shown in another order than the question's own."
    )
    sides_were_swapped = serializers.BooleanField(
        allow_null=True, help_text="For a pair, the worker saw B first."
    )
    item_version = serializers.IntegerField(
        allow_null=True, help_text="The version of a studio's sketch that was seen."
    )
    wording = serializers.CharField(
        allow_null=True,
        help_text="The question as it then read. Null if LabelHub 0.1.0 stored the vote.",
    )

    def to_representation(self, vote: dict[str, Any]) -> dict[str, Any]:
        question: Question = self.context["view"].questions[vote["question_id"]]
        wording, order = vote["wording"], vote["shown_order"]
        if wording is not None and wording > question.current_wording:
            question.refresh_from_db()  # It was reworded during this call.
        shown = (
            None if order is None else [question.labels[code] for code in question.orders[order]]
        )
        named = {
            "question": question.name,
            "label": question.label_of(vote["label"]),
            "wording": None if wording is None else question.wordings[wording],
            "shown_order": shown,
            "labels_were_swapped": None if order is None else order > 0,
        }
        return super().to_representation(vote | named)


class VoteFilter(Paging):
    item = Id(required=False)
    worker = Id(required=False)
    question = serializers.CharField(required=False, help_text="A question's name. By default all.")


class NewVote(StrictSerializer):
    task = serializers.CharField(max_length=200, trim_whitespace=False)
    worker = serializers.CharField(max_length=200, trim_whitespace=False)
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    reason = serializers.CharField(required=False, allow_blank=True)


class NewVotes(StrictSerializer):
    votes = NewVote(many=True, allow_empty=False)


class VotePages(Pages):
    """Walks the index on worker, item and question. None serves a campaign's votes by id."""

    def take(self, rows: QuerySet[Vote], request: Request) -> list[Any]:
        worker, item, question = [*self.after, 0, 0, 0][:3]
        seen = Q(item=item, question__lte=question) if question else Q(item=item)
        votes = rows.exclude(Q(item__lt=item) | seen, worker=worker)
        voters, wanted = self.view.voters().filter(pk__gte=worker), self.page_size + 1
        if "item" not in self.view.query:
            # The cursor's worker may have no votes left, and each of the others has one or more.
            voters = list(voters.order_by("pk").values_list("pk", flat=True)[: wanted + 1])
        votes = votes.filter(worker__in=voters).order_by("worker_id", "item_id", "question_id")
        return self.keep(list(votes.values(*FIELDS, **NAMES)[:wanted]))

    def cursor_of(self, row: dict[str, Any]) -> str:
        cursor = f"{row['worker_id']}-{row['item_id']}"
        is_last_answer = row["question_id"] == max(self.view.questions)
        return cursor if is_last_answer else f"{cursor}-{row['question_id']}"


class Votes(ViewSet):
    serializer_class = VoteSerializer
    pagination_class = VotePages
    query_serializers = {"list": VoteFilter, "create": ForQuestion}

    @cached_property
    def questions(self) -> dict[int, Question]:
        listed = [self.question] if "question" in self.query else self.campaign.asked
        return {question.pk: question for question in listed}

    def voters(self) -> QuerySet[Worker]:
        """Return the workers asked for who have answered one of the questions."""
        counts = AnswerCount.objects.filter(question__in=self.questions, count__gt=0)
        voters = self.campaign.workers.filter(Exists(counts.filter(worker=OuterRef("pk"))))
        return voters.filter(pk=self.query["worker"]) if "worker" in self.query else voters

    @extend_schema("list_votes")
    def list(self, request: Request, **path: Any) -> Response:
        """List the votes by worker, then by item. Excluded workers' votes are among them."""
        votes = self.question.votes if "question" in self.query else Vote.objects
        return self.reply_with_page(votes.filter(**self.given("item")))

    @extend_schema("add_votes", request=NewVotes, responses=FinishedImport)
    def create(self, request: Request, **path: Any) -> Response:
        """Import votes from elsewhere, all or nothing. Unknown items and workers are created."""
        votes = self.body(NewVotes)["votes"]
        return import_records(self.question, Import.What.VOTES, votes, layout="long")
