"""Asking for runs, and choosing the one that is the campaign's result."""

from collections.abc import Collection
from typing import Any

from django.db.models.functions import Now

import aggregation
from annotation.errors import Conflict, InputError
from annotation.models import Campaign, Run
from annotation.queries import results
from annotation.services import jobs
from annotation.services.locking import locked

STANDARD_METHODS = ("majority", "auto", "dla", "confirmation-bias", "dla-history")
# Where a campaign's runs depart from the library's defaults.
USUAL_PARAMETERS = {name: {"merge_copies": True} for name in ("dla", "confirmation-bias")}


def start(
    campaign: Campaign,
    method: str,
    parameters: dict[str, Any] | None = None,
    *,
    uses_gold: bool = True,
) -> Run:
    """Queue a trial. Asking for just what a missing or stale result needs refreshes it instead."""
    with locked(campaign):
        wanted = _labelling(campaign, method, parameters or {}, uses_gold=uses_gold)
        is_refresh = wanted.recipe == _standard(campaign, campaign.result_method).recipe
        if is_refresh and (result := results.result(campaign)):
            is_refresh = bool(results.stale_because(campaign, result))
        return _queue(wanted, adopt=is_refresh)


def refresh(campaign: Campaign, also: Collection[Run] = ()) -> list[Run]:
    """Queue the result, the standard methods, the diagnostics, and `also` any other labels."""
    with locked(campaign):
        if not campaign.votes.exists():
            raise Conflict("There are no votes to analyse yet.")
        methods = dict.fromkeys([campaign.result_method, *STANDARD_METHODS])
        queued = [refresh_method(campaign, method) for method in methods]
        queued.append(start_diagnostics(campaign))
        return list(dict.fromkeys([*queued, *map(repeat, also)]))


def refresh_if_closed(campaign: Campaign) -> list[Run]:
    has_results = campaign.state == Campaign.State.CLOSED and campaign.votes.exists()
    return refresh(campaign) if has_results else []


def refresh_method(campaign: Campaign, method: str) -> Run:
    """Queue a method with the campaign's own parameters, for pages to show when it is done."""
    with locked(campaign):
        return _queue(_standard(campaign, method), adopt=True)


def repeat(run: Run) -> Run:
    """Queue what a run of labels or diagnostics did, on the votes as they now stand."""
    if run.kind == Run.Kind.DIAGNOSTICS:
        return start_diagnostics(run.campaign)
    with locked(run.campaign) as campaign:
        is_adopted = run == results.adopted_runs(campaign).get(run.method)
        if is_adopted and run.method in (campaign.result_method, *STANDARD_METHODS):
            return refresh_method(campaign, run.method)
        wanted = _labelling(campaign, run.method, run.parameters, uses_gold=run.uses_gold)
        return _queue(wanted, adopt=is_adopted)


def choose(run: Run) -> None:
    """Make a run the campaign's result. Later refreshes keep its method and parameters."""
    with locked(run.campaign) as campaign:
        if not campaign.runs.labelled().filter(pk=run.pk).exists():
            raise Conflict(f"Run {run.pk} has no finished labels, so it cannot be the result.")
        if not run.uses_gold:
            raise Conflict(
                f"Run {run.pk} leaves out spot checks and gold labels, which the result must "
                "keep. Run its method again with them, and choose that run."
            )
        chosen = _labelling(campaign, run.method, run.parameters)
        is_usual = chosen.recipe == _labelling(campaign, campaign.recommended_method, {}).recipe
        question = campaign.asked[0]
        question.chosen_method = "" if is_usual else run.method
        question.chosen_parameters = {} if is_usual else run.parameters
        question.save(update_fields=["chosen_method", "chosen_parameters"])
        # A refresh that was asked for before this choice must not undo it.
        unfinished = campaign.runs.filter(method=run.method).exclude(state=Run.State.SUCCEEDED)
        overruled = [other.pk for other in unfinished if other.recipe != chosen.recipe]
        unfinished.filter(pk__in=overruled).update(adopted_at=None)
        _adopt(run)


def start_diagnostics(campaign: Campaign) -> Run:
    return _queue(
        Run(
            campaign=campaign,
            question=campaign.asked[0],
            kind=Run.Kind.DIAGNOSTICS,
            uses_gold=False,
        )
    )


def start_preview(campaign: Campaign, without_workers: Collection[int]) -> Run:
    """Queue the result as it would be without these workers."""
    check_workers(campaign, without_workers)
    preview = _standard(campaign, results.labels_run(campaign).method)
    preview.kind, preview.without_workers = Run.Kind.PREVIEW, sorted(set(without_workers))
    return _queue(preview)


def start_evaluation(campaign: Campaign) -> Run:
    """Queue a test of how well a classifier learns each method's labels."""
    if not results.runs_by_method(campaign):
        raise Conflict("There are no labels to evaluate yet. Close the campaign first.")
    return _queue(Run(campaign=campaign, question=campaign.asked[0], kind=Run.Kind.EVALUATION))


def check_workers(campaign: Campaign, ids: Collection[int]) -> None:
    if not ids:
        raise InputError("Choose at least one worker.")
    if not set(ids) <= set(campaign.workers.values_list("pk", flat=True)):
        raise InputError("One of these workers is not in the campaign.")


def estimator_for(
    campaign: Campaign, method: str, parameters: dict[str, Any], **options: Any
) -> Any:
    """Set a method up for a campaign's labels. An unknown method or parameter is refused."""
    if method not in aggregation.METHODS:
        raise InputError(f"There is no method {method!r}. Use {', '.join(aggregation.METHODS)}.")
    known = aggregation.METHODS[method].parameters()
    if unknown := sorted(set(parameters) - set(known)):
        raise InputError(f"{method} has no parameter {unknown[0]!r}.")
    if "preferred_label" in known:
        preferred = parameters.get("preferred_label") or campaign.preferred_label
        if preferred:
            campaign.code_of(preferred)
        parameters = parameters | {"preferred_label": preferred or None}
    return aggregation.create(method, labels=campaign.labels, **parameters, **options)


def _standard(campaign: Campaign, method: str) -> Run:
    is_chosen = method == campaign.chosen_method
    return _labelling(campaign, method, campaign.chosen_parameters if is_chosen else {})


def _labelling(
    campaign: Campaign, method: str, parameters: dict[str, Any], *, uses_gold: bool = True
) -> Run:
    parameters = USUAL_PARAMETERS.get(method, {}) | parameters
    estimator_for(campaign, method, parameters)
    return Run(
        campaign=campaign,
        question=campaign.asked[0],
        method=method,
        parameters=parameters,
        uses_gold=uses_gold,
    )


def _queue(wanted: Run, *, adopt: bool = False) -> Run:
    with locked(wanted.campaign) as campaign:
        # A run reads its votes when it starts, so one that still waits will do as well.
        waiting = campaign.runs.filter(state=Run.State.QUEUED)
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
