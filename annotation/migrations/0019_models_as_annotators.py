import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0018_describe_the_lease"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="uses_models",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="The Automatic method then weighs each imported model as far as people's votes bear it out. Exports keep the label from votes alone beside it.",
                verbose_name="let the models' labels inform the labels",
            ),
        ),
        migrations.AlterField(
            model_name="import",
            name="what",
            field=models.CharField(
                choices=[
                    ("items", "Items"),
                    ("votes", "Votes"),
                    ("gold", "Gold labels"),
                    ("workers", "Worker attributes"),
                    ("models", "Models' labels"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="kind",
            field=models.CharField(
                choices=[
                    ("labels", "Labels"),
                    ("preview", "Preview"),
                    ("diagnostics", "Diagnostics"),
                    ("evaluation", "Evaluation"),
                    ("groups", "Groups"),
                    ("audit", "Audit"),
                ],
                default="labels",
                max_length=15,
            ),
        ),
        migrations.CreateModel(
            name="PredictionSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("batch", models.BigIntegerField(db_default=0, default=0, editable=False)),
                ("name", models.CharField(max_length=200)),
                ("version", models.CharField(blank=True, max_length=200)),
                ("prompt", models.TextField(blank=True)),
                (
                    "is_removed",
                    models.BooleanField(db_default=False, default=False, editable=False),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prediction_sets",
                        to="labelhub.campaign",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prediction_sets",
                        to="labelhub.question",
                    ),
                ),
            ],
            options={
                "verbose_name": "set of a model's labels",
                "verbose_name_plural": "sets of models' labels",
            },
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("batch", models.BigIntegerField(db_default=0, default=0, editable=False)),
                ("label", models.PositiveSmallIntegerField()),
                (
                    "campaign",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="labelhub.campaign",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="labelhub.item",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="labelhub.predictionset",
                    ),
                ),
            ],
            options={
                "verbose_name": "model's label",
                "verbose_name_plural": "models' labels",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("source", "item"), name="labelhub_prediction_once"
                    )
                ],
            },
        ),
    ]
