"""Telling the terminal about runs. Needs Django set up."""

from collections.abc import Sequence

from annotation.errors import InputError
from annotation.models import Job, Run
from annotation.queries.background import health
from annotation.services.background import performing
from labelhub.cli.output import note


def follow(runs: Sequence[Run], *, wait: bool) -> None:
    """Wait for runs and say how each ended, or say why they will not start yet."""
    if not wait:
        for run in runs:
            run.refresh_from_db()
        if reason := health.waiting_reason([run for run in runs if run.state == Job.State.QUEUED]):
            note(f"{reason} Or use --wait to compute the results here.")
        return
    for run in runs:
        performing.wait_for(run)
        subject = f" of {run.question.name}" if len(run.campaign.asked) > 1 else ""
        outcome = run.error or run.summary.get("text") or run.state
        note(f"{run.method or run.kind}{subject}: {outcome}")
    if unfinished := [run for run in runs if run.state != Job.State.SUCCEEDED]:
        raise InputError(f"{len(unfinished)} of {len(runs)} runs did not finish.")
