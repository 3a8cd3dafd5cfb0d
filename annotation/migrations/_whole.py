from typing import Any

from django.db import migrations


class WholeMigration(migrations.Migration):
    """A migration that can be interrupted anywhere, and then run again.

    Django records one that leaves statements for the end only after it has committed, so a kill
    in between would leave it applied and not recorded.
    """

    def apply(self, project_state: Any, schema_editor: Any, collect_sql: bool = False) -> Any:
        state = super().apply(project_state, schema_editor, collect_sql)
        while schema_editor.deferred_sql:
            schema_editor.execute(schema_editor.deferred_sql.pop(0), None)
        return state
