import random

from django.db import models
from django.db.models import F, Q, Value
from django.db.models.functions import Greatest

from annotation.models.campaign import Campaign
from annotation.models.staged import Tallied

SHUFFLE_KEYS = 2**31


def new_shuffle_key() -> int:
    return random.randrange(SHUFFLE_KEYS)


class Item(Tallied):
    """One thing to label: a text, an image or a sketch."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="items")
    task = models.CharField("id", max_length=200)
    text = models.TextField(blank=True, db_default="", default="")
    # A name in the private file storage.
    image = models.CharField(max_length=200, blank=True, db_default="", default="")
    strokes = models.JSONField(null=True, blank=True)
    # The other columns of the file that the item came from.
    columns = models.JSONField(null=True, blank=True)
    slant = models.FloatField(null=True, blank=True)
    gold = models.PositiveSmallIntegerField(null=True, blank=True)
    # Held-out gold measures accuracy and is never given to a run.
    gold_is_held_out = models.BooleanField(db_default=False, default=False)

    # In a studio: who draws it, and how many times it has been saved.
    author = models.OneToOneField(
        "Worker", models.CASCADE, null=True, blank=True, related_name="sketch"
    )
    version = models.PositiveIntegerField(db_default=0, default=0)
    is_hidden = models.BooleanField(db_default=False, default=False)

    target = models.PositiveIntegerField(db_default=0, default=0)
    leases = models.PositiveIntegerField(db_default=0, default=0, editable=False)
    # An abstention frees its slot, but only `target` times, so that an item nobody can answer
    # does not hold the campaign open.
    claimed = models.GeneratedField(
        expression=F("first_votes")
        + F("second_votes")
        + F("leases")
        + Greatest(F("abstentions") - F("target"), Value(0), output_field=models.IntegerField()),
        output_field=models.IntegerField(),
        db_persist=True,
    )
    shuffle_key = models.IntegerField(default=new_shuffle_key, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign", "task"], name="labelhub_item_once"),
            models.CheckConstraint(condition=Q(gold__lte=1), name="labelhub_gold_is_a_label"),
        ]
        indexes = [
            models.Index(
                fields=["campaign", "claimed", "shuffle_key"],
                condition=Q(claimed__lt=F("target")),
                name="labelhub_item_wanted",
            ),
            models.Index(
                fields=["campaign", "gold"],
                condition=Q(gold__isnull=False),
                name="labelhub_item_gold",
            ),
        ]

    def __str__(self) -> str:
        return self.task

    @property
    def kind(self) -> str:
        if self.strokes is not None:
            return "sketch"
        return "image" if self.image else "text"


class SketchVersion(models.Model):
    """A sketch as it stood when someone peeked at it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="versions", db_index=False)
    version = models.PositiveIntegerField()
    strokes = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "version"], name="labelhub_version_once")
        ]

    def __str__(self) -> str:
        return f"{self.item}, version {self.version}"
