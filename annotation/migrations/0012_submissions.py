import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0011_vote_budget"),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("location", models.TextField(blank=True)),
                ("sent_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="labelhub.campaign",
                    ),
                ),
            ],
        ),
    ]
