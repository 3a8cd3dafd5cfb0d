"""Give everyone who has joined one submission, with the outcome that they were told.

It is one transaction, so an interrupted upgrade starts it again.
"""

import secrets
from typing import Any

from django.db import migrations
from django.db.models import Count

ABRUPT = ("no-consent", "failed-checks")


def submission_of(worker: Any, campaign: Any, answers: int, invited: set[str]) -> dict[str, Any]:
    outcome, secret, step = worker.outcome, "", worker.step
    ending = outcome if outcome in ABRUPT else "done" if worker.has_stopped else ""
    if worker.source == "invitation" and worker.outside_id not in invited:
        # Their link was withdrawn, and the tokens that it gave out still worked.
        secret = secrets.token_hex(8)
        if outcome not in ABRUPT:
            ending, outcome = "withdrawn", "done" if outcome == "done" else "withdrawn"
    if outcome == "done" and campaign.survey and worker.survey is None:
        step = "survey"
    return {
        "worker_id": worker.pk,
        "secret": secret,
        "platform": worker.source,
        "study": worker.platform_data.get("study", ""),
        "outside_id": worker.platform_data.get("submission", ""),
        "started_at": worker.joined_at,
        "step": step,
        # It counted their imported votes too.
        "quota": max(0, worker.quota - (worker.vote_count + worker.abstentions - answers)),
        "answers": answers,
        "check_results": worker.check_results,
        "ending": ending,
        "outcome": outcome,
        "finished_at": worker.finished_at,
    }


def move(apps: Any, schema_editor: Any) -> None:
    campaigns, workers, votes, submissions = (
        apps.get_model("labelhub", name) for name in ("Campaign", "Worker", "Vote", "Submission")
    )
    for campaign in campaigns._base_manager.all():
        if 0 < len(campaign.attention_checks) < (campaign.failures_to_exit or 0):
            # Nobody could fail that many, which is what no limit means.
            campaign.failures_to_exit = None
            campaign.save(update_fields=["failures_to_exit"])
        joined = workers._base_manager.filter(campaign=campaign, joined_at__isnull=False)
        collected = votes._base_manager.filter(campaign=campaign, created_at__isnull=False)
        answers = dict(collected.values_list("worker").annotate(Count("assignment", distinct=True)))
        invited = set(campaign.invitations.values_list("name", flat=True))
        submissions.objects.bulk_create(
            (
                submissions(**submission_of(worker, campaign, answers.get(worker.pk, 0), invited))
                for worker in joined.order_by("joined_at", "pk").iterator()
            ),
            batch_size=1000,
        )


class Migration(migrations.Migration):
    dependencies = [("labelhub", "0014_workers_submissions")]

    operations = [migrations.RunPython(move)]
