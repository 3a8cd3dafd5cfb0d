import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.comparison
from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0006_move_into_questions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="vote",
            name="question",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="votes",
                to="labelhub.question",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="labelhub.question",
            ),
        ),
        migrations.RemoveConstraint(
            model_name="item",
            name="labelhub_gold_is_a_label",
        ),
        migrations.RemoveConstraint(
            model_name="vote",
            name="labelhub_vote_once",
        ),
        migrations.RemoveConstraint(
            model_name="vote",
            name="labelhub_vote_is_a_label",
        ),
        migrations.RemoveIndex(
            model_name="item",
            name="labelhub_item_gold",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="chosen_method",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="chosen_parameters",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="earlier_wordings",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="first_label",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="has_right_answer",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="preferred_label",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="question",
        ),
        migrations.RemoveField(
            model_name="campaign",
            name="second_label",
        ),
        migrations.RemoveField(
            model_name="item",
            name="gold",
        ),
        migrations.RemoveField(
            model_name="item",
            name="gold_is_held_out",
        ),
        migrations.RemoveField(
            model_name="item",
            name="second_votes",
        ),
        migrations.RemoveField(
            model_name="vote",
            name="labels_were_swapped",
        ),
        migrations.RemoveField(
            model_name="worker",
            name="second_votes",
        ),
        migrations.RemoveField(
            model_name="worker",
            name="sees_labels_swapped",
        ),
        migrations.RemoveField(
            model_name="worker",
            name="votes_checksum",
        ),
        migrations.RemoveField(
            model_name="worker",
            name="wording",
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                fields=("worker", "item", "question"), name="labelhub_answer_once"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="claimed",
            field=models.GeneratedField(
                db_persist=True,
                expression=django.db.models.expressions.CombinedExpression(
                    django.db.models.expressions.CombinedExpression(
                        models.F("vote_count"), "+", models.F("leases")
                    ),
                    "+",
                    django.db.models.functions.comparison.Greatest(
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                models.F("abstentions"), "+", models.F("skip_count")
                            ),
                            "-",
                            models.F("target"),
                        ),
                        models.Value(0),
                        output_field=models.IntegerField(),
                    ),
                ),
                output_field=models.IntegerField(),
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("claimed__lt", models.F("target"))),
                fields=["campaign", "claimed", "shuffle_key"],
                name="labelhub_item_wanted",
            ),
        ),
    ]
