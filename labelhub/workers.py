"""Running a Celery worker, on its own or as the supervised child of `labelhub serve`."""

import logging
import os
import socket
import subprocess
import sys
import threading
import warnings

from celery.exceptions import SecurityWarning
from kombu.transport import sqlalchemy as embedded_broker

from annotation.errors import InputError
from annotation.queries.background import health
from annotation.services.background import housekeeping
from labelhub.celery import app

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1


def work(*, is_embedded: bool) -> None:
    name = f"labelhub-{os.getpid()}@{socket.gethostname()}"
    # The default is a second. This transport hands its options to SQLAlchemy, so none can set it.
    embedded_broker.Transport.polling_interval = 0.1
    if is_embedded:
        threading.Thread(target=_leave_with_parent, args=[name], daemon=True).start()
        # The only worker: a second thread lets short jobs pass a long one. It has nobody to
        # share messages with, so it takes them all.
        pool = ["--pool=threads", "--concurrency=2", "--prefetch-multiplier=0"]
    else:
        # One job at a time, so that a campaign's methods spread over the workers.
        pool = ["--pool=solo", "--prefetch-multiplier=1"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    # Under root, Celery advises an option that this command does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    if not is_embedded:
        print(f"Celery worker {name} is starting.", file=sys.stderr)
    app.worker_main(["--quiet", "worker", f"--hostname={name}", *pool, *quiet])


def check_alive() -> None:
    if not any(name.endswith(f"@{socket.gethostname()}") for name in health.live_workers()):
        raise InputError("No Celery worker is alive on this machine.")


class Supervisor:
    """Keeps one embedded worker alive for as long as the `with` block lasts."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _supervise(self) -> None:
        command = [sys.executable, "-m", "labelhub", "worker", "--embedded"]
        while not self._stopping.is_set():
            # In its own session, Ctrl-C reaches only the server, which then lets the child go.
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
                while child.poll() is None and not self._stopping.wait(0.2):
                    pass
            if not self._stopping.wait(RESTART_SECONDS):
                logger.warning("The Celery worker ended (%s). Restarting it.", child.returncode)


def _leave_with_parent(name: str) -> None:
    """Exit when the parent's pipe closes, as it does however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    threading.Timer(3, os._exit, [0]).start()
    try:
        housekeeping.sign_off(name)
    finally:
        # An unfinished job is taken up again at the next start.
        os._exit(0)
