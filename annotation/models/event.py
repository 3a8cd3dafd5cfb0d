from django.db import models

from annotation.models.campaign import Campaign
from annotation.models.question import Question


class Event(models.Model):
    """Something that happened to a campaign, which its settings alone would not show later."""

    class Kind(models.TextChoices):
        # A campaign without this one is older than its history.
        CREATED = "created"
        OPEN = "open", "Opened"
        PAUSED = "paused"
        CLOSED = "closed"
        REWORDED = "reworded"
        CHANGED = "changed", "A setting changed"
        ERASED = "erased", "A worker was erased"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    at = models.DateTimeField(auto_now_add=True)
    # The question that was reworded. It keeps its earlier wordings itself.
    question = models.ForeignKey(Question, models.CASCADE, null=True, blank=True, related_name="+")
    # The setting that changed and, if it is a text that workers read, what it said before.
    setting = models.CharField(max_length=40, blank=True)
    before = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_kind_display()
