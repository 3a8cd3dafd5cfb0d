"""Where a standalone LabelHub keeps its database, secret key and uploads."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock
from platformdirs import user_data_path

from aggregation.errors import InputError

_DATABASE = "labelhub.sqlite3"
_PRIVATE = {
    **dict.fromkeys([_DATABASE, f"{_DATABASE}-wal", f"{_DATABASE}-shm", "secret_key"], 0o600),
    "files": 0o700,
}


def location() -> Path:
    return Path(os.environ.get("LABELHUB_DATA_DIR") or user_data_path("labelhub")).resolve()


def create() -> Path:
    folder = location()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The folder may have been there, open to all, and may hold other things. So it stays as it is.
    for name, mode in _PRIVATE.items():
        with suppress(FileNotFoundError, PermissionError):
            if (folder / name).stat().st_mode & 0o077:
                (folder / name).chmod(mode)
    return folder


def database(folder: Path) -> Path:
    """Return the SQLite file, made private from the start. Its log takes the same mode."""
    with suppress(FileExistsError):
        (folder / _DATABASE).touch(mode=0o600, exist_ok=False)
    return folder / _DATABASE


def check_in_use() -> None:
    """Refuse a folder that no site has used, which is most likely a mistyped one."""
    folder = location()
    if not os.environ.get("DATABASE_URL"):
        needed = folder / _DATABASE
    else:
        needed = folder if os.environ.get("LABELHUB_SECRET_KEY") else folder / "secret_key"
    if not needed.exists():
        raise InputError(f"There is no LabelHub data in {folder}. Check LABELHUB_DATA_DIR.")


def server_lock() -> BaseFileLock:
    """The lock that a server holds on its folder. Taking it raises Timeout at once if one does."""
    return FileLock(location() / "serve.lock", blocking=False)


def secret_key(folder: Path) -> str:
    """Return the folder's own key, which the first process to ask for it makes."""
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        if not path.exists():
            path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
