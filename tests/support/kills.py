"""Killing work between any two of its transactions, without the cost of a process."""

import itertools
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from annotation.models import Import


class Killed(BaseException):
    """Stands for the process dying, which nothing gets to clean up after."""


def at_every_stage(work):
    """Kill `work` before its first transaction, then its second, and so on until it finishes.

    Yields after each, and then rolls the database back. From the kill on, every statement fails.
    """
    for stage in itertools.count():
        with transaction.atomic():
            was_killed = kill_at(stage, work)
            yield stage
            transaction.set_rollback(True)
        if not was_killed:
            return


def kill_at(stage, work):
    begun, depth = 0, len(connection.savepoint_ids)

    def execute(send, statement, *rest):
        nonlocal begun
        begun += statement.startswith("SAVEPOINT") and len(connection.savepoint_ids) == depth
        if begun > stage:
            raise Killed
        return send(statement, *rest)

    try:
        with connection.execute_wrapper(execute):
            work()
    except Killed:
        return True
    return False


def let_heartbeats_lapse():
    Import.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
