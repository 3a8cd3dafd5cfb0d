from django.db import migrations

from annotation.migrations._whole import WholeMigration


class Migration(WholeMigration):
    dependencies = [("labelhub", "0003_fingerprint_stored_runs")]

    operations = [
        migrations.RemoveField(model_name=model, name=f"{counted}_version")
        for model in ("campaign", "run")
        for counted in ("votes", "gold", "exclusions")
    ]
