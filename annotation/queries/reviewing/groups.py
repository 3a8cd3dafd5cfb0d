"""Stored comparisons of groups of workers."""

import pandas as pd
from django.db.models import QuerySet

from annotation.errors import NotFound
from annotation.models import Question, Run
from annotation.queries.reviewing import attributes, results

# A summary lists these for each group, as `shares`, `lows` and `highs`.
OF_EACH_LABEL = ("share", "low", "high")


def comparisons(question: Question) -> QuerySet[Run]:
    """Return the comparisons in any state, newest first."""
    return question.runs.filter(kind=Run.Kind.GROUPS)


def newest_by_attribute(question: Question) -> dict[str, Run]:
    newest: dict[str, Run] = {}
    for run in comparisons(question).filter(state=Run.State.SUCCEEDED):
        newest.setdefault(run.parameters["attribute"], run)
    return newest


def newest(question: Question, attribute: str | None = None) -> Run:
    """Return the last finished comparison, by this attribute if one is named."""
    known = newest_by_attribute(question)
    name = attributes.among(known, attribute) if attribute else next(iter(known), "")
    if name not in known:
        by = f" by {attribute!r}" if attribute else ""
        raise NotFound(f"No comparison of groups{by} has finished yet. Start one first.")
    return known[name]


def group_names(run: Run) -> list[str]:
    """Name the groups by position. The last stands for an item's voters who are not shown apart."""
    return [*(group["group"] for group in run.summary["groups"]), run.summary["rest"]]


def group_table(run: Run) -> pd.DataFrame:
    """Return the groups with a column for each figure, as `aggregation.compare_groups` does."""
    table = pd.DataFrame(run.summary["groups"])
    first = pd.concat([table.pop(name) for name in ("group", "workers", "weight")], axis="columns")
    lists = {name: table.pop(f"{name}s") for name in OF_EACH_LABEL}
    by_label = {
        f"{name}_{label}": lists[name].str[code]
        for code, label in enumerate(run.question.labels)
        for name in OF_EACH_LABEL
    }
    return pd.concat(
        [first, pd.DataFrame(by_label), table.sort_index(axis="columns")], axis="columns"
    )


def cells(run: Run) -> pd.DataFrame:
    """Return a row for each group's votes on an item, where they may be shown, by item id.

    Columns: `group` (its position), `voters`, `share_0` and so on, and the item's own: `rank`,
    `gap` and `p_value` if it was tested, and the positions `label` and `weighted_label` if it
    `is_changed`.
    """
    return results.item_results(run).sort_values("group").sort_index(kind="stable")


def items_of(table: pd.DataFrame) -> pd.DataFrame:
    """Keep of `cells` one row for each item."""
    own = ["rank", "gap", "p_value", "is_changed", "label", "weighted_label"]
    return table.loc[~table.index.duplicated(), own]


def soft_labels(run: Run, table: pd.DataFrame, item: int) -> list[dict[str, object]]:
    """List one item's `cells`."""
    names, rows = group_names(run), table.loc[item:item]
    by_group = rows.filter(like="share_").to_numpy().tolist()
    return [
        {"group": names[group], "voters": voters, "shares": shares}
        | {"votes": [round(share * voters) for share in shares]}
        for group, voters, shares in zip(rows["group"], rows["voters"], by_group, strict=True)
    ]
