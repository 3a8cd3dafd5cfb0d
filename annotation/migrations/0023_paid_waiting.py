from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [("labelhub", "0022_plans")]

    operations = [
        migrations.AddField(
            "submission", "waiting_since", models.DateTimeField(blank=True, null=True)
        ),
    ]
