import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.comparison
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0020_history_and_reward"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="quotas",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="worker",
            name="link_group",
            field=models.CharField(blank=True, db_default="", default="", max_length=100),
        ),
        migrations.AddField(
            model_name="worker",
            name="quota_group",
            field=models.PositiveSmallIntegerField(blank=True, editable=False, null=True),
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("quota_group", models.PositiveSmallIntegerField()),
                ("target", models.PositiveIntegerField()),
                ("vote_count", models.PositiveIntegerField(db_default=0, default=0)),
                ("leases", models.PositiveIntegerField(db_default=0, default=0)),
                ("passes_left", models.IntegerField()),
                (
                    "claimed",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                models.F("vote_count"), "+", models.F("leases")
                            ),
                            "+",
                            django.db.models.functions.comparison.Greatest(
                                django.db.models.expressions.CombinedExpression(
                                    models.Value(0), "-", models.F("passes_left")
                                ),
                                models.Value(0),
                                output_field=models.IntegerField(),
                            ),
                        ),
                        output_field=models.IntegerField(),
                    ),
                ),
                ("shuffle_key", models.IntegerField()),
                (
                    "campaign",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="shares",
                        to="labelhub.campaign",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="labelhub.item",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("claimed__lt", models.F("target"))),
                        fields=["campaign", "quota_group", "claimed", "shuffle_key"],
                        name="labelhub_share_wanted",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("item", "quota_group"), name="labelhub_share_once"
                    )
                ],
            },
        ),
    ]
