"""Plain SQL, for leases and for bulk reads."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from django.db import connection
from django.db.models import QuerySet


def execute(statement: str, *params: Any) -> list[tuple[Any, ...]]:
    """Run one statement and return its rows, if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall() if cursor.description else []


def frames(
    rows: QuerySet[Any], columns: Sequence[str], size: int = 50_000
) -> Iterator[pd.DataFrame]:
    """Yield fields of a query in chunks, from one snapshot, as the driver gives them."""
    statement, params = rows.values_list(*columns).query.sql_with_params()
    with connection.chunked_cursor() as cursor:
        cursor.execute(statement, params)
        while chunk := cursor.fetchmany(size):
            yield pd.DataFrame.from_records(chunk, columns=list(columns))


def frame(rows: QuerySet[Any], columns: Sequence[str]) -> pd.DataFrame:
    chunks = list(frames(rows, columns))
    return pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame(columns=list(columns))
