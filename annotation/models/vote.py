from django.db import models

from annotation.models.campaign import Campaign
from annotation.models.item import Item
from annotation.models.question import Question
from annotation.models.staged import Staged
from annotation.models.worker import Worker


class Vote(Staged):
    """One worker's answer to one question about one item. Imported votes have no time or order.

    The answers that were sent together share their assignment, time and sides.
    """

    # The item's own key already ties the vote to a campaign that exists.
    campaign = models.ForeignKey(
        Campaign, models.CASCADE, related_name="votes", db_index=False, db_constraint=False
    )
    question = models.ForeignKey(
        Question, models.DO_NOTHING, related_name="votes", db_index=False, db_constraint=False
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="votes")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="votes", db_index=False)
    # The position of the label among the question's, or null for "I don't know".
    label = models.PositiveSmallIntegerField(null=True, blank=True)
    reason = models.TextField(blank=True, db_default="", default="")

    # What was shown: positions in the question's `wordings` and `orders`. The wording is null if
    # 0.1.0 stored the vote.
    wording = models.PositiveIntegerField(null=True, blank=True)
    shown_order = models.PositiveSmallIntegerField(null=True, blank=True)
    # For a pair, whether B was shown first. The label refers to the item's own A and B.
    sides_were_swapped = models.BooleanField(null=True, blank=True)
    item_version = models.PositiveIntegerField(null=True, blank=True)

    created_at = models.DateTimeField(null=True, blank=True)
    seconds = models.FloatField(null=True, blank=True)
    assignment = models.BigIntegerField(null=True, blank=True)
    session = models.IntegerField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["worker", "item", "question"], name="labelhub_answer_once"
            )
        ]
        indexes = [models.Index(fields=["campaign", "created_at"], name="labelhub_vote_time")]

    def __str__(self) -> str:
        return f"{self.worker} on {self.item}"


class AnswerCount(models.Model):
    """How often a worker gave one answer to one question, so that pages need not read the votes."""

    ABSTENTION = -1

    question = models.ForeignKey(Question, models.CASCADE, related_name="answer_counts")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="answer_counts", db_index=False)
    # The position of the label, or ABSTENTION.
    label = models.SmallIntegerField()
    count = models.IntegerField()
    # Of those votes. It tells whether a run has gone stale.
    checksum = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["worker", "question", "label"], name="labelhub_answer_count_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.worker}: {self.count} for {self.label}"


class Skip(models.Model):
    """A worker chose not to see an item behind a content warning. It is no answer."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="skips")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="skips", db_index=False)
    assignment = models.BigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["worker", "item"], name="labelhub_skip_once")
        ]

    def __str__(self) -> str:
        return f"{self.worker} skipped {self.item}"
