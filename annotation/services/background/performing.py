"""Doing a job: in a Celery worker, or here when there is none."""

import time

from annotation.models import Import, Job, Refit, Run
from annotation.queries.background import health
from annotation.services import importing
from annotation.services.background import broker, jobs
from annotation.services.collecting import refitting
from annotation.services.reviewing import analysis

POLL_SECONDS = 0.1


def perform(job: Job) -> None:
    if isinstance(job, Run):
        jobs.attempt(job, analysis.perform)
    elif isinstance(job, Import):
        importing.perform(job)
    elif isinstance(job, Refit):
        refitting.perform(job)


def wait_for(job: Job) -> None:
    """Return when the job has ended, doing it here whenever no worker can."""
    job.refresh_from_db()
    while job.is_active:
        if not health.live_workers() or not broker.is_up():
            jobs.requeue_abandoned()
            perform(job)
        job.refresh_from_db()
        if job.is_active:
            time.sleep(POLL_SECONDS)
