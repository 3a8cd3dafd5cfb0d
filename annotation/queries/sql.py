"""Plain SQL, for leases and for bulk reads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import pandas as pd
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import JSONField, Model, QuerySet

Instance = TypeVar("Instance", bound=Model)
Rows = list[tuple[Any, ...]]

# Each statement, its parameters and the list that its rows go to.
_deferred: ContextVar[list[tuple[str, Any, Rows]] | None] = ContextVar("deferred", default=None)


def execute(statement: str, *params: Any, **named: Any) -> Rows:
    """Run one statement and return its rows, if it has any."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(statement, named or params)
        return _rows_of(cursor)


def moment(value: datetime | None) -> Any:
    """A time as a statement's parameter."""
    return value and connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(value)


@cache
def columns(model: type[Model], alias: str = "") -> str:
    prefix = f"{alias}." if alias else ""
    return ", ".join(f"{prefix}{field.column}" for field in model._meta.concrete_fields)


def insert_if_new(row: Model) -> bool:
    """Insert a model's row, unless a unique constraint has one like it."""
    names = [field.attname for field in row._meta.concrete_fields if not field.primary_key]
    inserted = execute(
        f"INSERT INTO {row._meta.db_table} ({', '.join(names)})"
        f" VALUES ({', '.join(['%s'] * len(names))}) ON CONFLICT DO NOTHING RETURNING id",
        *_stored(row, names),
    )
    if inserted:
        [(row.pk,)], row._state.adding, row._state.db = inserted, False, DEFAULT_DB_ALIAS
    return bool(inserted)


def defer_update(row: Model, names: Sequence[str]) -> None:
    """As `save(update_fields=names)`, which costs several times what the statement does."""
    statement = f"UPDATE {row._meta.db_table} SET {' = %s, '.join(names)} = %s WHERE id = %s"
    defer(statement, *_stored(row, names), row.pk)


def _stored(row: Model, names: Sequence[str]) -> list[Any]:
    database, known = connections[DEFAULT_DB_ALIAS], fields(type(row))
    values = [getattr(row, name) for name in names]
    return [
        value if _is_plain(value, known[name]) else known[name].get_db_prep_save(value, database)
        for name, value in zip(names, values, strict=True)
    ]


def _is_plain(value: Any, field: Any) -> bool:
    return value is None or (type(value) in (int, bool, str) and not isinstance(field, JSONField))


@cache
def fields(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields}


def instance(model: type[Instance], row: Sequence[Any]) -> Instance:
    """Build a model from its `columns`. `raw` would look up the converters anew for every vote."""
    values, database = list(row), connections[DEFAULT_DB_ALIAS]
    for position, convert, column in _converters(model):
        if values[position] is not None:
            values[position] = convert(values[position], column, database)
    return model.from_db(DEFAULT_DB_ALIAS, (), values)


@cache
def _converters(model: type[Model]) -> list[tuple[int, Callable[..., Any], Any]]:
    selected = [field.cached_col for field in model._meta.concrete_fields]
    found = model._base_manager.all().query.get_compiler(DEFAULT_DB_ALIAS).get_converters(selected)
    return [(n, convert, column) for n, (each, column) in found.items() for convert in each]


def defer(statement: str, *params: Any) -> Rows:
    """As `execute`. Within `deferring`, it runs and gets its rows just before the next query."""
    if (waiting := _deferred.get()) is None:
        return execute(statement, *params)
    waiting.append((statement, params, []))
    return waiting[-1][-1]


@contextmanager
def deferring() -> Iterator[None]:
    """Save round trips to PostgreSQL, by sending deferred statements along with the next query."""
    if connection.vendor != "postgresql":
        yield
        return
    before = _deferred.set([])
    try:
        with connection.execute_wrapper(_send_with_deferred):
            yield
            if _deferred.get():
                execute("SELECT 1")
    finally:
        _deferred.reset(before)


def _send_with_deferred(
    send: Callable[..., Any], statement: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    if not (waiting := _deferred.get()):
        return send(statement, params, many, context)
    _deferred.set([])
    cursor = context["cursor"].cursor
    # A host that binds parameters on the server has cursors that cannot fill them in.
    fill = getattr(cursor, "mogrify", context["connection"].ops.compose_sql)
    together = [*(fill(text, values) for text, values, _ in waiting), fill(statement, params)]
    sent = send("; ".join(together), None, many, context)
    for *_, rows in waiting:
        rows += _rows_of(cursor)
        cursor.nextset()
    return sent


def _rows_of(cursor: Any) -> Rows:
    # psycopg refuses to fetch where there is no result, and is slow to give a `description`.
    return [] if getattr(cursor, "rownumber", 0) is None else cursor.fetchall()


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
