from django.db import migrations

from annotation.migrations._whole import WholeMigration

MOVED = ("step", "outcome", "finished_at", "has_stopped", "quota", "check_results", "platform_data")


class Migration(WholeMigration):
    dependencies = [("labelhub", "0015_move_into_submissions")]

    operations = [migrations.RemoveField("worker", name) for name in MOVED]
