"""Which run a page shows, and whether that is being computed, has failed, or is out of date."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotation.models import Job, Question, Run
from annotation.queries.background import health
from annotation.queries.reviewing import results
from annotation.queries.reviewing.inputs import Inputs


@dataclass(frozen=True)
class Freshness:
    run: Run | None
    result: Run | None
    active: list[Run]
    waiting_reason: str
    failed: Run | None
    # The page's runs that are out of date, and all that has changed since any of them.
    stale: list[Run]
    changed: list[str]
    # Those that an earlier release computed.
    old: list[Run]
    # A later run that did the same as `run`, and is up to date.
    successor: Run | None
    # For asking about further runs without reading the campaign again.
    inputs: Inputs

    @property
    def to_refresh(self) -> list[Run]:
        return list(dict.fromkeys(self.stale + self.old))


def freshness(question: Question, run: Run | None, beside: Iterable[Run | None] = ()) -> Freshness:
    """Describe a page that shows `run`, and some figures of the runs `beside` it."""
    shown, inputs = list(dict.fromkeys(filter(None, [run, *beside]))), Inputs(question)
    changes = {one: inputs.stale_because(one) for one in shown}
    runs = question.runs.filter(kind__in=[Run.Kind.LABELS, Run.Kind.DIAGNOSTICS])

    def matters(other: Run) -> bool:
        return not other.is_trial or any(other.recipe == one.recipe for one in shown)

    active = list(filter(matters, runs.filter(state__in=Job.ACTIVE)))
    if run:
        later = runs.filter(kind=run.kind, method=run.method, pk__gt=run.pk)
    else:
        later = runs.filter(method=question.result_method)
    newest = next(filter(matters, later), None)
    result = results.result(question)
    has_caught_up = (
        run
        and run != result
        and changes[run]
        and newest
        and newest.recipe == run.recipe
        and newest.state == Job.State.SUCCEEDED
        and not inputs.stale_because(newest)
    )
    return Freshness(
        run=run,
        result=result,
        active=active,
        waiting_reason=why_waiting(active),
        failed=newest if newest and newest.state == Job.State.FAILED else None,
        stale=[one for one in shown if changes[one]],
        changed=list(dict.fromkeys(name for names in changes.values() for name in names)),
        old=[one for one in shown if one.is_of_earlier_edition],
        successor=newest if has_caught_up else None,
        inputs=inputs,
    )


def why_waiting(runs: list[Run]) -> str:
    return health.waiting_reason([run for run in runs if run.state == Job.State.QUEUED])
