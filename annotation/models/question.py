from functools import cache

from django.core.exceptions import ValidationError
from django.db import models

from annotation.errors import InputError
from annotation.models.campaign import Campaign

MOST_QUESTIONS, MOST_LABELS, LONGEST_LABEL = 10, 20, 100


class Question(models.Model):
    """One thing that is asked about every item. Votes and gold store a position in `labels`."""

    class Reason(models.TextChoices):
        NONE = "none", "Do not ask"
        OPTIONAL = "optional"
        REQUIRED = "required"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="questions", db_index=False)
    position = models.PositiveSmallIntegerField(default=0, editable=False)
    name = models.SlugField("short name", max_length=40, db_index=False)
    wording = models.CharField("question", max_length=500)
    # Oldest first. Votes store a position in `wordings`.
    earlier_wordings = models.JSONField(default=list, blank=True, editable=False)
    labels = models.JSONField(default=list)
    is_ordered = models.BooleanField("the labels are a scale, from low to high", default=False)
    compares_pair = models.BooleanField(
        "the labels choose between the two sides of a pair",
        default=False,
        help_text="The first label favours A, and the last favours B.",
    )
    preferred_label = models.CharField(
        max_length=LONGEST_LABEL,
        blank=True,
        help_text="The label people give to what they agree with.",
    )
    has_right_answer = models.BooleanField(
        "the question has a right answer",
        default=True,
        help_text="Turn this off for a question of taste. It decides which method is recommended.",
    )
    reason = models.CharField("written reason", max_length=10, choices=Reason, default=Reason.NONE)

    # How the result is computed, if the owner chose otherwise than is recommended.
    chosen_method = models.CharField(max_length=40, blank=True, editable=False)
    chosen_parameters = models.JSONField(default=dict, blank=True, editable=False)

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["campaign", "name"], name="labelhub_question_once")
        ]

    def __str__(self) -> str:
        return self.wording

    @property
    def wordings(self) -> list[str]:
        return [*self.earlier_wordings, self.wording]

    @property
    def current_wording(self) -> int:
        return len(self.earlier_wordings)

    @property
    def is_scale(self) -> bool:
        """Whether methods have an order to use. That of two labels tells them nothing."""
        return self.is_ordered and len(self.labels) > 2

    @property
    def recommended_method(self) -> str:
        # DLA ignores an order, and would take a side that really is better for a habit.
        return "auto" if self.has_right_answer or self.is_scale or self.compares_pair else "dla"

    @property
    def result_method(self) -> str:
        return self.chosen_method or self.recommended_method

    @property
    def orders(self) -> tuple[tuple[int, ...], ...]:
        """The orders in which the labels can be shown. Votes store a position in this."""
        return _orders(len(self.labels), is_scale=self.is_ordered or self.compares_pair)

    def code_of(self, label: str) -> int:
        if label not in self.labels:
            *most, last = map(repr, self.labels)
            raise InputError(f"{label!r} is not a label here. Use {', '.join(most)} or {last}.")
        return self.labels.index(label)

    def label_of(self, code: int | None) -> str | None:
        return None if code is None else self.labels[code]

    def clean(self) -> None:
        if problem := _problem_with(self.labels):
            raise ValidationError({"labels": problem})
        self.labels = [label.strip() for label in self.labels]
        if self.preferred_label and self.preferred_label not in self.labels:
            choices = " or ".join(map(repr, self.labels))
            raise ValidationError(
                {"preferred_label": f"{self.preferred_label!r} is not a label. Use {choices}."}
            )
        if self.preferred_label and len(self.labels) > 2:
            raise ValidationError(
                {"preferred_label": "A preferred label needs exactly two labels."}
            )


def _problem_with(labels: object) -> str:
    if not isinstance(labels, list) or not 2 <= len(labels) <= MOST_LABELS:
        return f"Give from 2 to {MOST_LABELS} labels."
    for label in labels:
        if (
            not isinstance(label, str)
            or not 0 < len(label.strip()) <= LONGEST_LABEL
            or "\0" in label
        ):
            return f"A label is text of 1 to {LONGEST_LABEL} characters, not {label!r}."
    if len({label.strip().casefold() for label in labels}) < len(labels):
        return "The labels must differ."
    return ""


@cache
def _orders(count: int, is_scale: bool) -> tuple[tuple[int, ...], ...]:
    """A scale is at most reversed. Other labels take the rows of a balanced Latin square.

    Each label then stands in each place, and after each other label, equally often. Stored votes
    refer to these rows, so new ones need a migration.
    """
    forward = tuple(range(count))
    if is_scale:
        return forward, forward[::-1]
    zigzag = [(place + 1) // 2 if place % 2 else -(place // 2) % count for place in forward]
    # Relabelled so that the first row is the owner's own order.
    rows = [tuple(zigzag.index((code + shift) % count) for code in zigzag) for shift in forward]
    return (*rows, *(row[::-1] for row in rows if count % 2))
