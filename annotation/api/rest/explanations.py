from rest_framework import serializers

from annotation.api.rest import results
from annotation.api.rest.operations import Call, operation
from annotation.api.rest.paging import Page, page_of
from annotation.api.rest.runs import RunSerializer
from annotation.api.rest.shapes import Figure, Label, Shape
from annotation.queries import explanation, labels
from annotation.queries.access import Role


def by_label(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=Figure(), help_text=help_text)


class WeighedAnswer(Shape):
    worker = serializers.IntegerField()
    pseudonym = serializers.CharField()
    label = Label(help_text="Null for “I don't know”.")  # type: ignore[assignment]
    weight = Figure(help_text="What it adds to its label's score. Null if it was not counted.")


class Part(Shape):
    name = serializers.CharField()
    title = serializers.CharField()
    amounts = by_label("What it adds to each label's score.")


class Sum(Shape):
    is_log = serializers.BooleanField(
        help_text="The probabilities are the softmax of the scores, or else their shares."
    )
    parts = Part(many=True, help_text="The votes together, and then all that is not a vote.")
    scores = by_label("The sum of the parts.")


class Explanation(page_of(WeighedAnswer)):  # type: ignore[misc]
    """`results` are the item's answers. A checked item takes its gold label, whatever the sum."""

    run = RunSerializer()
    status = serializers.ChoiceField(labels.STATUSES)
    label = Label()
    probabilities = by_label("In the order of the campaign's labels. Null with no votes.")
    sum = Sum(allow_null=True, help_text="Null with no votes, and for a run of LabelHub 0.1.0.")


@operation(Role.VIEWER, query=results.RunChoice, returns=Explanation)
def explain_item(call: Call) -> Page:
    """See the parts that add up to an item's probabilities."""
    item, run = call.row(call.campaign.items), results.run_asked_for(call)
    [outcome] = labels.run_labels(run, [item.pk]).to_dict("records")
    explained = explanation.explain(item, run)
    answers = explanation.answers(item, explained)
    page = results.frame_page(call, answers, WeighedAnswer, call.campaign.workers, "pseudonym")
    return results.from_run(page, run) | {
        "status": outcome["status"],
        "label": outcome["label"],
        "probabilities": [outcome["first_probability"], outcome["second_probability"]],
        "sum": explained,
    }
