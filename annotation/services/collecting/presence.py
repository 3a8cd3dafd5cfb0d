"""Hearing from a page that has nothing else to say."""

from datetime import datetime

from annotation.models import Worker
from annotation.services.collecting import visits
from annotation.services.locking import writing


def expect_call(key: str, token: str, assignment: int, due_at: datetime | None) -> None:
    """Note when the holder of this assignment will call again. It takes no campaign's lock."""
    worker_id = visits.read_token(key, token).worker_id
    with writing():
        Worker.with_staged.filter(pk=worker_id, assignment=assignment).update(call_due_at=due_at)
