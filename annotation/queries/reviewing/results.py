"""Which run is a question's result, which others its pages show, and their tables."""

import io
from typing import Any

import pandas as pd

from aggregation import METHODS, Interval
from annotation.errors import Conflict, InputError, NotFound
from annotation.models import Campaign, Question, Result, Run
from annotation.queries.reviewing import methods, votes
from annotation.queries.reviewing.inputs import Inputs

# The column of a run that read more than the votes, with the label that they give alone.
FROM_VOTES = "label_from_votes"


def result(question: Question) -> Run | None:
    """Return the run that the question's pages and default export use."""
    return adopted_runs(question).get(question.result_method)


def runs_by_method(question: Question) -> dict[str, Run]:
    return {run.method: run for run in question.runs.one_for_each_method()}


def adopted_runs(question: Question) -> dict[str, Run]:
    return {method: run for method, run in runs_by_method(question).items() if not run.is_trial}


def labels_run(question: Question, method: str | None = None, pk: int | None = None) -> Run:
    """Return the run with this id, or else the method's newest, or else the question's result."""
    runs = question.runs.labelled()
    if pk is not None:
        if (run := runs.filter(pk=pk).first()) is None:
            raise NotFound(_no_such_run(question, pk))
        if method and method != run.method:
            raise InputError(f"Run {pk} used {run.method}, not {method}.")
        return run
    if method and method not in METHODS:
        raise NotFound(f"There is no method {method!r}. Use {', '.join(METHODS)}.")
    if method:
        methods.named(question, method)
    if run := runs.newest_of(method) if method else result(question):
        return run
    if not (known := runs_by_method(question)):
        raise NotFound(_no_results(question))
    if method:
        raise NotFound(f"There are no results for {method!r}. There are for: {', '.join(known)}.")
    raise NotFound("There is no result yet. Refresh the results, or choose a run.")


def question_for(campaign: Campaign, name: str | None = None, run: int | None = None) -> Question:
    """Return the question with this name, or else that of the run, or else the first."""
    if not name and run is not None:
        name = campaign.runs.filter(pk=run).values_list("question__name", flat=True).first()
    return campaign.question_named(name)


def latest_of_kind(question: Question, kind: Run.Kind) -> Run | None:
    return question.runs.filter(kind=kind, state=Run.State.SUCCEEDED).first()


def stale_because(question: Question, run: Run) -> list[str]:
    """Name what has changed since the run. To ask about many runs, share one `Inputs`."""
    return Inputs(question).stale_because(run)


def vote_shares(question: Question, findings: dict[str, Any]) -> list[Interval]:
    """Return each label's share of the votes from a diagnostics' summary, if it has intervals."""
    shares = findings.get("label_share_intervals", {})
    return [Interval(**shares[label]) for label in question.labels if label in shares]


def by_label(name: str, count: int) -> list[str]:
    """Name a table's columns for each of `count` labels: `votes_0`, `votes_1` and so on."""
    return [f"{name}_{code}" for code in range(count)]


def item_results(run: Run) -> pd.DataFrame:
    """Return a row for each item that had answers or a gold label, indexed by item id.

    Columns: `label` (its position, or -1 for a tie), `probability_0` and so on, the `votes_0` and
    so on and the `abstentions` that the run counted, `checked` (it was given the item's gold
    label), and whatever else the method learned, such as `rating`, `rating_low` and `rating_high`.
    """
    return _table(run, "items")


def labels_from_votes(run: Run) -> pd.Series:
    """Return the run's labels as they are without texts or models, as in `item_results`."""
    table = item_results(run)
    return table.get(FROM_VOTES, table["label"])


def worker_results(run: Run) -> pd.DataFrame:
    """Return a row for each worker who was counted, indexed and sorted by worker id.

    Columns: `weight_0` and so on, one for each label, and whatever else the method learned. For a
    diagnostics run they are those of `aggregation.diagnose`.
    """
    return _table(run, "workers")


def baseline_results(preview: Run) -> pd.DataFrame:
    """Return the `item_results` of a preview's votes with its workers left in."""
    return _table(preview, "baseline")


def _no_results(question: Question) -> str:
    answered = votes.questions_with_votes(question.campaign)
    if answered and question not in answered:
        names = ", ".join(other.name for other in answered)
        return f"The question {question.name!r} has no votes yet. There are votes for: {names}."
    return "There are no results yet. They are computed when the campaign closes."


def _no_such_run(question: Question, pk: int) -> str:
    if other := question.campaign.runs.labelled().filter(pk=pk).first():
        return f"Run {pk} is of the question {other.question.name!r}, not {question.name!r}."
    return f"Run {pk} has no labels in this campaign."


def _table(run: Run, name: str) -> pd.DataFrame:
    if (data := Result.objects.values_list(name, flat=True).get(run=run)) is None:
        raise Conflict(f"Run {run.pk} has nothing on the same votes to compare with. Run it again.")
    return pd.read_parquet(io.BytesIO(data))
