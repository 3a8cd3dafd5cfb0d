"""Putting a recorded data folder in place for a site, on either database."""

import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg

HERE = Path(__file__).parent


def unpack(release, site, changes=""):
    """`changes` is SQL, for what the release could have stored and its recording lacks."""
    shutil.unpack_archive(HERE / release / "data.zip", site.data)
    with closing(sqlite3.connect(site.data / "labelhub.sqlite3")) as recorded:
        recorded.executescript(changes)
        if url := site.environment.get("DATABASE_URL"):
            _migrate_as_far_as(recorded, site)
            _copy_rows(recorded, url)


def back_up(site, target):
    """Pack an `unpack`ed site as `labelhub backup` did in 0.1.0, without upgrading it first."""
    url, dump = site.environment.get("DATABASE_URL"), site.data / "labelhub.sqlite3"
    with closing(sqlite3.connect(dump)) as recorded:
        applied = recorded.execute("SELECT name FROM django_migrations WHERE app = 'labelhub'")
        manifest = {
            "format": 1,
            "labelhub": "0.1.0",
            "database": "postgresql" if url else "sqlite",
            "migrations": [name for (name,) in applied],
        }
    if url:
        dump = site.folder / "dump"
        subprocess.run(["pg_dump", "--format=custom", f"--file={dump}", url], check=True)
    with zipfile.ZipFile(target, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.write(dump, "database")
        for path in [site.data / "secret_key", *(site.data / "files").rglob("*")]:
            archive.write(path, path.relative_to(site.data))


def _migrate_as_far_as(recorded, site):
    last = "SELECT MAX(name) FROM django_migrations WHERE app = 'labelhub'"
    [(name,)] = recorded.execute(last)
    for target in (["auth"], ["labelhub", name]):
        command = [sys.executable, "-m", "django", "migrate", "--settings=labelhub.settings"]
        subprocess.run([*command, *target], env=site.environment, check=True, capture_output=True)


def _copy_rows(recorded, url):
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'labelhub%'"
    with psycopg.connect(url, options="-c timezone=UTC") as target:
        for table in ["auth_user", *(name for (name,) in recorded.execute(tables).fetchall())]:
            # This leaves out generated columns.
            names = [column[1] for column in recorded.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(f'"{name}"' for name in names)
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in recorded.execute(f"SELECT {columns} FROM {table}"):
                    copy.write_row(row)
            if "id" in names:
                sequence = f"pg_get_serial_sequence('{table}', 'id')"
                target.execute(f"SELECT setval({sequence}, MAX(id)) FROM {table}")
