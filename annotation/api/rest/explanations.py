from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest import results
from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import Page
from annotation.api.rest.runs import RunSerializer
from annotation.api.rest.serializers import Figure, Label, StrictSerializer
from annotation.models import Item
from annotation.queries import explanation, labels


def by_label(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=Figure(), help_text=help_text)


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


class Explanation(Page):
    """`results` are the item's answers. A checked item takes its gold label, whatever the sum."""

    results = WeighedAnswer(many=True)
    run = RunSerializer()
    status = serializers.ChoiceField(labels.STATUSES)
    label = Label()  # type: ignore[assignment]
    probabilities = by_label("In the order of the campaign's labels. Null with no votes.")
    sum = Sum(allow_null=True, help_text="Null with no votes, and for a run of LabelHub 0.1.0.")


class Explanations(results.ResultsViewSet):
    query_serializers = {"explanation": results.RunChoice}

    def get_queryset(self) -> QuerySet[Item]:
        return self.campaign.items.all()

    @extend_schema("explain_item")
    @action(detail=True, serializer_class=Explanation)
    def explanation(self, request: Request, **path: Any) -> Response:
        """See the parts that add up to an item's probabilities."""
        item, run = self.get_object(), self.run_asked_for()
        [outcome] = labels.run_labels(run, [item.pk]).to_dict("records")
        explained = explanation.explain(item, run)
        page = self.page_of_workers(explanation.answers(item, explained), WeighedAnswer)
        beside = {
            "status": outcome["status"],
            "label": outcome["label"],
            "probabilities": [outcome["first_probability"], outcome["second_probability"]],
            "sum": explained,
        }
        return self.reply(results.from_run(page, run) | beside)
