from django.db import migrations, models

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [
        ("labelhub", "0021_quotas"),
    ]

    operations = [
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
                    ("plan", "Plan"),
                    ("audit", "Audit"),
                ],
                default="labels",
                max_length=15,
            ),
        ),
    ]
