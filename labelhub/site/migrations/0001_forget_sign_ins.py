"""Delete the names and addresses that django-axes recorded under 0.1.0."""

from typing import Any

from django.db import migrations


def forget(apps: Any, schema_editor: Any) -> None:
    for name in ("AccessLog", "AccessAttempt"):
        apps.get_model("axes", name).objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("axes", "0009_add_session_hash")]

    operations = [migrations.RunPython(forget)]
