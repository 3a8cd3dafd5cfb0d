from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [("labelhub", "0008_results_for_any_labels")]

    operations = [
        migrations.AddField("worker", "call_due_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("worker", "last_numbers", models.JSONField(blank=True, null=True)),
    ]
