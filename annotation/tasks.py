"""Celery's way in: one task, and housekeeping for as long as a worker runs."""

from typing import Any

from celery import shared_task
from celery.signals import worker_ready, worker_shutdown
from django.db import connection

from annotation.services.background import housekeeping, jobs, performing


@shared_task(name=jobs.TASK_NAME, ignore_result=True)
def perform_job(model_name: str, pk: int) -> None:
    try:
        if job := jobs.MODELS[model_name].objects.filter(pk=pk).first():
            performing.perform(job)
    finally:
        # Hours may pass before the next job, and the database may restart meanwhile.
        connection.close()


@worker_ready.connect
def start_housekeeping(sender: Any, **kwargs: Any) -> None:
    housekeeping.start(sender.hostname)


@worker_shutdown.connect
def sign_off(sender: Any, **kwargs: Any) -> None:
    housekeeping.sign_off(sender.hostname)
