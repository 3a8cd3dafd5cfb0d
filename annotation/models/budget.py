"""What steers a campaign that runs on a vote budget."""

from django.db import models

from annotation.models.campaign import Campaign
from annotation.models.jobs import Job


class Refit(Job):
    """A campaign's one job of fitting its votes during collection. It is queued again and again."""

    # When its last attempt began, and the fingerprint of what there was to read then.
    started_at = models.DateTimeField(null=True, blank=True)
    fingerprint = models.JSONField(default=dict, blank=True)

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["campaign"], name="labelhub_refit_once")]

    def __str__(self) -> str:
        return f"refit #{self.pk}"


class Guidance(models.Model):
    """What a campaign's last refit found."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, primary_key=True, related_name="+")
    # Parquet, by item id: its `confidence`, the `value` of one more vote, and the `votes` it had.
    items = models.BinaryField()
    # Each question's warm start, as a ZIP of Parquet files.
    starts = models.BinaryField()
    # Pairs of the votes spent and the mean confidence, for a bounded number of refits.
    history = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"guidance for {self.campaign}"
