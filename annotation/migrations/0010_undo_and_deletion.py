import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0009_calls_from_pages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Leftover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300)),
            ],
        ),
        migrations.CreateModel(
            name="Overwrite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("part", models.CharField(max_length=20)),
                ("row_id", models.BigIntegerField()),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="item",
            name="labelhub_item_wanted",
        ),
        migrations.AddField(
            model_name="campaign",
            name="is_deleted",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="import",
            name="is_direct",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="import",
            name="is_undone",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="has_content",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Q(  # type: ignore[arg-type]
                    ("image", ""),
                    ("image_a", ""),
                    ("strokes__isnull", True),
                    ("text", ""),
                    ("text_a", ""),
                    _negated=True,
                ),
                output_field=models.BooleanField(),
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("claimed__lt", models.F("target")), ("has_content", True)),
                fields=["campaign", "claimed", "shuffle_key"],
                name="labelhub_item_wanted",
            ),
        ),
        migrations.AddField(
            model_name="overwrite",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="overwrites",
                to="labelhub.import",
            ),
        ),
        migrations.AddConstraint(
            model_name="overwrite",
            constraint=models.UniqueConstraint(
                fields=("job", "part", "row_id"), name="labelhub_overwrite_once"
            ),
        ),
    ]
