"""Stored audits of models. A run's `summary` has all their figures, as docs/models.md lists."""

import pandas as pd
from django.db.models import QuerySet

from aggregation.auditing.report import in_reading_order
from annotation.errors import NotFound
from annotation.models import Question, Run
from annotation.queries.reviewing import results


def audits(question: Question) -> QuerySet[Run]:
    """Return the audits in any state, newest first."""
    return question.runs.filter(kind=Run.Kind.AUDIT)


def newest(question: Question) -> Run:
    if run := results.latest_of_kind(question, Run.Kind.AUDIT):
        return run
    raise NotFound("No audit of models has finished yet. Start one first.")


def table(run: Run, name: str) -> pd.DataFrame:
    """Return `models`, `slants` or `groups`, with the columns of `aggregation.full_audit`."""
    return in_reading_order(pd.DataFrame(run.summary[name]))
