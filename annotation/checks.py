"""System checks for the mistakes that a host project can make."""

import sqlite3
from dataclasses import fields
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connection

from annotation.conf import Options, celery_app


@checks.register()
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    known = [option.name for option in fields(Options)]
    return [
        checks.Error(
            f"LABELHUB has no setting {name!r}.",
            hint=f"The settings are {', '.join(known)}.",
            id="labelhub.E001",
        )
        for name in getattr(settings, "LABELHUB", {})
        if name not in known
    ]


@checks.register()
def check_celery(**kwargs: Any) -> list[checks.CheckMessage]:
    if celery_app().conf.broker_url:
        return []
    return [
        checks.Warning(
            "Celery has no broker, so runs and imports would never start.",
            hint="Import your Celery app in your project's __init__.py and set its broker_url.",
            id="labelhub.W001",
        )
    ]


@checks.register()
def check_database(**kwargs: Any) -> list[checks.CheckMessage]:
    # Voting relies on UPDATE ... RETURNING.
    recent_sqlite = connection.vendor == "sqlite" and sqlite3.sqlite_version_info >= (3, 35)
    if recent_sqlite or connection.vendor == "postgresql":
        return []
    return [checks.Error("LabelHub needs PostgreSQL, or SQLite 3.35 or later.", id="labelhub.E002")]


@checks.register()
def check_sqlite_log(**kwargs: Any) -> list[checks.CheckMessage]:
    start_up = connection.settings_dict["OPTIONS"].get("init_command", "")
    if connection.vendor != "sqlite" or "wal" in start_up.lower():
        return []
    return [
        checks.Warning(
            "Without SQLite's write-ahead log, voters wait while a run or an export reads.",
            hint='Add "init_command": "PRAGMA journal_mode=WAL" to the database\'s OPTIONS.',
            id="labelhub.W002",
        )
    ]


@checks.register()
def check_public_url(**kwargs: Any) -> list[checks.CheckMessage]:
    if settings.DEBUG or "PUBLIC_URL" in getattr(settings, "LABELHUB", {}):
        return []
    return [
        checks.Warning(
            f"Workers' links start with {Options.PUBLIC_URL}, which only this machine can open.",
            hint='Set LABELHUB = {"PUBLIC_URL": "https://your.site"}.',
            id="labelhub.W003",
        )
    ]
