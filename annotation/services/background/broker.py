"""Talking to Celery's broker, which may be down or frozen, from inside somebody's request."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from annotation.conf import celery_app

WAIT_SECONDS = 3
# Closing a campaign sends several jobs, and must not wait that long for each of them.
REST_SECONDS = 5

_rests_until = 0.0


def send(task: str, arguments: list[Any]) -> None:
    """Raise whatever the transport raises, or TimeoutError. A late message may still arrive."""
    _use(
        lambda connection: celery_app().send_task(
            task, arguments, connection=connection, retry=False, ignore_result=True
        )
    )


def is_up() -> bool:
    try:
        _use(lambda connection: None)
    except Exception:  # Each transport has its own exceptions.
        return False
    return True


def _use(action: Callable[[Any], object]) -> None:
    """Act in another thread, since a host project's transport may have no time limits."""
    global _rests_until
    if time.monotonic() < _rests_until:
        raise TimeoutError
    outcome: Future[object] = Future()

    def act() -> None:
        try:
            # The default connection would keep trying for several seconds.
            with celery_app().connection_for_write(connect_timeout=2) as connection:
                result = action(connection.ensure_connection(max_retries=0))
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)

    started = time.monotonic()
    threading.Thread(target=act, daemon=True).start()
    try:
        outcome.result(WAIT_SECONDS)
    except Exception:
        if time.monotonic() - started > 1:
            _rests_until = time.monotonic() + REST_SECONDS
        raise
