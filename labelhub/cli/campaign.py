"""`labelhub campaign`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from labelhub.cli import output

if TYPE_CHECKING:
    from annotation.models import Campaign, Run

app = typer.Typer(help="Create, fill, open, close and export campaigns.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(exists=True, metavar="FILE")]
Count = Annotated[int | None, typer.Option(min=1, metavar="N")]
Wait = Annotated[bool, typer.Option("--wait", help="Return when the results are ready.")]
QuestionName = Annotated[
    str | None, typer.Option(metavar="NAME", help="A question's short name. Default: the first.")
]

# What a question is made of.
Name = Annotated[str | None, typer.Option(help="The question's short name. Default: q1, q2, ...")]
Ordered = Annotated[bool, typer.Option("--ordered", help="The labels are a scale, low to high.")]
Pair = Annotated[
    bool, typer.Option("--pair", help="The first label favours side A of a pair, and the last B.")
]
Taste = Annotated[bool, typer.Option("--taste", help="The question has no right answer.")]
Reason = Annotated[
    Literal["none", "optional", "required"] | None, typer.Option(help="Ask for a written reason.")
]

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


@app.callback()
def prepare() -> None:
    from labelhub import startup

    startup.prepare()


@app.command()
@output.with_options(ITEMS_READING)
def create(
    slug: str,
    template: Annotated[
        str | None,
        typer.Option(
            help="opinion-vs-factual, opinion-scale, rating-scale, pairwise-preference "
            "or sketch-inspiration."
        ),
    ] = None,
    question: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    labels: Annotated[str | None, typer.Option(metavar="A,B,...")] = None,
    name: Name = None,
    ordered: Ordered = False,
    pair: Pair = False,
    preferred_label: output.PreferredLabel = None,
    taste: Taste = False,
    reason: Reason = None,
    context: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN[:markdown]",
            help="A column of the items that workers see with the text. Can be repeated.",
        ),
    ] = None,
    content_warning: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Shown before each item, with a way to skip.")
    ] = None,
    title: str | None = None,
    owner: Annotated[str | None, typer.Option(metavar="USER")] = None,
    items: Annotated[Path | None, typer.Option(exists=True, metavar="FILE")] = None,
    votes_per_item: Count = None,
    vote_budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Votes in all, spent where they help most."),
    ] = None,
    least_votes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For each item, with a budget.")
    ] = None,
    most_votes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For each item, with a budget.")
    ] = None,
    stop_confidence: Annotated[
        float | None,
        typer.Option(metavar="P", help="With a budget, a label this sure gets no more votes."),
    ] = None,
    uses_text: Annotated[
        bool | None,
        typer.Option(
            "--use-text/--no-use-text",
            help="Let the items' text inform the labels. Default: with a budget.",
        ),
    ] = None,
    items_per_worker: Count = None,
    **reading: Any,
) -> None:
    """Create a draft from a template, or from a question and its labels."""
    from annotation.errors import InputError
    from annotation.queries.collecting import budget
    from annotation.services.setup import campaigns, consequences, presets, removal, sharing

    if not template and not (question and labels):
        raise typer.BadParameter("give --template, or both --question and --labels")
    if vote_budget and votes_per_item:
        raise typer.BadParameter("give --vote-budget or --votes-per-item, and not both")
    if not vote_budget and (least_votes or most_votes or stop_confidence is not None):
        raise typer.BadParameter(
            "--least-votes, --most-votes and --stop-confidence need --vote-budget"
        )
    given = _given(
        question=question,
        **_answering(labels, ordered, pair, preferred_label, taste, reason),
        context_fields=[_context_field(column) for column in context] if context else None,
        content_warning=content_warning,
        title=title,
        owner=sharing.find_user(owner) if owner else None,
        votes_per_item=votes_per_item,
        vote_budget=vote_budget,
        least_votes=least_votes,
        most_votes=most_votes,
        stop_confidence=stop_confidence,
        uses_text=uses_text,
        items_per_worker=items_per_worker,
    )
    if name:
        given["questions"] = [{"name": name, "stored_name": "q1"}]
    campaign = campaigns.create(slug, template=template, **given)
    if items:
        try:
            _import(campaign, "items", items, sheet=reading["sheet"], columns=_columns(reading))
            if problem := budget.lack_of_votes(campaign):
                raise InputError(problem)
        except BaseException:
            removal.delete_campaign(campaign)
            raise
    output.note(f"Created the draft {slug}.")
    offered = presets.PRESETS[template]["labels"] if template else []
    if sentence := consequences.outdated_wording(campaign, offered):
        output.note(sentence)


@app.command()
def add_question(
    slug: str,
    question: Annotated[str, typer.Option(metavar="TEXT")],
    labels: Annotated[str, typer.Option(metavar="A,B,...")],
    name: Name = None,
    ordered: Ordered = False,
    pair: Pair = False,
    preferred_label: output.PreferredLabel = None,
    taste: Taste = False,
    reason: Reason = None,
) -> None:
    """Ask one more question about every item, and print its short name."""
    from annotation.services.locking import locked
    from annotation.services.setup import campaigns

    answering = _answering(labels, ordered, pair, preferred_label, taste, reason)
    with locked(_find(slug)) as campaign:
        kept = [{"name": asked.name} for asked in campaign.asked]
        campaigns.update(
            campaign, questions=[*kept, _given(name=name, wording=question, **answering)]
        )
    typer.echo(campaign.asked[-1].name)


@app.command()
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
    sheet, columns = reading["sheet"], _columns(reading)
    _import(_find(slug), "items", file, question=question, sheet=sheet, columns=columns)


@app.command()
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
    _import(
        _find(slug), "votes", file, question=question, layout=layout, sheet=sheet, columns=columns
    )


@app.command()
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
    _import(
        _find(slug),
        "gold",
        file,
        question=question,
        hold_out=hold_out,
        sheet=sheet,
        columns=columns,
    )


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


@app.command("imports")
def list_imports(slug: str) -> None:
    """List a campaign's imports, newest first."""
    for job in _find(slug).imports.all():
        state = "undone" if job.is_undone and job.state == "succeeded" else job.state
        typer.echo(f"{job.pk}\t{job.what}\t{state}\t{job.file_name}")


