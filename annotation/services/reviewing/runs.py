"""Asking for runs, and choosing the one that is a question's result."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models.functions import Now

import aggregation
from aggregation.auditing.report import EPSILON, check_epsilon
from aggregation.groups.weighing import check_population
from annotation.errors import Conflict, InputError
from annotation.models import Campaign, Question, Run
from annotation.queries.reviewing import attributes, methods, predictions, results, votes
from annotation.services.background import jobs
from annotation.services.locking import locked

NO_VOTES = "There are no votes to analyse yet."
NO_MODELS = "There are no models to audit. Import their labels first."


def start(
    question: Question,
    method: str,
    parameters: dict[str, Any] | None = None,
    *,
    uses_gold: bool = True,
) -> Run:
    """Queue a trial. Asking for just what a missing or stale result needs refreshes it instead."""
    with locked_question(question):
        wanted = _labelling(question, method, parameters or {}, uses_gold=uses_gold)
        is_refresh = wanted.recipe == _standard(question, question.result_method).recipe
        if is_refresh and (result := results.result(question)):
            is_refresh = bool(results.stale_because(question, result))
        return _queue(wanted, adopt=is_refresh)


def refresh(campaign: Campaign, also: Collection[Run] = ()) -> list[Run]:
    """Queue each answered question's result, standard methods and diagnostics, and `also` these."""
    with locked(campaign):
        if not (answered := votes.questions_with_votes(campaign)):
            raise Conflict(NO_VOTES)
        # Every question's result comes before any of the runs that are only compared with it.
        wanted = [(question, question.result_method) for question in answered]
        wanted += [(question, name) for question in answered for name in methods.standard(question)]
        queued = [_queue(_standard(*each), adopt=True) for each in dict.fromkeys(wanted)]
        queued += map(diagnose, answered)
        return list(dict.fromkeys([*queued, *map(repeat, also)]))


def refresh_if_closed(campaign: Campaign) -> list[Run]:
    is_closed = campaign.state == Campaign.State.CLOSED
    return refresh(campaign) if is_closed and votes.questions_with_votes(campaign) else []


def refresh_method(question: Question, method: str) -> Run:
    """Queue a method with the question's own parameters, for pages to show when it is done."""
    with locked_question(question):
        return _queue(_standard(question, method), adopt=True)


def repeat(run: Run) -> Run:
    """Queue what a run of labels, diagnostics, groups or models did, on today's votes."""
    if run.kind == Run.Kind.DIAGNOSTICS:
        return diagnose(run.question)
    if run.kind == Run.Kind.PLAN:
        return start_plan(run.question)
    if run.kind == Run.Kind.GROUPS:
        return start_groups(run.question, **run.parameters)
    if run.kind == Run.Kind.AUDIT:
        return start_audit(run.question, **run.parameters)
    with locked_question(run.question) as question:
        is_adopted = run == results.adopted_runs(question).get(run.method)
        if is_adopted and run.method in (question.result_method, *methods.standard(question)):
            return refresh_method(question, run.method)
        wanted = _labelling(question, run.method, run.parameters, uses_gold=run.uses_gold)
        return _queue(wanted, adopt=is_adopted)


def choose(run: Run) -> None:
    """Make a run its question's result. Later refreshes keep its method and parameters."""
    with locked_question(run.question) as question:
        if not question.runs.labelled().filter(pk=run.pk).exists():
            raise Conflict(f"Run {run.pk} has no finished labels, so it cannot be the result.")
        if not run.uses_gold:
            raise Conflict(
                f"Run {run.pk} leaves out spot checks and gold labels, which the result must "
                "keep. Run its method again with them, and choose that run."
            )
        chosen = _labelling(question, run.method, run.parameters)
        is_usual = chosen.recipe == _labelling(question, question.recommended_method, {}).recipe
        question.chosen_method = "" if is_usual else run.method
        question.chosen_parameters = {} if is_usual else run.parameters
        question.save(update_fields=["chosen_method", "chosen_parameters"])
        # A refresh that was asked for before this choice must not undo it.
        unfinished = question.runs.filter(method=run.method).exclude(state=Run.State.SUCCEEDED)
        overruled = [other.pk for other in unfinished if other.recipe != chosen.recipe]
        unfinished.filter(pk__in=overruled).update(adopted_at=None)
        _adopt(run)


def start_diagnostics(campaign: Campaign) -> list[Run]:
    """Queue the worker diagnostics of every question that has votes."""
    return [diagnose(question) for question in votes.questions_with_votes(campaign)]


def diagnose(question: Question) -> Run:
    with locked_question(question):
        return _queue(_run(question, kind=Run.Kind.DIAGNOSTICS, uses_gold=False))


