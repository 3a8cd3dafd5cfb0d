"""`labelhub simulate`, which redraws the confirmation-bias paper's studies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labelhub.cli import output as shared
from labelhub.cli.aggregate import _refuse_to_overwrite

if TYPE_CHECKING:
    from aggregation.simulation.studies import Trial

DEFAULT_METHODS = ("confirmation-bias", "auto", "majority", "dla", "dawid-skene", "glad")


def simulate(
    study: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="bias, values, a or workers. Can be repeated."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A method to compare, or 'all'. Can be repeated."),
    ] = None,
    votes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Real votes to draw workers from. Needs --truth."),
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Their true labels (task, label).")
    ] = None,
    preferred_label: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="In --votes, the label given to what one agrees with."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=2, help="Crowds drawn for each point.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The first crowd's seed.")] = 0,
    plots: Annotated[
        Path, typer.Option(metavar="FOLDER", file_okay=False, help="Where the plots go.")
    ] = Path("plots"),
    output: shared.Output = None,
) -> None:
    """Compare methods on simulated crowds. To choose a number of votes, use `labelhub plan`."""
    import pandas as pd

    from aggregation import METHODS, InputError
    from aggregation.simulation.plots import plot_study
    from aggregation.simulation.studies import STUDIES, run_study

    _refuse_to_overwrite([votes, truth], [output])
    studies = _choose(study or list(STUDIES), list(STUDIES), "--study")
    methods = _choose(method or list(DEFAULT_METHODS), list(METHODS), "--method")
    crowd = _read_crowd(votes, truth, preferred_label)
    try:
        plots.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {plots}: {error.strerror}.") from error

    tables = []
    for name in studies:
        tables.append(run_study(name, methods, repeats=repeats, seed=seed, crowd=crowd))
        source = f"votes from {votes.name}" if votes and name == "workers" else "simulated votes"
        path = plots / f"{name}.png"
        plot_study(tables[-1], source).savefig(path)
        shared.note(f"{STUDIES[name].title}, on {source}: {path}")
    if crowd is None or studies != ["workers"]:
        shared.note(
            "Simulated workers err independently and real ones together, so these accuracies only "
            "compare methods. To choose a number of votes, run labelhub plan on a pilot."
        )
    shared.write_output(pd.concat(tables, ignore_index=True).round(4), output)


def _choose(names: list[str], known: list[str], option: str) -> list[str]:
    if unknown := [name for name in names if name not in [*known, "all"]]:
        problem = f"there is no {unknown[0]!r}. Choose from: {', '.join(known)}, all"
        raise typer.BadParameter(problem, param_hint=option)
    return known if "all" in names else list(dict.fromkeys(names))


def _read_crowd(votes: Path | None, truth: Path | None, preferred: str | None) -> "Trial | None":
    from aggregation import InputError
    from aggregation.files import read_gold, read_votes
    from aggregation.files.labels import spelled_as

    if votes is None and truth is None and preferred is None:
        return None
    if votes is None or truth is None:
        raise typer.BadParameter("real votes need both --votes and --truth")
    with shared.naming(votes):
        reading = read_votes(votes)
    shared.note_reading(reading, "votes")
    seen = sorted(reading.table["label"].dropna().unique())
    preferred = preferred and spelled_as(preferred, seen)
    if preferred and preferred not in seen:
        raise InputError(f"'{preferred}' is not one of the labels ({', '.join(seen)}).")
    with shared.naming(truth):
        known = read_gold(truth, labels=seen if len(seen) > 1 else None).table
    return reading.table, known.set_index("task")["label"], preferred
