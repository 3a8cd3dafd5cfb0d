from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0019_models_as_annotators"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="currency",
            field=models.CharField(blank=True, help_text="Such as GBP, or credits.", max_length=20),
        ),
        migrations.AddField(
            model_name="campaign",
            name="reward",
            field=models.DecimalField(
                blank=True,
                decimal_places=2,
                help_text="With any bonus that everyone got. 0 if the work was unpaid.",
                max_digits=10,
                null=True,
                validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                verbose_name="reward for finishing",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="reward_per_answer",
            field=models.DecimalField(
                blank=True,
                decimal_places=4,
                max_digits=10,
                null=True,
                validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                verbose_name="reward for each item answered",
            ),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("created", "Created"),
                            ("open", "Opened"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                            ("reworded", "Reworded"),
                            ("changed", "A setting changed"),
                            ("erased", "A worker was erased"),
                        ],
                        max_length=20,
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("setting", models.CharField(blank=True, max_length=40)),
                ("before", models.TextField(blank=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="labelhub.campaign",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="labelhub.question",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
