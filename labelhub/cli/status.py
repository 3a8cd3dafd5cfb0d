"""What `labelhub campaign status` prints. Needs Django set up."""

import json
from typing import Any

import typer
from django.db.models import Sum

from annotation.models import Campaign, Job, Question, Run
from annotation.queries.reviewing import results, votes
from annotation.services.setup import questions

MOST_RUNS = 50


def print_status(campaign: Campaign, question_name: str | None, *, as_json: bool) -> None:
    """Describe a campaign. A question's name picks that question's settings and runs."""
    question = campaign.question_named(question_name)
    facts = {
        "slug": campaign.slug,
        "state": campaign.state,
        "key": campaign.key,
        "link": campaign.worker_link,
        "question": question.wording,
        "labels": question.labels,
        "simulated": campaign.is_simulated,
        "items": campaign.item_count,
        "votes": votes.vote_count(campaign),
        "workers": campaign.workers.count(),
        "recommended_method": question.recommended_method,
    }
    asked = [_question(one) for one in campaign.asked]
    newest = (question.runs if question_name else campaign.runs).select_related("question")
    runs = [_run(run) for run in newest[:MOST_RUNS]]
    if as_json:
        typer.echo(json.dumps(facts | {"runs": runs, "questions": asked}, indent=2))
        return
    for name, value in (facts | {"labels": ", ".join(question.labels)}).items():
        typer.echo(f"{name.replace('_', ' '):<20}{value}")
    has_several = len(asked) > 1
    for one in asked if has_several else ():
        about = f"{one['wording']} ({', '.join(one['labels'])}), answers: {one['answers']}"
        typer.echo(f"question {one['name']:<10} {about}")
    for run in runs:
        state = "stale" if run["stale"] else run["state"]
        subject = (run["method"] or run["kind"]) + f" of {run['question']}" * has_several
        typer.echo(f"run {run['id']:<16}{subject}: {state} {run['error']}")


def _question(question: Question) -> dict[str, Any]:
    answers = question.answer_counts.aggregate(answers=Sum("count", default=0))
    return questions.settings_of(question) | answers


def _run(run: Run) -> dict[str, Any]:
    is_done = run.state == Job.State.SUCCEEDED
    return {
        "id": run.pk,
        "kind": run.kind,
        "method": run.method,
        "state": run.state,
        "error": run.error,
        "stale": is_done and bool(results.stale_because(run.question, run)),
        "question": run.question.name,
    }
