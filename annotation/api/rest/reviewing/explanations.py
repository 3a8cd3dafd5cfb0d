from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import Page
from annotation.api.rest.reviewing.runs import RunSerializer
from annotation.api.rest.serializers import Figure, Label, StrictSerializer
from annotation.api.rest.tables import Rated, RunChoice, TableViewSet, by_label, from_run
from annotation.models import Item
from annotation.queries.reviewing import explanation, labels


class WeighedAnswer(StrictSerializer):
    worker = serializers.IntegerField()
    pseudonym = serializers.CharField()
    label = Label(help_text="Null for “I don't know”.")  # type: ignore[assignment]
    weight = Figure(help_text="What it adds to its label's score. Null if it was not counted.")


class Part(StrictSerializer):
    name = serializers.CharField()
    title = serializers.CharField()
    amounts = by_label("What it adds to each label's score.")


class Sum(StrictSerializer):
    is_log = serializers.BooleanField(
        help_text="The probabilities are the softmax of the scores, or else their shares."
    )
    parts = Part(many=True, help_text="The votes together, and then all that is not a vote.")
    scores = by_label("The sum of the parts.")


class Explanation(Page, Rated):
    """`results` are the item's answers. A checked item takes its gold label, whatever the sum."""

    results = WeighedAnswer(many=True)
    run = RunSerializer()
    status = serializers.ChoiceField(labels.STATUSES)
    label = Label()  # type: ignore[assignment]
    probabilities = by_label("In the order of the labels. Null with no votes.")
    sum = Sum(allow_null=True, help_text="Null with no votes, and for a run of LabelHub 0.1.0.")


class Explanations(TableViewSet):
    query_serializers = {"explanation": RunChoice}

    def get_queryset(self) -> QuerySet[Item]:
        return self.campaign.items.all()

    @extend_schema("explain_item")
    @action(detail=True, serializer_class=Explanation)
    def explanation(self, request: Request, **path: Any) -> Response:
        """See the parts that add up to an item's probabilities."""
        item, run = self.get_object(), self.run_asked_for()
        outcome = labels.outcomes(labels.run_labels(run, [item.pk]))[item.pk]
        explained = explanation.explain(item, run)
        answers = explanation.answers(self.question, item, explained)
        page = from_run(self.page_of_workers(answers, WeighedAnswer), run)
        return self.reply(outcome | page | {"sum": explained})
