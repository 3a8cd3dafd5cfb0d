"""Commands that run and look after a site."""

import os
from pathlib import Path
from typing import Annotated

import typer

from labelhub.cli.output import note

Port = Annotated[int, typer.Option(min=1, max=65535)]


def demo(port: Port = 8000) -> None:
    """Serve five example campaigns, and print a login for them."""
    from labelhub import data_folder

    # Apart from real work, whichever site the environment describes.
    folder = data_folder.location() / "demo"
    for name in os.environ.keys() - {"LABELHUB_TIME_ZONE"}:
        if name.startswith(("LABELHUB_", "CELERY_")) or name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]
    os.environ["LABELHUB_DATA_DIR"] = str(folder)
    _prepare_to_serve(port)
    from labelhub import demo, server

    server.serve("127.0.0.1", port, before_serving=demo.install)


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Serve the site. Without REDIS_URL this also runs a Celery worker."""
    _prepare_to_serve(port)
    from labelhub import server

    server.serve(host, port)


def worker(
    check: Annotated[
        bool, typer.Option("--check", help="Only check that one is alive on this machine.")
    ] = False,
    embedded: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run a Celery worker, which does runs and imports and closes campaigns at their deadline."""
    from labelhub.startup import prepare

    prepare()
    from labelhub import workers

    if check:
        workers.check_alive()
    else:
        workers.work(is_embedded=embedded)


def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to write.")]) -> None:
    """Save the database, the secret key and uploaded files. The server can keep running."""
    import django

    from labelhub import data_folder

    # Before the settings are read, which would make the folder.
    data_folder.check_in_use()
    django.setup()
    from labelhub import backups

    backups.back_up(file)
    note(f"Wrote {file}. It holds workers' ids and the secret key, so keep it private.")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Restore a backup into an empty data folder and database."""
    import django

    django.setup()
    from labelhub import backups

    backups.restore(file)
    note(f"Restored {file}.")


def _prepare_to_serve(port: int) -> None:
    from labelhub.startup import prepare

    if not os.environ.get("LABELHUB_PUBLIC_URL"):
        os.environ["LABELHUB_PUBLIC_URL"] = f"http://127.0.0.1:{port}"
    prepare()
