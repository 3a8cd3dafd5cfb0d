from django.db import models

from annotation.models.campaign import Campaign


class SentForm(models.Model):
    """A form that has been sent, remembered so that sending it again does nothing."""

    # Of the page's token and all that was filled in. Nothing can be read back from it.
    digest = models.CharField(max_length=64, primary_key=True)
    campaign = models.ForeignKey(Campaign, models.CASCADE, null=True, related_name="sent_forms")
    # Where the user was sent afterwards. Empty while the form is being acted on.
    location = models.TextField(blank=True)
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.digest
