"""`labelhub campaign`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labelhub.cli import output

if TYPE_CHECKING:
    from annotation.models import Campaign, Run

app = typer.Typer(help="Create, fill, open, close and export campaigns.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(exists=True, metavar="FILE")]
Count = Annotated[int | None, typer.Option(min=1, metavar="N")]
Wait = Annotated[bool, typer.Option("--wait", help="Return when the results are ready.")]


@app.callback()
def prepare() -> None:
    from labelhub import startup

    startup.prepare()


@app.command()
def create(
    slug: str,
    template: Annotated[
        str | None, typer.Option(help="opinion-vs-factual or sketch-inspiration.")
    ] = None,
    question: str | None = None,
    labels: Annotated[str | None, typer.Option(metavar="A,B")] = None,
    preferred_label: Annotated[
        str | None, typer.Option(help="The label people give to what they agree with.")
    ] = None,
    taste: Annotated[
        bool, typer.Option("--taste", help="The question has no right answer.")
    ] = False,
    title: str | None = None,
    owner: Annotated[str | None, typer.Option(metavar="USER")] = None,
    items: Annotated[Path | None, typer.Option(exists=True, metavar="FILE")] = None,
    votes_per_item: Count = None,
    items_per_worker: Count = None,
) -> None:
    """Create a draft from a template, or from a question and two labels."""
    from annotation.services import campaigns, removal, sharing

    if not template and not (question and labels):
        raise typer.BadParameter("give --template, or both --question and --labels")
    pair: Sequence[str | None] = output.split_labels(labels) or (None, None)
    if len(pair) != 2:
        raise typer.BadParameter(
            f"a campaign has two labels, not {len(pair)}", param_hint="--labels"
        )
    settings = {
        "title": title,
        "question": question,
        "labels": pair if any(pair) else None,
        "preferred_label": preferred_label,
        "has_right_answer": False if taste else None,
        "owner": sharing.find_user(owner) if owner else None,
        "votes_per_item": votes_per_item,
        "items_per_worker": items_per_worker,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    campaign = campaigns.create(slug, template=template, **given)
    if items:
        try:
            _import(campaign, "items", items)
        except BaseException:
            removal.delete_campaign(campaign)
            raise
    output.note(f"Created the draft {slug}.")


@app.command()
def import_items(
    slug: str,
    file: File,
    sheet: output.Sheet = None,
    task_column: output.TaskColumn = None,
    text_column: output.TextColumn = None,
    image_column: output.ImageColumn = None,
    strokes_column: output.StrokesColumn = None,
    slant_column: output.SlantColumn = None,
    gold_column: output.GoldColumn = None,
) -> None:
    """Add texts, sketches or a ZIP of images, or give slants to the items there are."""
    columns = output.column_mapping(
        task=task_column,
        text=text_column,
        image=image_column,
        strokes=strokes_column,
        slant=slant_column,
        gold=gold_column,
    )
    _import(_find(slug), "items", file, sheet=sheet, columns=columns)


@app.command()
def import_votes(
    slug: str,
    file: File,
    layout: output.Layout = None,
    sheet: output.Sheet = None,
    task_column: output.TaskColumn = None,
    worker_column: output.WorkerColumn = None,
    label_column: output.LabelColumn = None,
    text_column: output.TextColumn = None,
) -> None:
    """Add votes that were collected elsewhere, and any items they name."""
    columns = output.column_mapping(
        task=task_column, worker=worker_column, label=label_column, text=text_column
    )
    _import(_find(slug), "votes", file, layout=layout, sheet=sheet, columns=columns)


@app.command()
def import_gold(
    slug: str,
    file: File,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Use it to measure accuracy, never to label.")
    ] = False,
    sheet: output.Sheet = None,
    task_column: output.TaskColumn = None,
    label_column: output.LabelColumn = None,
) -> None:
    """Add labels that are known to be right."""
    columns = output.column_mapping(task=task_column, label=label_column)
    _import(_find(slug), "gold", file, hold_out=hold_out, sheet=sheet, columns=columns)


@app.command()
def import_workers(
    slug: str,
    file: File,
    sheet: output.Sheet = None,
    worker_column: output.WorkerColumn = None,
    leaning_column: output.LeaningColumn = None,
) -> None:
    """Add workers' stated leanings and other attributes."""
    columns = output.column_mapping(worker=worker_column, leaning=leaning_column)
    _import(_find(slug), "workers", file, sheet=sheet, columns=columns)


