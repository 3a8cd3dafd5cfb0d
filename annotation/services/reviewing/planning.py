"""What a Celery worker does to plan a study from a campaign's votes."""

from typing import Any

import pandas as pd

import aggregation
from aggregation.planning.forecast import FEWEST_ITEMS
from annotation.models import Question, Run
from annotation.queries.reviewing import plans, votes
from annotation.services.background.jobs import Attempt


def plan(attempt: Attempt[Run], question: Question, table: pd.DataFrame) -> dict[str, Any]:
    """Return the summary. It holds no costs, which are worked out whenever they are asked for."""
    campaign = question.campaign
    found = aggregation.plan(
        table,
        _gold(question, table),
        None if campaign.uses_text is False else votes.texts(campaign),
        labels=question.labels,
        ordered=question.is_scale,
        preferred_label=question.preferred_label or None,
        question_of_taste=not question.has_right_answer,
        can_choose=campaign.can_have_budget,
        by_dla=question.recommended_method == "dla",
        progress=attempt.report,
    )
    return {
        "text": found.summary,
        "notes": found.notes,
        "measure": found.measure,
        "quality": found.quality.round(4).to_dict("records"),
        "measured": plans.pace(question, int(table["label"].count())),
    }


def _gold(question: Question, table: pd.DataFrame) -> pd.Series:
    """Held-out gold is there to measure by. The rest may be spot checks, which are close calls."""
    every = votes.gold_labels(question, with_held_out=True)
    every = every[every.index.isin(table["task"])]
    held_out = every[~every.index.isin(votes.gold_labels(question).index)]
    return held_out if len(held_out) >= FEWEST_ITEMS else every
