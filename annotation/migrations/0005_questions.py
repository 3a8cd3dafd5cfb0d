import django.db.models.deletion
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0004_remove_version_counters"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="item",
            name="labelhub_item_wanted",
        ),
        migrations.RemoveField(
            model_name="item",
            name="claimed",
        ),
        migrations.CreateModel(
            name="AnswerCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.SmallIntegerField()),
                ("count", models.IntegerField()),
                ("checksum", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Gold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.PositiveSmallIntegerField()),
                ("is_held_out", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "gold label",
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField(default=0, editable=False)),
                (
                    "name",
                    models.SlugField(db_index=False, max_length=40, verbose_name="short name"),
                ),
                ("wording", models.CharField(max_length=500, verbose_name="question")),
                ("earlier_wordings", models.JSONField(blank=True, default=list, editable=False)),
                ("labels", models.JSONField(default=list)),
                (
                    "is_ordered",
                    models.BooleanField(
                        default=False, verbose_name="the labels are a scale, from low to high"
                    ),
                ),
                (
                    "compares_pair",
                    models.BooleanField(
                        default=False,
                        help_text="The first label favours A, and the last favours B.",
                        verbose_name="the labels choose between the two sides of a pair",
                    ),
                ),
                (
                    "preferred_label",
                    models.CharField(
                        blank=True,
                        help_text="The label people give to what they agree with.",
                        max_length=100,
                    ),
                ),
                (
                    "has_right_answer",
                    models.BooleanField(
                        default=True,
                        help_text="Turn this off for a question of taste. It decides which method is recommended.",
                        verbose_name="the question has a right answer",
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("none", "Do not ask"),
                            ("optional", "Optional"),
                            ("required", "Required"),
                        ],
                        default="none",
                        max_length=10,
                        verbose_name="written reason",
                    ),
                ),
                ("chosen_method", models.CharField(blank=True, editable=False, max_length=40)),
                ("chosen_parameters", models.JSONField(blank=True, default=dict, editable=False)),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Skip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("assignment", models.BigIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.RenameField(
            model_name="item",
            old_name="first_votes",
            new_name="vote_count",
        ),
        migrations.RenameField(
            model_name="worker",
            old_name="first_votes",
            new_name="vote_count",
        ),
        migrations.AddField(
            model_name="campaign",
            name="content_warning",
            field=models.CharField(
                blank=True,
                help_text="Shown before each item that has no warning of its own, with a way to skip it.",
                max_length=500,
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="context_fields",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="item",
            name="image_a",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AddField(
            model_name="item",
            name="image_b",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AddField(
            model_name="item",
            name="skip_count",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddField(
            model_name="item",
            name="text_a",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="item",
            name="text_b",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="item",
            name="warning",
            field=models.CharField(blank=True, db_default="", default="", max_length=500),
        ),
        migrations.AddField(
            model_name="vote",
            name="reason",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="vote",
            name="shown_order",
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="vote",
            name="sides_were_swapped",
            field=models.BooleanField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="worker",
            name="sides_are_swapped",
            field=models.BooleanField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="worker",
            name="skip_count",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddField(
            model_name="worker",
            name="turn",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="worker",
            name="wordings",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="answercount",
            name="worker",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="answer_counts",
                to="labelhub.worker",
            ),
        ),
        migrations.AddField(
            model_name="gold",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="gold_labels",
                to="labelhub.item",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="campaign",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="questions",
                to="labelhub.campaign",
            ),
        ),
        migrations.AddField(
            model_name="gold",
            name="question",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="gold",
                to="labelhub.question",
            ),
        ),
        migrations.AddField(
            model_name="answercount",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="answer_counts",
                to="labelhub.question",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="question",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="labelhub.question",
            ),
        ),
        migrations.AddField(
            model_name="vote",
            name="question",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="votes",
                to="labelhub.question",
            ),
        ),
        migrations.AddField(
            model_name="skip",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="skips",
                to="labelhub.item",
            ),
        ),
        migrations.AddField(
            model_name="skip",
            name="worker",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="skips",
                to="labelhub.worker",
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(
                fields=("campaign", "name"), name="labelhub_question_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="gold",
            constraint=models.UniqueConstraint(
                fields=("question", "item"), name="labelhub_gold_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="answercount",
            constraint=models.UniqueConstraint(
                fields=("worker", "question", "label"), name="labelhub_answer_count_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="skip",
            constraint=models.UniqueConstraint(
                fields=("worker", "item"), name="labelhub_skip_once"
            ),
        ),
    ]
