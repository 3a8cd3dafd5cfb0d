"""Writing many rows quickly, in batches short enough that voters do not notice."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from django.db import connection, models
from pyarrow import csv

from annotation.services.locking import let_voters_in

BATCH_ROWS = 10_000
_ROWS_A_STATEMENT = 250


def batches(table: pd.DataFrame, size: int = BATCH_ROWS) -> Iterator[pd.DataFrame]:
    for start in range(0, len(table), size):
        if start:
            let_voters_in()
        yield table.iloc[start : start + size]


def insert(model: type[models.Model], table: pd.DataFrame) -> None:
    """Insert a frame whose columns are the table's. JSON values are given as text."""
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, table.columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Django does not translate the errors of this call by itself.
            with (
                connection.wrap_database_errors,
                cursor.copy(f"COPY {target} FROM STDIN CSV") as copy,
            ):
                copy.write(_as_csv(table))
        else:
            # SQLite opens every index anew for each statement, so each carries many rows.
            marks, cells = f"({', '.join(['%s'] * len(table.columns))})", _cells(table)
            for start in range(0, len(cells), _ROWS_A_STATEMENT):
                some = cells[start : start + _ROWS_A_STATEMENT]
                statement = f"INSERT INTO {target} VALUES {', '.join([marks] * len(some))}"
                cursor.execute(statement, some.ravel().tolist())


def update(model: type[models.Model], table: pd.DataFrame) -> None:
    """Set the frame's columns on the rows in its index. A missing value changes nothing."""
    changes = ", ".join(f"{name} = COALESCE(%s, {name})" for name in table.columns)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s",
            _cells(table.assign(id=table.index)).tolist(),
        )


def replace(model: type[models.Model], names: list[str], rows: list[dict[str, Any]]) -> None:
    """Set these fields, null too, on the rows with each `id`. `bulk_update` is far slower."""
    fields: list[Any] = [model._meta.get_field(name) for name in (*names, "id")]
    if names and rows:
        with connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {model._meta.db_table} SET {' = %s, '.join(names)} = %s WHERE id = %s",
                [[f.get_db_prep_save(row[f.name], connection) for f in fields] for row in rows],
            )


def refresh_statistics(model: type[models.Model]) -> None:
    """Tell PostgreSQL's planner of many new rows now. By itself it takes a minute or more."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {model._meta.db_table}")


def delete_some(rows: models.QuerySet[Any]) -> int:
    """Delete one batch of rows, with no cascade, and return how many there were."""
    statement, params = rows.order_by().values("pk")[:BATCH_ROWS].query.sql_with_params()
    table, key = rows.model._meta.db_table, rows.model._meta.pk.column
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({statement})", params)
        return cursor.rowcount


def _as_csv(table: pd.DataFrame) -> bytes:
    """Arrow quotes every text and no missing value, which is how COPY tells "" from null."""
    written = io.BytesIO()
    rows = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    csv.write_csv(rows, written, csv.WriteOptions(include_header=False))
    return written.getvalue()


def _cells(table: pd.DataFrame) -> np.ndarray:
    null: Any = None
    return np.column_stack([column.to_numpy(object, na_value=null) for _, column in table.items()])
