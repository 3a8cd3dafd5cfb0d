"""`labelhub campaign export`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from labelhub.cli.campaign_common import find_campaign, find_run

if TYPE_CHECKING:
    from annotation.models import Question, Run


def export(
    slug: str,
    what: Literal["labels", "votes", "workers", "groups", "models", "report", "bundle"] = "labels",
    question: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the first question.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Its newest run. Default: the campaign's result."),
    ] = None,
    run: Annotated[
        int | None, typer.Option(metavar="ID", help="One run's results, even if they are stale.")
    ] = None,
    identify: Annotated[
        bool, typer.Option("--identify", help="Add workers' outside ids and survey answers.")
    ] = False,
    attribute: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="One to add to the workers under their pseudonyms, which can be repeated, "
            "or the one to compare the groups by.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            dir_okay=False,
            help="A .csv, .tsv, .jsonl, .parquet or .xlsx file, .md or .html for the report, or "
            ".zip for the bundle. Default: standard output.",
        ),
    ] = None,
) -> None:
    """Write one of the tables, the methods report, or a dataset bundle."""
    from aggregation.files import format_of
    from aggregation.files.writers import write_blocks
    from annotation import exports

    if what == "bundle" and (output.suffix.lower() != ".zip" if output else sys.stdout.isatty()):
        raise typer.BadParameter("the bundle needs a name that ends in .zip", param_hint="-o")
    format = None
    if output and what == "report":
        format = {".md": "md", ".markdown": "md", ".html": "html", ".htm": "html"}.get(
            output.suffix.lower()
        )
        if not format:
            problem = "the report needs a name that ends in .md or .html"
            raise typer.BadParameter(problem, param_hint="-o")
    elif output and what != "bundle":
        format = format_of(output)
    campaign = find_campaign(slug)
    chosen = None
    if run is not None:
        chosen = find_run(campaign, run)
    elif what == "groups":
        chosen = _current_comparison(campaign.question_named(question), attribute or [])
    elif what not in ("votes", "models"):
        chosen = _bring_up_to_date(campaign.question_named(question), what, method)
    file = exports.export(
        campaign,
        what,
        format,
        question=question,
        method=method,
        run=chosen,
        identify=identify,
        attributes=attribute or (),
    )
    if output:
        write_blocks(file.blocks, output)
    else:
        sys.stdout.buffer.writelines(file.blocks)
        sys.stdout.buffer.flush()


def _current_comparison(question: "Question", attributes: list[str]) -> "Run":
    from annotation.errors import NotFound
    from annotation.queries.reviewing import groups, results
    from annotation.services.reviewing import runs
    from labelhub.cli import reports

    try:
        run = groups.newest(question, *attributes[:1])
    except NotFound:
        if not attributes:
            raise typer.BadParameter("name one to compare by", param_hint="--attribute") from None
        run = runs.start_groups(question, attributes[0])
    if results.stale_because(question, run):
        run = runs.repeat(run)
    reports.follow([run], wait=True)
    return run


def _bring_up_to_date(question: "Question", what: str, method: str | None) -> "Run | None":
    """Compute what is stale, or missing from a closed campaign. Return the run to export."""
    from annotation.models import Run
    from annotation.queries.reviewing import results, votes
    from annotation.services.reviewing import runs
    from labelhub.cli import reports

    campaign = question.campaign
    has_ended = campaign.state == campaign.State.CLOSED and votes.answers(question).exists()

    def current(run: Run | None, start: Callable[[], Run]) -> Run | None:
        if results.stale_because(question, run) if run else has_ended:
            run = runs.repeat(run) if run else start()
            reports.follow([run], wait=True)
        return run

    if what in ("workers", "report", "bundle"):
        newest = results.latest_of_kind(question, Run.Kind.DIAGNOSTICS)
        diagnostics = current(newest, lambda: runs.diagnose(question))
        if what == "workers" and not method:
            return diagnostics
    if method:
        newest = question.runs.newest_of(method)
        return current(newest, lambda: runs.start(question, method))
    return current(
        results.result(question), lambda: runs.refresh_method(question, question.result_method)
    )
