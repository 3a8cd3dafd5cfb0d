"""The `labelhub campaign` commands that bring files in, and undo that."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelhub.cli import output
from labelhub.cli.campaign_common import File, QuestionName, find_campaign, those_given

if TYPE_CHECKING:
    from annotation.models import Campaign

ITEMS_READING = {
    "sheet": output.Sheet,
    "task_column": output.TaskColumn,
    "text_column": output.TextColumn,
    "image_column": output.ImageColumn,
    "strokes_column": output.StrokesColumn,
    "slant_column": output.SlantColumn,
    "gold_column": output.GoldColumn,
    "text_a_column": output.TextAColumn,
    "text_b_column": output.TextBColumn,
    "image_a_column": output.ImageAColumn,
    "image_b_column": output.ImageBColumn,
    "warning_column": output.WarningColumn,
}


@output.with_options(ITEMS_READING)
def import_items(
    slug: str,
    file: File,
    question: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What a gold column answers. Default: the first."),
    ] = None,
    **reading: Any,
) -> None:
    """Add texts, pairs, sketches or a ZIP of images, or add columns to the items there are."""
    sheet, columns = reading["sheet"], column_options(reading)
    import_file(find_campaign(slug), "items", file, question=question, sheet=sheet, columns=columns)


def import_votes(
    slug: str,
    file: File,
    question: QuestionName = None,
    layout: output.Layout = None,
    sheet: output.Sheet = None,
    task_column: output.TaskColumn = None,
    worker_column: output.WorkerColumn = None,
    label_column: output.LabelColumn = None,
    text_column: output.TextColumn = None,
    reason_column: output.ReasonColumn = None,
) -> None:
    """Add votes that were collected elsewhere, and any items they name."""
    columns = output.column_mapping(
        task=task_column,
        worker=worker_column,
        label=label_column,
        text=text_column,
        reason=reason_column,
    )
    import_file(
        find_campaign(slug),
        "votes",
        file,
        question=question,
        layout=layout,
        sheet=sheet,
        columns=columns,
    )


def import_gold(
    slug: str,
    file: File,
    question: QuestionName = None,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Use it to measure accuracy, never to label.")
    ] = False,
    sheet: output.Sheet = None,
    task_column: output.TaskColumn = None,
    label_column: output.LabelColumn = None,
) -> None:
    """Add labels that are known to be right."""
    columns = output.column_mapping(task=task_column, label=label_column)
    import_file(
        find_campaign(slug),
        "gold",
        file,
        question=question,
        hold_out=hold_out,
        sheet=sheet,
        columns=columns,
    )


def import_workers(
    slug: str,
    file: File,
    sheet: output.Sheet = None,
    worker_column: output.WorkerColumn = None,
    leaning_column: output.LeaningColumn = None,
) -> None:
    """Add workers' stated leanings and other attributes."""
    columns = output.column_mapping(worker=worker_column, leaning=leaning_column)
    import_file(find_campaign(slug), "workers", file, sheet=sheet, columns=columns)


def list_imports(slug: str) -> None:
    """List a campaign's imports, newest first."""
    for job in find_campaign(slug).imports.all():
        state = "undone" if job.is_undone and job.state == "succeeded" else job.state
        typer.echo(f"{job.pk}\t{job.what}\t{state}\t{job.file_name}")


def undo_import(
    slug: str,
    import_id: Annotated[int, typer.Argument(metavar="IMPORT")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
) -> None:
    """Remove what an import added and restore what it replaced. Workers' answers stay."""
    from annotation.errors import InputError, NotFound
    from annotation.services import importing
    from annotation.services.background import performing

    if (job := find_campaign(slug).imports.filter(pk=import_id).first()) is None:
        raise NotFound(f"There is no import {import_id}. `labelhub campaign imports` lists them.")
    if dry_run:
        effects = importing.preview_undo(job)
    else:
        importing.undo(job)
        performing.wait_for(job)
        if job.error:
            raise InputError(job.error)
        effects = job.summary["undone"]
    output.note(f"Undoing the import of {job} would do this." if dry_run else f"Undid {job}.")
    for sentence in importing.describe_undo(effects):
        output.note(sentence)


def column_options(params: dict[str, Any]) -> dict[str, str]:
    """Gather a command's `--ROLE-column` options."""
    options = {name: value for name, value in params.items() if name.endswith("_column")}
    return output.column_mapping(**{n.removesuffix("_column"): v for n, v in options.items()})


def import_file(campaign: "Campaign", what: str, file: Path, **options: object) -> None:
    from annotation.services import importing

    with output.naming(file):
        summary = importing.import_now(campaign, what, file, **those_given(**options))
    for sentence in importing.describe(summary):
        output.note(sentence)
    if summary["warnings"] or summary["changes"]:
        output.note(f"To undo it: labelhub campaign undo-import {campaign.slug} {summary['id']}")