@app.command("open")
def open_campaign(slug: str) -> None:
    """Let workers in, and print their link."""
    from annotation.services import campaigns

    campaign = _find(slug)
    campaigns.open(campaign)
    typer.echo(campaign.worker_link)


@app.command()
def pause(slug: str) -> None:
    """Hand out no more items until it is opened again."""
    from annotation.services import campaigns

    campaigns.pause(_find(slug))


@app.command()
def close(slug: str, wait: Wait = False) -> None:
    """Freeze the votes and compute the results."""
    from annotation.services import campaigns
    from labelhub.cli import reports

    campaign = _find(slug)
    started = campaigns.close(campaign)
    output.note(f"Closed {slug}." if started else f"Closed {slug}. It has no votes to analyse.")
    reports.follow(started, wait=wait)


@app.command()
def run(
    slug: str,
    method: Annotated[str, typer.Option(metavar="NAME")],
    param: output.Parameters = None,
    wait: Wait = False,
) -> None:
    """Try a method on the campaign's votes. The result stays until you choose the run."""
    from annotation.services import runs
    from labelhub.cli import reports

    parameters = output.parse_parameters(method, param)
    started = runs.start(_find(slug).question_named(), method, parameters)
    reports.follow([started], wait=wait)
    if started.is_trial:
        output.note(
            f"Run {started.pk} is a trial. To use it: labelhub campaign choose {slug} {started.pk}"
        )
    else:
        output.note(f"Run {started.pk} refreshes the campaign's result.")


@app.command()
def refresh(slug: str, wait: Wait = False) -> None:
    """Compute the results from the votes so far, without closing."""
    from annotation.services import runs
    from labelhub.cli import reports

    reports.follow(runs.refresh(_find(slug)), wait=wait)


@app.command()
def choose(slug: str, run_id: Annotated[int, typer.Argument(metavar="RUN")]) -> None:
    """Make a run the campaign's result. Later refreshes keep its method and parameters."""
    from annotation.services import runs

    chosen = _find_run(_find(slug), run_id)
    runs.choose(chosen)
    output.note(f"Run {chosen.pk} ({chosen.method}) is the result of {slug}.")


@app.command()
def status(slug: str, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show the state, counts and runs."""
    from labelhub.cli import reports

    reports.print_status(_find(slug), as_json=as_json)


@app.command("list")
def list_campaigns() -> None:
    """List the campaigns, newest first."""
    from annotation.models import Campaign

    for campaign in Campaign.objects.all():
        typer.echo(f"{campaign.slug}\t{campaign.state}\t{campaign.item_count} items")


def _find(slug: str) -> "Campaign":
    from annotation.errors import NotFound
    from annotation.models import Campaign
    from annotation.services import campaigns

    campaign = Campaign.objects.filter(slug=slug).first()
    if campaign is None:
        raise NotFound(f"There is no campaign {slug!r}. `labelhub campaign list` shows them all.")
    campaigns.close_if_overdue(campaign)
    return campaign


def _find_run(campaign: "Campaign", pk: int) -> "Run":
    from annotation.errors import NotFound

    if (found := campaign.runs.filter(pk=pk).first()) is None:
        raise NotFound(f"The campaign has no run {pk}.")
    return found


def _import(campaign: "Campaign", what: str, file: Path, **options: object) -> None:
    from annotation.services import importing

    with output.naming(file):
        summary = importing.import_now(campaign, what, file, **options)
    for sentence in importing.describe(summary):
        output.note(sentence)
