"""Name the columns of stored results by their label's position, as for any number of labels.

It is one transaction, so an interrupted upgrade starts it again.
"""

import io
from typing import Any

import pandas as pd
from django.db import migrations

NEW_NAMES = {
    "first_votes": "votes_0",
    "second_votes": "votes_1",
    "second_probability": "probability_1",
    "first_weight": "weight_0",
    "second_weight": "weight_1",
}


def widened(data: bytes) -> bytes:
    table = pd.read_parquet(io.BytesIO(data)).rename(columns=NEW_NAMES)
    if "probability_1" in table:
        # The very subtraction that exports made, so that they keep their last digit.
        table["probability_0"] = 1 - table["probability_1"]
    return table.to_parquet()


def widen_results(apps: Any, schema_editor: Any) -> None:
    results = apps.get_model("labelhub", "Result").objects
    # One at a time, since each may hold megabytes.
    for pk in list(
        results.filter(run__kind__in=["labels", "preview"]).values_list("pk", flat=True)
    ):
        row = results.filter(pk=pk)
        tables = row.values("items", "workers", "baseline").get()
        row.update(**{name: widened(data) for name, data in tables.items() if data is not None})


class Migration(migrations.Migration):
    dependencies = [("labelhub", "0007_remove_the_two_labels")]

    operations = [migrations.RunPython(widen_results)]
