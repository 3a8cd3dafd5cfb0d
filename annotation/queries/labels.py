"""A run's labels beside the majority's, searched, filtered and sorted."""

import io
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import F

from annotation.errors import InputError
from annotation.models import Campaign, Result, Run
from annotation.queries import results, scans
from annotation.queries.votes import NO_LABEL

# A label with a lower probability than this counts as uncertain.
CONFIDENT = 0.7

# The first that applies is an item's status.
STATUSES = CHECKED, NO_VOTES, TIED, LABELLED = "checked", "no votes", "tied", "labelled"

FILTERS = {
    "ties": "Ties",
    "low-confidence": "Low confidence",
    "differs": "Differs from the majority",
    "flipped": "Flipped by the method",
    "settled": "Ties that it settled",
    "methods-disagree": "Methods disagree",
    "checked": "Checked",
    "first": "The first label",
    "second": "The second label",
}
# Each may have a minus sign before it. "item" is the order in which items were added.
SORTS = ("item", "label", "majority", "probability", "votes")

_UNSEEN: dict[str, Any] = {
    "label": NO_LABEL,
    "checked": False,
    **dict.fromkeys(["first_votes", "second_votes", "abstentions"], 0),
}


def label_table(
    campaign: Campaign, run: Run, *, search: str = "", only: str = "", sort: str = "item"
) -> pd.DataFrame:
    """Return the run's `run_labels` that match, in order. `only` is a key of FILTERS.

    With "methods-disagree", each other method's label is in a column named after it.
    """
    if only and only not in FILTERS:
        raise InputError(f"There is no filter {only!r}. Use {', '.join(FILTERS)}.")
    if sort.removeprefix("-") not in SORTS:
        raise InputError(f"Labels cannot be sorted by {sort!r}. Use {', '.join(SORTS)}.")
    table = run_labels(run)
    if only == "methods-disagree":
        table = _disputed(campaign, run, table)
    elif only:
        table = table[_matches(table, only)]
    if search:
        table = table[table.index.isin(item_ids(campaign, search))]
    if sort == "item":
        return table
    name = sort.removeprefix("-")
    keys = table.index.to_numpy() if name == "item" else table[name].to_numpy()
    return table.iloc[np.argsort(-keys if sort.startswith("-") else keys, kind="stable")]


def run_labels(run: Run, items: Collection[int] | None = None) -> pd.DataFrame:
    """Return a run's `described` item results, or one row for each of these items."""
    return described(results.item_results(run), items)


def described(table: pd.DataFrame, items: Collection[int] | None = None) -> pd.DataFrame:
    """Add to `results.item_results` all that pages, the API and exports say of an item.

    `status` is one of STATUSES. `probability` is that of the item's label, and like the other
    two is NaN with no votes to go by. `votes` leaves out abstentions, and `majority` is the code
    of the label that most of the same votes went to, or NO_LABEL for a tie. Any of `items` that
    the run did not see has no votes.
    """
    if items is not None:
        wanted = pd.Index(np.asarray(items, np.int64))
        table = table.reindex(wanted).assign(
            **{name: table[name].reindex(wanted, fill_value=fill) for name, fill in _UNSEEN.items()}
        )
    first, second = table["first_votes"].to_numpy(), table["second_votes"].to_numpy()
    applies = [table["checked"], first + second == 0, table["label"] == NO_LABEL]
    status = pd.Categorical.from_codes(np.select(applies, [0, 1, 2], 3), pd.Index(STATUSES))
    share = np.where(status == NO_VOTES, np.nan, table["second_probability"])
    return table.assign(
        status=status,
        first_probability=1 - share,
        second_probability=share,
        probability=np.maximum(share, 1 - share),
        votes=first + second,
        majority=np.where(first == second, NO_LABEL, second > first).astype(np.int8),
    )


def labels_by_run(runs: Collection[Run], items: Collection[int]) -> dict[int, pd.DataFrame]:
    """Return the `described` rows of a few items in several runs, by run id."""
    stored = _columns_of(runs, *_UNSEEN, "second_probability")
    return {pk: described(table[table.index.isin(items)], items) for pk, table in stored.items()}


def other_methods(campaign: Campaign, run: Run | None) -> list[Run]:
    """Return the runs that pages show beside this one."""
    by_method = results.runs_by_method(campaign).values()
    return [other for other in by_method if not run or other.method != run.method]


def item_ids(campaign: Campaign, search: str = "") -> np.ndarray:
    """Return, in order, the row ids of the items whose id or text holds `search`."""
    items = campaign.items.all()
    if search:
        items = items.filter(scans.containing(search, "text", "task"))
    return np.sort(scans.integers(items, F("pk")))


def is_uncertain(table: pd.DataFrame) -> pd.Series:
    """Mark the rows of `run_labels` that have no label, or a low probability."""
    return ~(table["probability"] >= CONFIDENT)


def _columns_of(runs: Collection[Run], *columns: str) -> dict[int, pd.DataFrame]:
    """Return some columns of several runs' item results, by run id, in one query."""
    stored = Result.objects.filter(run__in=runs).values_list("run", "items")
    return {pk: pd.read_parquet(io.BytesIO(data), columns=list(columns)) for pk, data in stored}


def _matches(table: pd.DataFrame, only: str) -> pd.Series:
    differs, is_labelled = table["label"] != table["majority"], table["status"] == LABELLED
    return {
        "ties": table["status"] == TIED,
        "low-confidence": is_uncertain(table),
        "differs": differs,
        "flipped": is_labelled & differs & (table["majority"] != NO_LABEL),
        "settled": is_labelled & (table["majority"] == NO_LABEL),
        "checked": table["checked"],
        "first": table["label"] == 0,
        "second": table["label"] == 1,
    }[only]


def _disputed(campaign: Campaign, run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """Keep the items that got both labels. A tie disagrees with neither."""
    others = other_methods(campaign, run)
    stored = _columns_of(others, "label")
    by_method = {
        other.method: stored[other.pk]["label"].reindex(table.index, fill_value=NO_LABEL)
        for other in others
    }
    codes = np.array([table["label"], *by_method.values()])
    # The majority of the run's own votes has its column already.
    by_method.pop("majority", None)
    return table.assign(**by_method)[(codes == 0).any(axis=0) & (codes == 1).any(axis=0)]