@app.command()
def undo_import(
    slug: str,
    import_id: Annotated[int, typer.Argument(metavar="IMPORT")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
) -> None:
    """Remove what an import added and restore what it replaced. Workers' answers stay."""
    from annotation.errors import InputError, NotFound
    from annotation.services import importing
    from annotation.services.background import performing

    if (job := _find(slug).imports.filter(pk=import_id).first()) is None:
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


@app.command("open")
def open_campaign(slug: str) -> None:
    """Let workers in, and print their link, or each group's after its name."""
    from annotation.queries.collecting import quotas
    from annotation.services.setup import campaigns

    campaign = _find(slug)
    _change(campaign, campaigns.open)
    links = [f"{name}\t{link}" for name, link in quotas.links(campaign).items()]
    typer.echo("\n".join(links) or campaign.worker_link)


@app.command()
def pause(slug: str) -> None:
    """Hand out no more items until it is opened again."""
    from annotation.services.setup import campaigns

    _change(_find(slug), campaigns.pause)


@app.command()
def close(slug: str, wait: Wait = False) -> None:
    """Freeze the votes and compute the results."""
    from annotation.services.setup import campaigns
    from labelhub.cli import reports

    campaign = _find(slug)
    started = campaigns.close(campaign)
    output.note(f"Closed {slug}." if started else f"Closed {slug}. It has no votes to analyse.")
    reports.follow(started, wait=wait)


@app.command()
def run(
    slug: str,
    method: Annotated[str, typer.Option(metavar="NAME")],
    question: QuestionName = None,
    param: output.Parameters = None,
    wait: Wait = False,
) -> None:
    """Try a method on the campaign's votes. The result stays until you choose the run."""
    from annotation.services.reviewing import runs
    from labelhub.cli import reports

    parameters = output.parse_parameters(method, param)
    started = runs.start(_find(slug).question_named(question), method, parameters)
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
    from annotation.services.reviewing import runs
    from labelhub.cli import reports

    reports.follow(runs.refresh(_find(slug)), wait=wait)


@app.command()
def choose(
    slug: str,
    run_id: Annotated[int, typer.Argument(metavar="RUN")],
    question: Annotated[
        str | None, typer.Option(metavar="NAME", help="Refuse a run of any other question.")
    ] = None,
) -> None:
    """Make a run its question's result. Later refreshes keep its method and parameters."""
    from annotation.errors import InputError
    from annotation.services.reviewing import runs

    campaign = _find(slug)
    chosen = _find_run(campaign, run_id)
    if question and campaign.question_named(question) != chosen.question:
        raise InputError(
            f"Run {run_id} is of the question {chosen.question.name!r}, not {question!r}."
        )
    runs.choose(chosen)
    subject = f"{chosen.question.name} in {slug}" if len(campaign.asked) > 1 else slug
    output.note(f"Run {chosen.pk} ({chosen.method}) is the result of {subject}.")


@app.command()
def status(
    slug: str,
    question: QuestionName = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Show the state, questions, counts and runs."""
    from labelhub.cli.status import print_status

    print_status(_find(slug), question, as_json=as_json)


@app.command("list")
def list_campaigns() -> None:
    """List the campaigns, newest first."""
    from annotation.models import Campaign

    for campaign in Campaign.objects.all():
        typer.echo(f"{campaign.slug}\t{campaign.state}\t{campaign.item_count} items")


def _answering(
    labels: str | None,
    ordered: bool,
    pair: bool,
    preferred_label: str | None,
    taste: bool,
    reason: str | None,
) -> dict[str, Any]:
    """How a question is answered. A switch that is off leaves a template's setting as it is."""
    return {
        "labels": output.split_labels(labels),
        "is_ordered": ordered or None,
        "compares_pair": pair or None,
        "preferred_label": preferred_label,
        "has_right_answer": False if taste else None,
        "reason": reason,
    }


def _context_field(column: str) -> dict[str, str]:
    name = column.removesuffix(":markdown")
    return {"name": name, "format": "text" if name == column else "markdown"}


def _columns(params: dict[str, Any]) -> dict[str, str]:
    """Gather a command's `--ROLE-column` options."""
    options = {name: value for name, value in params.items() if name.endswith("_column")}
    return output.column_mapping(**{n.removesuffix("_column"): v for n, v in options.items()})


def _change(campaign: "Campaign", service: Callable[["Campaign"], object]) -> None:
    from annotation.services.setup import consequences

    with consequences.watching(campaign) as found:
        service(campaign)
        sentences = found().values()
    for sentence in sentences:
        output.note(sentence)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _find(slug: str) -> "Campaign":
    from annotation.errors import NotFound
    from annotation.models import Campaign
    from annotation.services import importing
    from annotation.services.setup import campaigns

    campaign = Campaign.objects.filter(slug=slug).first()
    if campaign is None:
        raise NotFound(f"There is no campaign {slug!r}. `labelhub campaign list` shows them all.")
    importing.finish_interrupted(campaign.imports.all())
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
        summary = importing.import_now(campaign, what, file, **_given(**options))
    for sentence in importing.describe(summary):
        output.note(sentence)
    if summary["warnings"] or summary["changes"]:
        output.note(f"To undo it: labelhub campaign undo-import {campaign.slug} {summary['id']}")
