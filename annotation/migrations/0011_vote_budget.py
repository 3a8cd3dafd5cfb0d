import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0010_undo_and_deletion"),
    ]

    operations = [
        migrations.CreateModel(
            name="Guidance",
            fields=[
                (
                    "campaign",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="labelhub.campaign",
                    ),
                ),
                ("items", models.BinaryField()),
                ("starts", models.BinaryField()),
                ("history", models.JSONField(default=list)),
            ],
        ),
        migrations.AddField(
            model_name="campaign",
            name="least_votes",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Empty for 1.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100000),
                ],
                verbose_name="least votes for an item",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="most_votes",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Empty for 10, or three times the average if that is more.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100000),
                ],
                verbose_name="most votes for an item",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="stop_confidence",
            field=models.FloatField(
                blank=True,
                help_text="Such as 0.95. An item whose label is this sure gets no more votes. Empty to spend the whole budget.",
                null=True,
                verbose_name="confidence at which to stop",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="uses_text",
            field=models.BooleanField(
                blank=True,
                help_text="By default it does with a vote budget, and not without one.",
                null=True,
                verbose_name="let the items' text inform the labels",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="vote_budget",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The votes to collect in all, spent on the items where they help most.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="even_votes",
            field=models.PositiveIntegerField(blank=True, editable=False, null=True),
        ),
        migrations.CreateModel(
            name="Refit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("summary", models.JSONField(blank=True, default=dict)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("crashes", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("heartbeat_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("fingerprint", models.JSONField(blank=True, default=dict)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="labelhub.campaign",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("campaign",), name="labelhub_refit_once")
                ],
            },
        ),
    ]
