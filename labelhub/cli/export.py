"""`labelhub campaign export`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from annotation.models import Campaign, Run


def export(
    slug: str,
    what: Literal["labels", "votes", "workers", "bundle"] = "labels",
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
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            dir_okay=False,
            help="A .csv, .tsv, .jsonl, .parquet or .xlsx file, or .zip for the bundle. "
            "Default: standard output.",
        ),
    ] = None,
) -> None:
    """Write the labels, votes or workers as a table, or all of them as a dataset bundle."""
    from aggregation.files import format_of
    from aggregation.files.writers import write_blocks
    from annotation import exports
    from labelhub.cli.campaign import _find, _find_run

    if what == "bundle" and (output.suffix.lower() != ".zip" if output else sys.stdout.isatty()):
        raise typer.BadParameter("the bundle needs a name that ends in .zip", param_hint="-o")
    format = format_of(output) if output and what != "bundle" else "csv"
    campaign = _find(slug)
    chosen = None
    if run is not None:
        chosen = _find_run(campaign, run)
    elif what != "votes":
        chosen = _bring_up_to_date(campaign, what, method)
    file = exports.export(campaign, what, format, method=method, run=chosen, identify=identify)
    if output:
        write_blocks(file.blocks, output)
    else:
        sys.stdout.buffer.writelines(file.blocks)
        sys.stdout.buffer.flush()


def _bring_up_to_date(campaign: "Campaign", what: str, method: str | None) -> "Run | None":
    """Compute what is stale, or missing from a closed campaign. Return the run to export."""
    from annotation.models import Run
    from annotation.queries import results
    from annotation.services import runs
    from labelhub.cli import reports

    has_ended = campaign.state == campaign.State.CLOSED and campaign.votes.exists()

    def current(run: Run | None, start: Callable[[], Run]) -> Run | None:
        if results.stale_because(campaign, run) if run else has_ended:
            run = runs.repeat(run) if run else start()
            reports.follow([run], wait=True)
            campaign.refresh_from_db()
        return run

    if what in ("workers", "bundle"):
        newest = results.latest_of_kind(campaign, Run.Kind.DIAGNOSTICS)
        diagnostics = current(newest, lambda: runs.start_diagnostics(campaign))
        if what == "workers" and not method:
            return diagnostics
    if method:
        newest = campaign.runs.newest_of(method)
        return current(newest, lambda: runs.start(campaign, method))
    return current(
        results.result(campaign), lambda: runs.refresh_method(campaign, campaign.result_method)
    )
