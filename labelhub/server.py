"""The web server."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from filelock import Timeout

from labelhub import data_folder
from labelhub.site.accounts import setup_link
from labelhub.web import listener
from labelhub.workers import Supervisor
from labelhub.wsgi import application


def serve(host: str, port: int, before_serving: Callable[[], list[str]] = list) -> None:
    """Serve until interrupted. `before_serving` returns lines to print with the address."""
    sockets = listener.listen(host, port)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with ExitStack() as stack:
        # Delivered messages pile up in the embedded broker, and the jobs' rows are the record.
        # It is left alone while another server on this folder is using it.
        with suppress(Timeout):
            stack.enter_context(data_folder.server_lock())
            settings.BROKER_FILE.unlink(missing_ok=True)
        lines = before_serving()
        if not settings.REDIS_URL:
            stack.enter_context(Supervisor())
        if not User.objects.exists():
            lines.append(f"Create the first account at {setup_link()}")
        connection.close()
        print(f"LabelHub is running at {settings.PUBLIC_URL}/", *lines, sep="\n", flush=True)
        print(f"Its data is in {settings.DATA_DIR}. Press Ctrl-C to stop.", file=sys.stderr)
        # What is loaded by now stays, so the collector need not keep walking it.
        gc.freeze()
        listener.run(application, sockets)
