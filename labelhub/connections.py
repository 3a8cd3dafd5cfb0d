"""Settings for reaching the database and the broker. No wait on either is without a limit."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

LOCK_SECONDS = 30


def sqlite(path: Path) -> dict[str, Any]:
    pragmas = [
        "journal_mode=WAL",
        # These keep a vote through a power cut. On macOS a plain fsync stops at the drive's cache.
        "synchronous=FULL",
        "fullfsync=ON",
        # This makes erasure real.
        "secure_delete=ON",
        "cache_size=-32000",
        "journal_size_limit=67108864",
        "temp_store=MEMORY",
    ]
    options = {
        # Taking the write lock up front is what lets a writer wait instead of failing.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": ";".join(f"PRAGMA {pragma}" for pragma in pragmas),
    }
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}


def postgres(url: str) -> dict[str, Any]:
    if not _is_whole(url, "postgres", "postgresql", "psql", "pgsql"):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://user:password@host/name. Unset it for SQLite. "
            + _ENCODE
        )
    database = environ.Env.db_url_config(url)
    # With the keepalives, a server that vanishes in mid-query is given up after half a minute.
    limits = {
        "connect_timeout": 5,
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
    }
    return database | {"OPTIONS": limits | database.get("OPTIONS", {}), "CONN_HEALTH_CHECKS": True}


def limit_lock_waits(connection: Any, **kwargs: Any) -> None:
    """Run on each new connection. Poolers refuse this as an option of the connection itself."""
    if connection.vendor == "postgresql":
        connection.connection.execute(f"SET lock_timeout = '{LOCK_SECONDS}s'")


def redis(url: str) -> tuple[str, dict[str, Any]]:
    """Return the broker's URL and its transport's options."""
    if url.startswith(("redis://", "rediss://")) and not _is_whole(url, "redis", "rediss"):
        raise ImproperlyConfigured(f"REDIS_URL must look like redis://host:6379/0. {_ENCODE}")
    if url.startswith("rediss://"):
        # Left to itself, kombu accepts any certificate.
        address, _, query = url.partition("?")
        checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
        url = f"{address}?{urlencode(checks | dict(parse_qsl(query)))}"
    return url, {"socket_connect_timeout": 2, "socket_timeout": 5}


def embedded_broker(path: Path) -> tuple[str, dict[str, Any]]:
    # The path stays out of the URL, where kombu and SQLAlchemy would each read signs in it.
    creator = partial(sqlite3.connect, path, check_same_thread=False)
    return f"sqla+sqlite:///{path.name}", {"creator": creator}


_ENCODE = "In a password, write / as %2F, # as %23 and ? as %3F."


def _is_whole(url: str, *schemes: str) -> bool:
    """Whether the URL has one of the schemes, and no sign in its password has cut it short."""
    try:
        parts = urlsplit(url)
        if "@" not in parts.netloc and "@" in url:
            # The start of the password then stands where the port would.
            _ = parts.port
    except ValueError:
        return False
    return parts.scheme in schemes
