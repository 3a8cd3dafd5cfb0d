import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ExplanationChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_item", models.BigIntegerField()),
                ("is_log", models.BooleanField()),
                ("parts", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="campaign",
            name="chosen_method",
            field=models.CharField(blank=True, editable=False, max_length=40),
        ),
        migrations.AddField(
            model_name="campaign",
            name="chosen_parameters",
            field=models.JSONField(blank=True, default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="campaign",
            name="earlier_wordings",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="campaign",
            name="time_zone",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="result",
            name="baseline",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="adopted_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="edition",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="run",
            name="fingerprint",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="vote",
            name="wording",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="worker",
            name="votes_checksum",
            field=models.BigIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddField(
            model_name="worker",
            name="wording",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="campaign",
            name="failures_to_exit",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Such a worker is excluded, and their items are offered again. Empty to let everyone finish.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100),
                ],
                verbose_name="failed checks that end the task",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="slants_checksum",
            field=models.BigIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="explanationchunk",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="explanations",
                to="labelhub.run",
            ),
        ),
        migrations.AddConstraint(
            model_name="explanationchunk",
            constraint=models.UniqueConstraint(
                fields=("run", "first_item"), name="labelhub_chunk_once"
            ),
        ),
    ]
