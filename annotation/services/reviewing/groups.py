"""What a Celery worker does to compare groups."""

from typing import Any

import pandas as pd

import aggregation
from annotation.models import Question, Run
from annotation.queries.reviewing import attributes, results
from annotation.queries.reviewing.groups import OF_EACH_LABEL
from annotation.services.background.jobs import Attempt


def compare(
    attempt: Attempt[Run], question: Question, votes: pd.DataFrame
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return the summary, which viewers see, and the cells. Neither says who is in a group."""
    asked = attempt.job.parameters
    attribute = attributes.attribute(question.campaign, asked["attribute"])
    found = aggregation.compare_groups(
        votes,
        attributes.values(question.campaign, attribute),
        question.labels,
        question.is_scale,
        population=asked.get("population"),
        progress=attempt.report,
    )
    summary = {
        "text": found.summary,
        "title": attribute.title,
        "p_value": found.p_value,
        "tests": found.tests,
        "groups": _groups(question, found.groups),
        "rest": found.soft_labels["group"].cat.categories[-1],
        "counts": found.counts,
        "notes": found.notes,
    }
    return summary, _cells(question, found)


def _groups(question: Question, table: pd.DataFrame) -> list[dict[str, Any]]:
    lists = {f"{name}s": [f"{name}_{label}" for label in question.labels] for name in OF_EACH_LABEL}
    plain = table.drop(columns=[column for each in lists.values() for column in each])
    listed = {name: table[columns].to_numpy().tolist() for name, columns in lists.items()}
    return plain.assign(**listed).reset_index().to_dict("records")  # type: ignore[return-value]


def _cells(question: Question, found: aggregation.GroupComparison) -> pd.DataFrame:
    table = found.by_item().set_index("task")
    shares = [f"share_{label}" for label in question.labels]
    table = table.rename(
        columns=dict(zip(shares, results.by_label("share", len(shares)), strict=True))
    )
    codes = {name: table[name].cat.codes for name in ("group", "label", "weighted_label")}
    return table.assign(**codes, is_changed=codes["label"] != codes["weighted_label"])
