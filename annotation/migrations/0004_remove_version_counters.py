from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("labelhub", "0003_fingerprint_stored_runs")]

    operations = [
        migrations.RemoveField(model_name=model, name=f"{counted}_version")
        for model in ("campaign", "run")
        for counted in ("votes", "gold", "exclusions")
    ]
