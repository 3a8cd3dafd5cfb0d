import secrets
from typing import Literal, NotRequired, TypedDict

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from annotation.conf import public_url
from annotation.errors import InputError


class Check(TypedDict):
    """A practice item or an attention check: a question with a known answer."""

    id: str
    text: str
    label: str
    feedback: NotRequired[str]


class SurveyQuestion(TypedDict):
    """A `stance` question is a choice whose options run from left to right on a scale."""

    id: str
    text: str
    kind: Literal["choice", "stance", "text"]
    options: list[str]
    required: bool


def new_key() -> str:
    return secrets.token_hex(12)


def between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Campaign(models.Model):
    """One two-label question, put to a crowd."""

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="labelhub_campaigns",
    )
    slug = models.SlugField("short name", max_length=60, unique=True)
    title = models.CharField(max_length=200)
    key = models.CharField(max_length=40, unique=True, default=new_key, editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    is_simulated = models.BooleanField("votes are simulated", default=False)

    # The question. Votes store a label's position, 0 or 1.
    question = models.CharField(max_length=500)
    # Oldest first. Votes store a position in `wordings`.
    earlier_wordings = models.JSONField(default=list, blank=True, editable=False)
    first_label = models.CharField(max_length=100)
    second_label = models.CharField(max_length=100)
    preferred_label = models.CharField(
        max_length=100, blank=True, help_text="The label people give to what they agree with."
    )
    allows_abstention = models.BooleanField("offer “I don't know”", default=True)
    has_right_answer = models.BooleanField(
        "the question has a right answer",
        default=True,
        help_text="Turn this off for a question of taste. It decides which method is recommended.",
    )
    studio_prompt = models.CharField(
        max_length=500,
        blank=True,
        help_text="What to draw. With a prompt, workers sketch and vote on each other's sketches.",
    )

    # Collection.
    votes_per_item = models.PositiveIntegerField(default=5, validators=between(1, 100_000))
    items_per_worker = models.PositiveIntegerField(
        null=True, blank=True, validators=between(1, 10_000_000), help_text="Empty for no limit."
    )
    deadline = models.DateTimeField(null=True, blank=True)
    # The zone that the deadline was typed in, and is shown in. Empty for the site's.
    time_zone = models.CharField(max_length=64, blank=True, editable=False)
    lease_seconds = models.PositiveIntegerField(
        "seconds an item is held",
        default=300,
        validators=between(1, 86_400),
        help_text="After this long without an answer, the item is offered to someone else.",
    )

    # The worker's journey. An empty step is skipped.
    consent = models.TextField(blank=True)
    instructions = models.TextField(blank=True)
    practice = models.JSONField(default=list, blank=True)
    attention_checks = models.JSONField(default=list, blank=True)
    failures_to_exit = models.PositiveSmallIntegerField(
        "failed checks that end the task",
        null=True,
        blank=True,
        validators=between(1, 100),
        help_text="Such a worker is excluded, and their items are offered again. "
        "Empty to let everyone finish.",
    )
    survey = models.JSONField(default=list, blank=True)
    survey_comes_first = models.BooleanField(
        "ask the survey before the items",
        default=False,
        help_text="Asking about politics first can prime the answers.",
    )
    finish_message = models.TextField(blank=True)

    # The way in.
    platform = models.CharField(max_length=20, default="link")
    platform_options = models.JSONField(default=dict, blank=True)
    frame_origins = models.JSONField(default=list, blank=True)

    # The names of the items' own columns, in the order their files gave them.
    item_columns = models.JSONField(default=list, blank=True, editable=False)
    item_count = models.PositiveIntegerField(default=0, editable=False)
    join_count = models.PositiveIntegerField(default=0, editable=False)
    # Of the items' stated slants, which are too many to read for every page.
    slants_checksum = models.BigIntegerField(default=0, editable=False)

    # How the result is computed, if the owner chose otherwise than is recommended.
    chosen_method = models.CharField(max_length=40, blank=True, editable=False)
    chosen_parameters = models.JSONField(default=dict, blank=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("annotation:overview", args=[self.slug])

    @property
    def labels(self) -> list[str]:
        return [self.first_label, self.second_label]

    @property
    def wordings(self) -> list[str]:
        return [*self.earlier_wordings, self.question]

    @property
    def current_wording(self) -> int:
        return len(self.earlier_wordings)

    @property
    def is_studio(self) -> bool:
        return bool(self.studio_prompt)

    @property
    def recommended_method(self) -> str:
        return "auto" if self.has_right_answer else "dla"

    @property
    def result_method(self) -> str:
        return self.chosen_method or self.recommended_method

    @property
    def worker_link(self) -> str:
        return public_url(reverse("annotation:work", args=[self.key]))

    def code_of(self, label: str) -> int:
        if label not in self.labels:
            raise InputError(
                f"{label!r} is not a label here. Use {self.first_label!r} or {self.second_label!r}."
            )
        return self.labels.index(label)

    def label_of(self, code: int | None) -> str | None:
        return None if code is None else self.labels[code]

    def clean(self) -> None:
        if self.first_label and self.first_label.casefold() == self.second_label.casefold():
            raise ValidationError({"second_label": "The two labels must differ."})
        if self.preferred_label and self.preferred_label not in self.labels:
            choices = " or ".join(map(repr, self.labels))
            raise ValidationError(
                {"preferred_label": f"{self.preferred_label!r} is not a label. Use {choices}."}
            )