def start_preview(question: Question, without_workers: Collection[int]) -> Run:
    """Queue the result as it would be without these workers."""
    with locked_question(question):
        check_workers(question.campaign, without_workers)
        preview = _standard(question, results.labels_run(question).method)
        preview.kind, preview.without_workers = Run.Kind.PREVIEW, sorted(set(without_workers))
        return _queue(preview)


def start_evaluation(question: Question) -> Run:
    """Queue a test of how well a classifier learns each method's labels."""
    with locked_question(question):
        if not results.runs_by_method(question):
            raise Conflict("There are no labels to evaluate yet. Close the campaign first.")
        return _queue(_run(question, kind=Run.Kind.EVALUATION))


def start_groups(
    question: Question, attribute: str, population: dict[str, float] | None = None
) -> Run:
    """Queue a comparison of the groups that an attribute of the workers forms."""
    asked: dict[str, Any] = {"attribute": attributes.named(question.campaign, attribute).name}
    if population is not None:
        asked["population"] = check_population(population)
    with locked_question(question):
        if not votes.has_votes(question):
            raise Conflict(NO_VOTES)
        return _queue(_run(question, kind=Run.Kind.GROUPS, parameters=asked, uses_gold=False))


def start_audit(question: Question, epsilon: float = EPSILON, attribute: str | None = None) -> Run:
    """Queue an audit of the models against the people, and the groups that an attribute forms."""
    asked: dict[str, Any] = {"epsilon": check_epsilon(epsilon)}
    if attribute:
        asked["attribute"] = attributes.named(question.campaign, attribute).name
    with locked_question(question):
        if not predictions.sets_of(question).exists():
            raise Conflict(NO_MODELS)
        if not votes.has_votes(question):
            raise Conflict(NO_VOTES)
        return _queue(_run(question, kind=Run.Kind.AUDIT, parameters=asked, uses_gold=False))


def start_plan(question: Question) -> Run:
    """Queue a forecast of label quality, with the question's votes as the pilot."""
    with locked_question(question):
        if not votes.has_votes(question):
            raise Conflict(NO_VOTES)
        return _queue(_run(question, kind=Run.Kind.PLAN))


def check_workers(campaign: Campaign, ids: Collection[int]) -> None:
    if not ids:
        raise InputError("Choose at least one worker.")
    if not set(ids) <= set(campaign.workers.values_list("pk", flat=True)):
        raise InputError("One of these workers is not in the campaign.")


def estimator_for(
    question: Question, method: str, parameters: dict[str, Any], **options: Any
) -> Any:
    """Set a method up for a question's labels. One that does not suit them is refused."""
    known = methods.named(question, method).parameters()
    if unknown := sorted(set(parameters) - set(known)):
        raise InputError(f"{method} has no parameter {unknown[0]!r}.")
    if parameters.get("ordered") and not question.is_ordered:
        raise InputError("This question's labels are not a scale, so they have no order to use.")
    if "preferred_label" in known:
        preferred = parameters.get("preferred_label") or question.preferred_label
        if preferred:
            question.code_of(preferred)
        parameters = parameters | {"preferred_label": preferred or None}
    return aggregation.create(method, labels=question.labels, **parameters, **options)


@contextmanager
def locked_question(question: Question) -> Iterator[Question]:
    """Lock a question's campaign, and bring both instances up to date."""
    with locked(question.campaign) as campaign:
        stored = campaign.question_named(question.name)
        for field in Question._meta.concrete_fields:
            setattr(question, field.attname, getattr(stored, field.attname))
        campaign.asked = [question if one == question else one for one in campaign.asked]
        yield question


def _standard(question: Question, method: str) -> Run:
    is_chosen = method == question.chosen_method
    return _labelling(question, method, question.chosen_parameters if is_chosen else {})


def _labelling(
    question: Question, method: str, parameters: dict[str, Any], *, uses_gold: bool = True
) -> Run:
    parameters = methods.usual_parameters(question, method) | parameters
    estimator_for(question, method, parameters)
    return _run(question, method=method, parameters=parameters, uses_gold=uses_gold)


def _run(question: Question, **fields: Any) -> Run:
    return Run(campaign=question.campaign, question=question, **fields)


def _queue(wanted: Run, *, adopt: bool = False) -> Run:
    """Queue a run of a locked campaign."""
    # A run reads its votes when it starts, so one that still waits will do as well.
    waiting = wanted.question.runs.filter(state=Run.State.QUEUED)
    run = next((run for run in waiting if run.recipe == wanted.recipe), wanted)
    if run is wanted:
        run.save()
        jobs.queue(run)
    if adopt:
        _adopt(run)
    return run


def _adopt(run: Run) -> None:
    # The database's clock, since web servers and Celery workers may disagree about the time.
    Run.objects.filter(pk=run.pk).update(adopted_at=Now())
    run.refresh_from_db(fields=["adopted_at"])
