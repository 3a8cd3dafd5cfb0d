"""Models' labels. They are never workers or votes, so nothing can count them as people."""

from django.db import models

from annotation.models.campaign import Campaign
from annotation.models.item import Item
from annotation.models.question import Question
from annotation.models.staged import Staged


class PredictionSet(Staged):
    """What one import brought of one model's labels. It never changes, so its id stands for them.

    A model is all the sets that have its question, name and version.
    """

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="prediction_sets")
    question = models.ForeignKey(Question, models.CASCADE, related_name="prediction_sets")
    name = models.CharField(max_length=200)
    version = models.CharField(max_length=200, blank=True)
    prompt = models.TextField(blank=True)
    # Hides it at once, while its labels are deleted in batches.
    is_removed = models.BooleanField(db_default=False, default=False, editable=False)

    class Meta:
        verbose_name = "set of a model's labels"
        verbose_name_plural = "sets of models' labels"

    def __str__(self) -> str:
        return self.name


class Prediction(Staged):
    """One model's label for one item."""

    # The item's own key already ties it to a campaign that exists.
    campaign = models.ForeignKey(
        Campaign, models.CASCADE, related_name="predictions", db_constraint=False
    )
    source = models.ForeignKey(
        PredictionSet, models.CASCADE, related_name="predictions", db_index=False
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="predictions")
    # The position of the label among the question's.
    label = models.PositiveSmallIntegerField()

    class Meta:
        verbose_name = "model's label"
        verbose_name_plural = "models' labels"
        constraints = [
            models.UniqueConstraint(fields=["source", "item"], name="labelhub_prediction_once")
        ]

    def __str__(self) -> str:
        return f"{self.source} on {self.item}"
