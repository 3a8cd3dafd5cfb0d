from django.db import models
from django.db.models import Q

from annotation.models.campaign import Campaign
from annotation.models.item import Item
from annotation.models.staged import Staged
from annotation.models.worker import Worker


class Vote(Staged):
    """One worker's answer on one item. Imported votes have no time or order."""

    # The item's own key already ties the vote to a campaign that exists.
    campaign = models.ForeignKey(
        Campaign, models.CASCADE, related_name="votes", db_index=False, db_constraint=False
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="votes")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="votes", db_index=False)
    # The position of the label in the campaign's two, or null for "I don't know".
    label = models.PositiveSmallIntegerField(null=True, blank=True)

    # The position of the question among the campaign's wordings. Null if 0.1.0 stored the vote.
    wording = models.PositiveIntegerField(null=True, blank=True)

    created_at = models.DateTimeField(null=True, blank=True)
    seconds = models.FloatField(null=True, blank=True)
    labels_were_swapped = models.BooleanField(null=True, blank=True)
    item_version = models.PositiveIntegerField(null=True, blank=True)
    assignment = models.BigIntegerField(null=True, blank=True)
    session = models.IntegerField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["worker", "item"], name="labelhub_vote_once"),
            models.CheckConstraint(condition=Q(label__lte=1), name="labelhub_vote_is_a_label"),
        ]
        indexes = [models.Index(fields=["campaign", "created_at"], name="labelhub_vote_time")]

    def __str__(self) -> str:
        return f"{self.worker} on {self.item}"
