from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [("labelhub", "0017_owners_are_not_collaborators")]

    operations = [
        migrations.AlterField(
            "campaign",
            "lease_seconds",
            models.PositiveIntegerField(
                "seconds an item is held",
                default=300,
                validators=[MinValueValidator(1), MaxValueValidator(86_400)],
                help_text="After this long with no activity, the item is offered to someone else.",
            ),
        ),
    ]
