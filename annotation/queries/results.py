"""Which run is the campaign's result, which others its pages show, and their tables."""

import io

import pandas as pd

from aggregation import METHODS
from annotation.errors import Conflict, InputError, NotFound
from annotation.models import Campaign, Result, Run
from annotation.queries.inputs import Inputs


def result(campaign: Campaign) -> Run | None:
    """Return the run that the campaign's pages and default export use."""
    return adopted_runs(campaign).get(campaign.result_method)


def runs_by_method(campaign: Campaign) -> dict[str, Run]:
    return {run.method: run for run in campaign.runs.one_for_each_method()}


def adopted_runs(campaign: Campaign) -> dict[str, Run]:
    return {method: run for method, run in runs_by_method(campaign).items() if not run.is_trial}


def labels_run(campaign: Campaign, method: str | None = None, pk: int | None = None) -> Run:
    """Return the run with this id, or else the method's newest, or else the campaign's result."""
    runs = campaign.runs.labelled()
    if pk is not None:
        if (run := runs.filter(pk=pk).first()) is None:
            raise NotFound(f"Run {pk} has no labels in this campaign.")
        if method and method != run.method:
            raise InputError(f"Run {pk} used {run.method}, not {method}.")
        return run
    if method and method not in METHODS:
        raise NotFound(f"There is no method {method!r}. Use {', '.join(METHODS)}.")
    if run := runs.newest_of(method) if method else result(campaign):
        return run
    if not (known := runs_by_method(campaign)):
        raise NotFound("There are no results yet. They are computed when the campaign closes.")
    if method:
        raise NotFound(f"There are no results for {method!r}. There are for: {', '.join(known)}.")
    raise NotFound("There is no result yet. Refresh the results, or choose a run.")


def latest_of_kind(campaign: Campaign, kind: Run.Kind) -> Run | None:
    return campaign.runs.filter(kind=kind, state=Run.State.SUCCEEDED).first()


def stale_because(campaign: Campaign, run: Run) -> list[str]:
    """Name what has changed since the run. To ask about many runs, share one `Inputs`."""
    return Inputs(campaign).stale_because(run)


def item_results(run: Run) -> pd.DataFrame:
    """Return a row for each item that had answers or a gold label, indexed by item id.

    Columns: `label` (0, 1, or -1 for a tie), `second_probability`, the `first_votes`,
    `second_votes` and `abstentions` that the run counted, `checked` (it was given the item's gold
    label), and whatever else the method learned.
    """
    return _table(run, "items")


def worker_results(run: Run) -> pd.DataFrame:
    """Return a row for each worker who was counted, indexed and sorted by worker id.

    Columns: `first_weight` and `second_weight`, and whatever else the method learned. For a
    diagnostics run they are those of `aggregation.diagnose`.
    """
    return _table(run, "workers")


def baseline_results(preview: Run) -> pd.DataFrame:
    """Return the `item_results` of a preview's votes with its workers left in."""
    return _table(preview, "baseline")


def _table(run: Run, name: str) -> pd.DataFrame:
    if (data := Result.objects.values_list(name, flat=True).get(run=run)) is None:
        raise Conflict(f"Run {run.pk} has nothing on the same votes to compare with. Run it again.")
    return pd.read_parquet(io.BytesIO(data))
