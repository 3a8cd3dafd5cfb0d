"""What a Celery worker does to audit models. It reads votes and held-out gold, never results."""

import json
from typing import Any

import pandas as pd

import aggregation
from annotation.errors import InputError
from annotation.models import Question, Run
from annotation.queries.reviewing import attributes, predictions
from annotation.queries.reviewing import votes as voting
from annotation.services.background.jobs import Attempt
from annotation.services.reviewing.runs import NO_MODELS


def audit(
    attempt: Attempt[Run], question: Question, votes: pd.DataFrame, sets: list[int]
) -> dict[str, Any]:
    """Return the run's summary. It says nothing of any one worker."""
    campaign, asked = question.campaign, attempt.job.parameters
    if not (models := predictions.annotators(question, sets)):
        raise InputError(NO_MODELS)
    by = attributes.attribute(campaign, asked["attribute"]) if "attribute" in asked else None
    gold, slants = voting.held_out_labels(question), voting.stated_slants(campaign)
    found = aggregation.full_audit(
        votes,
        predictions.table(question, models),
        question.labels,
        question.is_scale,
        asked["epsilon"],
        gold=gold if len(gold) else None,
        slants=slants if len(slants) else None,
        groups=attributes.values(campaign, by) if by else None,
        progress=attempt.report,
    )
    details = {
        model.title: {"name": model.name, "version": model.version, "prompt": model.prompt}
        for model in models
    }
    return {
        "text": found.summary,
        "epsilon": asked["epsilon"],
        "people": found.people,
        "attribute": by.title if by else None,
        "models": [row | details[row["model"]] for row in _records(found.models.reset_index())],
        "slants": _records(found.slants),
        "groups": _records(found.groups),
        "notes": found.notes,
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", double_precision=15))
