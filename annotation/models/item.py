import random

from django.db import models
from django.db.models import F, Q, Value
from django.db.models.functions import Greatest

from annotation.models.campaign import Campaign
from annotation.models.question import Question
from annotation.models.staged import Tallied

SHUFFLE_KEYS = 2**31


def new_shuffle_key() -> int:
    return random.randrange(SHUFFLE_KEYS)


class Item(Tallied):
    """One thing to label: a text, an image, a sketch, or a pair of texts or images."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="items")
    task = models.CharField("id", max_length=200)
    text = models.TextField(blank=True, db_default="", default="")
    # A name in the private file storage.
    image = models.CharField(max_length=200, blank=True, db_default="", default="")
    strokes = models.JSONField(null=True, blank=True)
    # The two sides of a pair. The item's own text is then their prompt.
    text_a = models.TextField(blank=True, db_default="", default="")
    text_b = models.TextField(blank=True, db_default="", default="")
    image_a = models.CharField(max_length=200, blank=True, db_default="", default="")
    image_b = models.CharField(max_length=200, blank=True, db_default="", default="")
    warning = models.CharField(max_length=500, blank=True, db_default="", default="")
    # An item that came with votes may be a bare id. It is analysed, and never shown to a worker.
    has_content = models.GeneratedField(
        expression=~Q(text="", image="", strokes__isnull=True, text_a="", image_a=""),  # type: ignore[arg-type]
        output_field=models.BooleanField(),
        db_persist=True,
    )
    # The other columns of the file that the item came from.
    columns = models.JSONField(null=True, blank=True)
    slant = models.FloatField(null=True, blank=True)

    # In a studio: who draws it, and how many times it has been saved.
    author = models.OneToOneField(
        "Worker", models.CASCADE, null=True, blank=True, related_name="sketch"
    )
    version = models.PositiveIntegerField(db_default=0, default=0)
    is_hidden = models.BooleanField(db_default=False, default=False)

    # Written by `services.collecting.allocation` alone, as is `even_votes`.
    target = models.PositiveIntegerField(db_default=0, default=0)
    # How many of its first votes were asked for regardless of any answers. Null if all were.
    even_votes = models.PositiveIntegerField(null=True, blank=True, editable=False)
    leases = models.PositiveIntegerField(db_default=0, default=0, editable=False)
    # An abstention or a skip frees its slot, but only `target` times, so that an item nobody can
    # answer does not hold the campaign open.
    claimed = models.GeneratedField(
        expression=F("vote_count")
        + F("leases")
        + Greatest(
            F("abstentions") + F("skip_count") - F("target"),
            Value(0),
            output_field=models.IntegerField(),
        ),
        output_field=models.IntegerField(),
        db_persist=True,
    )
    shuffle_key = models.IntegerField(default=new_shuffle_key, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign", "task"], name="labelhub_item_once"),
        ]
        indexes = [
            models.Index(
                fields=["campaign", "claimed", "shuffle_key"],
                condition=Q(claimed__lt=F("target"), has_content=True),
                name="labelhub_item_wanted",
            ),
        ]

    def __str__(self) -> str:
        return self.task

    @property
    def kind(self) -> str:
        if self.strokes is not None:
            return "sketch"
        if self.text_a or self.image_a:
            return "pair"
        return "image" if self.image else "text"


class Gold(models.Model):
    """The known answer to one question about one item."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="gold", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="gold_labels")
    label = models.PositiveSmallIntegerField()
    # Held-out gold measures accuracy and is never given to a run.
    is_held_out = models.BooleanField(default=False)

    class Meta:
        verbose_name = "gold label"
        constraints = [
            models.UniqueConstraint(fields=["question", "item"], name="labelhub_gold_once")
        ]

    def __str__(self) -> str:
        return f"{self.item}: {self.label_name}"

    @property
    def label_name(self) -> str:
        return self.question.labels[self.label]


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
