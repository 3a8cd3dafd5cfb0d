"""A campaign's labels, votes and workers as files, and the bundle that holds them all."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from aggregation.files import FORMATS, stream_table
from annotation.errors import Conflict, InputError
from annotation.exports import bundle
from annotation.exports.labels import label_rows
from annotation.exports.votes import vote_rows
from annotation.exports.workers import describing_run, worker_rows
from annotation.models import Campaign, Question, Run
from annotation.queries.reviewing import results

__all__ = ["FORMATS", "WHAT", "Export", "export", "question_for", "source_run"]

WHAT = ("labels", "votes", "workers", "bundle")


class Export(NamedTuple):
    file_name: str
    content_type: str
    blocks: Iterator[bytes]


def export(
    campaign: Campaign,
    what: str,
    format: str = "csv",
    *,
    question: str | None = None,
    method: str | None = None,
    run: Run | None = None,
    stale: bool | None = None,
    identify: bool = False,
) -> Export:
    """Start an export. Any refusal is raised here, before the first byte.

    It covers the `question` of this name, or else that of `run`, or else the first. Results come
    from `run`, or else from the newest run of `method`, or else from the question's result. Stale
    results are marked if `stale` allows them, and otherwise refused; by default, to name a run
    allows them. `identify` adds outside ids and what workers said about themselves: the caller
    checks who is asking.
    """
    if what not in WHAT:
        raise InputError(f"Cannot export {what!r}. Choose one of {', '.join(WHAT)}.")
    asked = question_for(campaign, question, run)
    source = source_run(asked, what, method, run)
    changed = results.stale_because(asked, source) if source else []
    if source and changed and not (bool(run) if stale is None else stale):
        raise Conflict(
            f"The {source.method or source.kind} results are stale: the {' and '.join(changed)} "
            "changed after they were computed. Refresh the results, or ask for run "
            f"{source.pk} as it was."
        )
    name = _file_name(asked, what, source, is_stale=bool(changed))
    if source and what == "bundle":
        blocks = bundle.stream(asked, source, identify=identify)
        return Export(f"{name}.zip", "application/zip", _started(blocks))

    if source and what == "labels":
        table = label_rows(asked, source)
    elif what == "workers":
        table = worker_rows(asked, source, identify=identify)
    else:
        table = vote_rows(asked, identify=identify)
    blocks = stream_table(table, format)
    return Export(f"{name}.{format}", FORMATS[format], _started(blocks))


def question_for(campaign: Campaign, name: str | None, run: Run | None) -> Question:
    if run is None:
        return campaign.question_named(name)
    if run.campaign_id != campaign.pk:
        raise InputError(f"Run {run.pk} has no labels to export.")
    if name and campaign.question_named(name) != run.question:
        raise InputError(f"Run {run.pk} is about the question {run.question.name}, not {name}.")
    return campaign.question_named(run.question.name)


def source_run(
    question: Question, what: str, method: str | None = None, run: Run | None = None
) -> Run | None:
    """Return the run that an export takes its results from. Votes and workers may have none."""
    if what == "votes":
        return None
    if run is None:
        describes_workers = what == "workers" and not method
        return (
            describing_run(question) if describes_workers else results.labels_run(question, method)
        )
    kinds = [Run.Kind.LABELS, *[Run.Kind.DIAGNOSTICS] * (what == "workers")]
    if run.state != Run.State.SUCCEEDED or run.kind not in kinds:
        raise InputError(f"Run {run.pk} has no labels to export.")
    if method and method != run.method:
        raise InputError(f"Run {run.pk} used {run.method or run.kind}, not {method}.")
    return run


def _file_name(question: Question, what: str, run: Run | None, *, is_stale: bool) -> str:
    campaign = question.campaign
    parts = [campaign.slug, question.name * (len(campaign.asked) > 1), what]
    parts += [run.method, f"run{run.pk}"] if run else []
    parts += ["simulated" * campaign.is_simulated, "stale" * is_stale]
    return "-".join(filter(None, parts))


def _started(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Make the first block now, so that a refusal cannot come after a response has begun."""

    def whole() -> Iterator[bytes]:
        with closing(blocks):  # type: ignore[type-var]
            first = next(blocks, b"")
            yield b""
            yield first
            yield from blocks

    started = whole()
    next(started)
    return started
