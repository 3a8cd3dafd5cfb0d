"""Who may come in, besides a campaign's owner."""

from django.conf import settings
from django.db import models

from annotation.models.campaign import Campaign, new_key


class Collaborator(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="collaborators")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="labelhub_collaborations"
    )
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign", "user"], name="labelhub_collaborator_once")
        ]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class Invitation(models.Model):
    """A personal worker link. The name becomes the worker's outside id."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="invitations")
    name = models.CharField(max_length=200)
    code = models.CharField(max_length=40, unique=True, default=new_key, editable=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["campaign", "name"], name="labelhub_invitation_once")
        ]

    def __str__(self) -> str:
        return self.name


class JoinCount(models.Model):
    """How many have lately tried to join one campaign from one address."""

    # A few bits of a keyed hash of both.
    bucket = models.IntegerField(primary_key=True)
    count = models.PositiveIntegerField()
    ends_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.count} until {self.ends_at}"


class ApiToken(models.Model):
    """A key to the REST API. Only its SHA-256 digest is kept."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="labelhub_tokens"
    )
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
