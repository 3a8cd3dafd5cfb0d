"""Importing a file of items, votes, gold labels or worker attributes."""

import shutil
import tempfile
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files import File
from django.template.defaultfilters import pluralize
from django.utils import timezone

from aggregation.files import limits
from annotation import media
from annotation.errors import Conflict, InputError
from annotation.models import Campaign, Import, Job
from annotation.services.background import jobs
from annotation.services.importing import plan, staging
from annotation.services.importing.plan import Plan
from annotation.services.locking import locked

UPLOADS_KEPT_FOR = timedelta(days=1)


def upload(campaign: Campaign, what: str, file: "File[bytes]", **options: Any) -> Import:
    """Keep a file as a draft, to be previewed and started."""
    limits.check(file.size, limits.MAX_FILE_BYTES, "bytes")
    campaign.question_named(options.get("question"))
    name = Path(file.name or "upload").name
    return campaign.imports.create(
        what=Import.What(what),
        file_name=name[-255:],
        upload=media.store_upload(campaign, name, file),
        options=options,
    )


def set_options(job: Import, **options: Any) -> None:
    """Correct how a file is read: `layout`, `columns`, `sheet`, `question` and `hold_out`."""
    correctable = Import.objects.filter(pk=job.pk, is_published=False).exclude(state__in=Job.ACTIVE)
    if not correctable.update(options=options):
        raise Conflict("This import has already started.")
    job.options = options


def preview(job: Import) -> Plan:
    """Work out what the import would do, or raise the InputError that it would end with."""
    return plan.make(job)


def start(job: Import) -> None:
    """Hand the import to a Celery worker."""
    with locked(job.campaign):
        jobs.queue(job)


def perform(job: Import) -> None:
    jobs.attempt(job, staging.perform)
    staging.discard(job)


def import_now(campaign: Campaign, what: str, path: Path, **options: Any) -> dict[str, Any]:
    """Import a file or folder in this process, and return the summary or raise InputError."""
    with tempfile.TemporaryDirectory() as scratch:
        if path.is_dir():
            path = Path(shutil.make_archive(f"{scratch}/{path.resolve().name}", "zip", path))
        with path.open("rb") as content:
            job = upload(campaign, what, File(content), **options)
    try:
        jobs.attempt(job, staging.perform, waiting_as=Job.State.DRAFT)
    finally:
        job.refresh_from_db()
        if not job.is_published:
            remove(job)
    if job.state != Job.State.SUCCEEDED:
        raise InputError(job.error or "The database failed or is full. The log above has more.")
    campaign.refresh_from_db()
    return job.summary


def describe(summary: dict[str, Any]) -> list[str]:
    """Put a finished import's summary into sentences."""
    counts = [
        f"{verb} {summary[f'{change}_{noun}s']:,} {noun}{pluralize(summary[f'{change}_{noun}s'])}"
        for change, verb in (("new", "added"), ("changed", "updated"))
        for noun in ("vote", "item", "worker")
        if summary.get(f"{change}_{noun}s")
    ]
    return [
        f"{summary['layout']}: {', '.join(counts) or 'nothing new'}.",
        *(f"Left out: {reason} ({count:,})." for reason, count in summary["left_out"].items()),
        *summary["notes"],
    ]


def remove(job: Import) -> None:
    """Forget an import that has stored nothing, and its file."""
    if job.is_published:
        raise Conflict("This file has been imported.")
    if job.is_active:
        jobs.cancel(job)
    staging.discard(job)
    with locked(job.campaign):
        Import.objects.filter(pk=job.pk, has_turn=False, is_published=False).exclude(
            state__in=Job.ACTIVE
        ).delete()
    media.delete_upload(job.upload)


def clear_abandoned() -> None:
    """Tidy up after imports that died or were never started."""
    idle = Import.objects.exclude(state__in=Job.ACTIVE)
    for job in idle.filter(has_turn=True):
        staging.discard(job)
    for job in idle.filter(is_published=False, created_at__lt=timezone.now() - UPLOADS_KEPT_FOR):
        remove(job)
