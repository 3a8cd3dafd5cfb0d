"""A campaign's tables and methods report as files, and the bundle that holds them all."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, NamedTuple

import pandas as pd
from django.http import FileResponse

from aggregation.files import FORMATS, stream_table
from annotation import room
from annotation.errors import Conflict, InputError, NotFound
from annotation.exports import bundle, report
from annotation.exports.groups import group_rows
from annotation.exports.labels import label_rows
from annotation.exports.predictions import prediction_rows
from annotation.exports.votes import vote_rows
from annotation.exports.workers import describing_run, worker_rows
from annotation.models import Campaign, Question, Run
from annotation.queries.reviewing import groups, results
from annotation.queries.reviewing.attributes import among
from annotation.queries.reviewing.study import Study
from annotation.queries.setup.access import Role
from annotation.queries.snapshot import snapshot

__all__ = ["FORMATS", "WHAT", "Export", "export", "is_for_editors", "question_for", "source_run"]

WHAT = ("labels", "votes", "workers", "groups", "models", "report", "bundle")


class Export(NamedTuple):
    """A finished file, which is deleted when it is closed."""

    file_name: str
    content_type: str
    content: IO[bytes]

    @property
    def blocks(self) -> Iterator[bytes]:
        with self.content:
            yield from iter(partial(self.content.read, 1 << 20), b"")

    def response(self) -> FileResponse:
        """Its length is known, so a client notices a cut whatever proxy is in between."""
        return FileResponse(
            self.content,
            as_attachment=True,
            filename=self.file_name,
            content_type=self.content_type,
            headers={"X-Content-Type-Options": "nosniff"},
        )


def export(
    campaign: Campaign,
    what: str,
    format: str | None = None,
    *,
    question: str | None = None,
    method: str | None = None,
    run: Run | None = None,
    stale: bool | None = None,
    identify: bool = False,
    attributes: Sequence[str] = (),
    role: Role = Role.OWNER,
) -> Export:
    """Write an export to a temporary file, from one snapshot of the database.

    It covers the `question` of this name, or else that of `run`, or else the first. Results come
    from `run`, or else from the newest run of `method`, or else from the question's result. Stale
    results are marked if `stale` allows them, and otherwise refused; by default, to name a run
    allows them. `identify` adds outside ids and what workers said about themselves. `attributes`
    names those to add to the workers under their pseudonyms, or the one that the groups were
    compared by. The caller checks what `is_for_editors`, and a report leaves out what the
    reader's `role` hides. The `format` is by default "csv", or "md" for a report.
    """
    if what not in WHAT:
        raise InputError(f"Cannot export {what!r}. Choose one of {', '.join(WHAT)}.")
    _check_attributes(what, attributes, identify=identify)
    format = format or ("md" if what == "report" else "csv")
    for_editor = role >= Role.EDITOR
    with room.explained(), ExitStack() as unfinished, snapshot():
        content = unfinished.enter_context(tempfile.TemporaryFile())
        campaign, run = _read_again(campaign, run)
        asked = question_for(campaign, question, run)
        if what == "groups":
            source: Run | None = _comparison(asked, run, *attributes)
        else:
            source = source_run(asked, what, method, run)
        is_stale = _check_freshness(asked, source, is_allowed=bool(run) if stale is None else stale)
        if source and what == "bundle":
            bundle.write(content, asked, source, identify=identify, for_editor=for_editor)
            format, content_type = "zip", "application/zip"
        elif what == "report":
            content.write(report.write(Study(asked, source), format, for_editor=for_editor))
            content_type = report.FORMATS[format]
        else:
            content.writelines(
                stream_table(_table(asked, what, source, identify, attributes), format)
            )
            content_type = FORMATS[format]
        content.seek(0)
        name = _file_name(asked, what, source, is_stale=is_stale)
        unfinished.pop_all()
    return Export(f"{name}.{format}", content_type, content)


def is_for_editors(what: str, *, identify: bool, attributes: Sequence[str]) -> bool:
    """Whether an export says who workers are, or could do so beside the votes."""
    return identify or bool(attributes) or what == "groups"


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
    """Return the run that an export takes its results from. Only labels need one."""
    if what in ("votes", "models"):
        return None
    if run is None and what == "report" and not method:
        return results.result(question)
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


def _check_attributes(what: str, attributes: Sequence[str], *, identify: bool) -> None:
    if attributes and what not in ("workers", "groups"):
        raise InputError("Attributes go with the workers or the groups. Export one of those.")
    if what == "groups" and len(attributes) > 1:
        raise InputError("Groups are compared by one attribute at a time.")
    if attributes and identify:
        raise InputError("Choose attributes under pseudonyms, or identify the workers, not both.")


def _comparison(question: Question, run: Run | None, attribute: str | None = None) -> Run:
    if run is None:
        return groups.newest(question, attribute)
    if (run.kind, run.state) != (Run.Kind.GROUPS, Run.State.SUCCEEDED):
        raise InputError(f"Run {run.pk} is not a finished comparison of groups.")
    if attribute and among([by := run.parameters["attribute"]], attribute) != by:
        raise InputError(f"Run {run.pk} compares groups by {by}, not by {attribute}.")
    return run


def _file_name(question: Question, what: str, run: Run | None, *, is_stale: bool) -> str:
    campaign = question.campaign
    parts = [campaign.slug, question.name * (len(campaign.asked) > 1), what]
    parts += [run.method, f"run{run.pk}"] if run else []
    parts += ["simulated" * campaign.is_simulated, "stale" * is_stale]
    return "-".join(filter(None, parts))


def _read_again(campaign: Campaign, run: Run | None) -> tuple[Campaign, Run | None]:
    """The caller found them before the snapshot began."""
    try:
        return Campaign.objects.get(pk=campaign.pk), run and Run.objects.get(pk=run.pk)
    except (Campaign.DoesNotExist, Run.DoesNotExist):
        raise NotFound("The campaign, or these results, have just been deleted.") from None


def _check_freshness(question: Question, run: Run | None, *, is_allowed: bool) -> bool:
    """Return whether the run is stale, and refuse it if that is not allowed."""
    changed = results.stale_because(question, run) if run else []
    if run and changed and not is_allowed:
        again = "Compare them again" if run.kind == Run.Kind.GROUPS else "Refresh the results"
        raise Conflict(
            f"The {run.method or run.kind} results are stale: the {' and '.join(changed)} "
            f"changed after they were computed. {again}, or ask for run "
            f"{run.pk} as it was."
        )
    return bool(changed)


def _table(
    question: Question, what: str, run: Run | None, identify: bool, attributes: Sequence[str]
) -> Iterable[pd.DataFrame]:
    if run and what == "labels":
        return label_rows(question, run)
    if run and what == "groups":
        return group_rows(question, run)
    if what == "models":
        return prediction_rows(question)
    if what == "workers":
        return worker_rows(question, run, identify=identify, chosen=attributes)
    return vote_rows(question, identify=identify)
