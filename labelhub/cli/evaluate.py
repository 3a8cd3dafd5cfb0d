"""`labelhub evaluate`: does debiasing help a model that learns from the labels?"""

from pathlib import Path
from typing import Annotated

import typer

from labelhub.cli import output as shared
from labelhub.cli.aggregate import Labels, Votes, _refuse_to_overwrite

DEFAULT_METHODS = ("majority", "dla", "auto")


def evaluate(
    votes: Votes,
    items: Annotated[Path, typer.Option(metavar="FILE", help="The text or sketch of each item.")],
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="True labels to score against. No method sees them."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"A method to compare. Can be repeated. Default: {', '.join(DEFAULT_METHODS)}.",
        ),
    ] = None,
    labels: Labels = None,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="The labels are a scale, in the order of --labels.")
    ] = False,
    preferred_label: shared.PreferredLabel = None,
    output: shared.Output = None,
    layout: shared.Layout = None,
    sheet: shared.Sheet = None,
    task_column: shared.TaskColumn = None,
    worker_column: shared.WorkerColumn = None,
    label_column: shared.LabelColumn = None,
    text_column: shared.TextColumn = None,
    strokes_column: shared.StrokesColumn = None,
) -> None:
    """Train a classifier on each method's labels, and compare how well they do."""
    from rich.console import Console
    from rich.progress import Progress

    import aggregation
    from aggregation import evaluation, files
    from aggregation.files.items import SIDES
    from aggregation.files.labels import spelled_as

    _refuse_to_overwrite([votes, items, truth], [output])
    classes = shared.split_labels(labels)
    with shared.naming(items):
        columns = shared.column_mapping(text=text_column, strokes=strokes_column)
        described = files.read_items(items, columns=columns)
        if described.columns.keys() & SIDES:
            raise aggregation.InputError("The classifier learns from single items, not from pairs.")
    shared.note_reading(described, "items")
    with shared.naming(votes):
        columns = shared.column_mapping(task=task_column, worker=worker_column, label=label_column)
        cast = files.read_votes(
            votes,
            labels=classes,
            layout=layout,
            sheet=sheet,
            columns=columns,
            items=described.table,
        )
    shared.note_reading(cast, "votes")
    seen = classes or sorted(cast.table["label"].dropna().unique())
    true_labels = None
    if truth is not None:
        with shared.naming(truth):
            known = files.read_gold(truth, labels=seen if len(seen) > 1 else None)
        shared.note_reading(known, "true labels")
        true_labels = known.table.set_index("task")["label"]

    options = {
        "preferred_label": preferred_label and spelled_as(preferred_label, seen),
        "ordered": ordered,
    }
    verdicts = {}
    for name in method or DEFAULT_METHODS:
        takes = aggregation.create(name).parameters()
        given = {option: value for option, value in options.items() if value and option in takes}
        verdicts[name] = aggregation.create(name, labels=classes, **given).fit_predict(cast.table)

    table = described.table.set_index("task")
    contents = table["strokes" if "strokes" in table else "text"]
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        job = bar.add_task("Training classifiers", total=1)
        scores = evaluation.evaluate(
            contents, verdicts, true_labels, progress=lambda done: bar.update(job, completed=done)
        )
    shared.write_output(scores.round(4), output)
