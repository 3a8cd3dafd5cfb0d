"""Make each campaign's one question a row of its own, with its gold, votes, counts and runs.

It is one transaction, so an interrupted upgrade starts it again. This repeats the checksum of its
day, since a migration must not follow later changes to it.
"""

from importlib import import_module
from typing import Any

from django.db import migrations
from django.db.models import Case, Count, F, When
from django.db.models.functions import Coalesce

OF_VOTES = import_module("annotation.migrations.0003_fingerprint_stored_runs").OF_VOTES
KEPT = (
    *("earlier_wordings", "preferred_label", "has_right_answer"),
    *("chosen_method", "chosen_parameters"),
)


def move(apps: Any, schema_editor: Any) -> None:
    Campaign, Question, Gold, AnswerCount = (
        apps.get_model("labelhub", name) for name in ("Campaign", "Question", "Gold", "AnswerCount")
    )
    for campaign in Campaign.objects.all():
        question = Question.objects.create(
            campaign=campaign,
            name="q1",
            wording=campaign.question,
            labels=[campaign.first_label, campaign.second_label],
            **{name: getattr(campaign, name) for name in KEPT},
        )
        campaign.runs.update(question=question)
        campaign.votes.update(question=question, shown_order=as_number("labels_were_swapped"))
        both_labels = F("vote_count") + F("second_votes")
        campaign.items.filter(second_votes__gt=0).update(vote_count=both_labels)
        campaign.workers.update(
            vote_count=both_labels, turn=Coalesce(as_number("sees_labels_swapped"), 0)
        )
        for wording in campaign.workers.exclude(wording=None).values_list("wording").distinct():
            campaign.workers.filter(wording=wording[0]).update(wordings=list(wording))

        # An import that was cut short discards its rows, and writes them again.
        staged = campaign.imports.filter(is_published=False).values("pk")
        known = campaign.items.exclude(batch__in=staged).filter(gold__isnull=False)
        Gold.objects.bulk_create(
            Gold(question=question, item_id=item, label=label, is_held_out=is_held_out)
            for item, label, is_held_out in known.values_list("pk", "gold", "gold_is_held_out")
        )
        votes = campaign.votes.exclude(batch__in=staged)
        groups = votes.values_list("worker", Coalesce("label", -1)).annotate(
            Count("pk"), sum=OF_VOTES
        )
        AnswerCount.objects.bulk_create(
            AnswerCount(question=question, worker_id=worker, label=label, count=n, checksum=total)
            for worker, label, n, total in groups
        )


def as_number(field: str) -> Case:
    return Case(When(**{field: True}, then=1), When(**{field: False}, then=0))


class Migration(migrations.Migration):
    dependencies = [("labelhub", "0005_questions")]

    operations = [migrations.RunPython(move)]
