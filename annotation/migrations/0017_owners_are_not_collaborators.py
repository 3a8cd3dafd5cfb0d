from typing import Any

from django.db import migrations
from django.db.models import F


def remove_owners(apps: Any, schema_editor: Any) -> None:
    """A collaborator who was made the owner kept their old role as well."""
    collaborators = apps.get_model("labelhub", "Collaborator").objects
    collaborators.using(schema_editor.connection.alias).filter(user=F("campaign__owner")).delete()


class Migration(migrations.Migration):
    dependencies = [("labelhub", "0016_remove_outcomes_from_workers")]

    operations = [migrations.RunPython(remove_owners, migrations.RunPython.noop)]
