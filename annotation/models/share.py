from django.db import models
from django.db.models import F, Q, Value
from django.db.models.functions import Greatest

from annotation.models.campaign import Campaign
from annotation.models.item import Item


class Share(models.Model):
    """One group's slots on one item. With quotas, these are handed out in place of the item's."""

    # The item's own key already ties the share to a campaign that exists.
    campaign = models.ForeignKey(
        Campaign, models.DO_NOTHING, related_name="shares", db_index=False, db_constraint=False
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="shares", db_index=False)
    # The position of the group in the campaign's quotas.
    quota_group = models.PositiveSmallIntegerField()
    target = models.PositiveIntegerField()
    # Without the excluded votes that are to be replaced.
    vote_count = models.PositiveIntegerField(db_default=0, default=0)
    leases = models.PositiveIntegerField(db_default=0, default=0)
    # How many more abstentions and skips free their slot. Below 0 they fill it, as on an item.
    passes_left = models.IntegerField()
    claimed = models.GeneratedField(
        expression=F("vote_count")
        + F("leases")
        + Greatest(Value(0) - F("passes_left"), Value(0), output_field=models.IntegerField()),
        output_field=models.IntegerField(),
        db_persist=True,
    )
    # The item's, so that one index answers a pick.
    shuffle_key = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "quota_group"], name="labelhub_share_once"),
        ]
        indexes = [
            models.Index(
                fields=["campaign", "quota_group", "claimed", "shuffle_key"],
                condition=Q(claimed__lt=F("target")),
                name="labelhub_share_wanted",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.item}, group {self.quota_group + 1}"
