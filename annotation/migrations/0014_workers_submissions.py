import django.db.models.deletion
from django.db import migrations, models

import annotation.models.submission
from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [("labelhub", "0013_group_comparisons")]

    operations = [
        migrations.DeleteModel(name="Submission"),
        migrations.CreateModel(
            name="SentForm",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("location", models.TextField(blank=True)),
                ("sent_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sent_forms",
                        to="labelhub.campaign",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JoinCount",
            fields=[
                ("bucket", models.IntegerField(primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField()),
                ("ends_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        blank=True,
                        default=annotation.models.submission.new_secret,
                        editable=False,
                        max_length=16,
                    ),
                ),
                ("is_current", models.BooleanField(default=True)),
                ("platform", models.CharField(max_length=20)),
                ("study", models.CharField(blank=True, max_length=100)),
                ("outside_id", models.CharField(blank=True, max_length=100)),
                ("started_at", models.DateTimeField()),
                (
                    "step",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("consent", "Consent"),
                            ("practice", "Practice"),
                            ("items", "Items"),
                            ("survey", "Survey"),
                            ("done", "Done"),
                        ],
                        max_length=10,
                    ),
                ),
                ("quota", models.PositiveIntegerField(default=0)),
                ("answers", models.PositiveIntegerField(default=0)),
                ("first_sketch_version", models.PositiveIntegerField(default=0)),
                ("check_results", models.JSONField(blank=True, default=dict)),
                ("ending", models.CharField(blank=True, max_length=30)),
                ("outcome", models.CharField(blank=True, max_length=30)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="labelhub.worker",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("worker", "secret"), name="labelhub_secret_once"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("is_current", True)),
                        fields=("worker",),
                        name="labelhub_current_once",
                    ),
                ],
            },
        ),
    ]
