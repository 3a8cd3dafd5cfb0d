"""One row for each worker: their tallies, and what the latest runs learned about them."""

from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Count, Q

from aggregation.diagnostics import VERDICTS
from aggregation.diagnostics.grounding import grounded
from aggregation.methods.dla import rates_and_weights
from annotation.errors import InputError
from annotation.models import Campaign, Question, Run, Worker
from annotation.queries import results, scans, votes

TRAITS = ("lean", "discrimination", "confirmation_bias", "side")
ESTIMATES = [f"{trait}{end}" for trait in TRAITS for end in ("", "_low", "_high")]

# The figures of a smaller group could tell a viewer what one person stated.
SMALLEST_GROUP_FOR_VIEWERS = 5

FILTERS = {
    "flagged": "Any verdict",
    **VERDICTS,
    "biased": "Clear confirmation bias",
    "excluded": "Excluded",
}
# Each may have a minus sign before it.
SORTS = (
    "worker",
    "votes",
    "abstention_rate",
    "first_rate",
    "second_rate",
    "dla_first_weight",
    "dla_second_weight",
    *TRAITS,
    "verdict",
)


def worker_table(
    question: Question, *, identified: bool = False, only: Worker | None = None
) -> pd.DataFrame:
    """Return a row for every worker, or `only` one, indexed and sorted by row id.

    worker                   the pseudonym; if `identified`, the outside id where there is one
    pseudonym, excluded
    first_votes, second_votes, votes (their sum), abstentions, abstention_rate
    first_rate, second_rate  the share of their votes that went to each label
    dla_first_weight, dla_second_weight      one minus that share
    ESTIMATES, verdict, evidence, biased, copy_group     from the latest diagnostics
    leaning                  as stated, and only if `identified`

    What no run has estimated is NaN, or "" for the verdict and the evidence.
    """
    campaign, stored = question.campaign, ["id", "pseudonym"]
    personal = ["outside_id", "leaning"] if identified else []
    rows = campaign.workers.filter(pk=only.pk) if only else campaign.workers.all()
    table = scans.table(rows, stored + personal).set_index("id").sort_index()
    table = table.astype({"pseudonym": "str"})
    counts = question.answer_counts.filter(worker=only) if only else question.answer_counts.all()
    for name, code in (("first_votes", 0), ("second_votes", 1), ("abstentions", -1)):
        given = scans.table(counts.filter(label=code), ["worker_id", "count"]).astype("int64")
        table[name] = given.set_index("worker_id")["count"].reindex(table.index, fill_value=0)
    table.insert(0, "worker", table["pseudonym"])
    if identified:
        outside = table.pop("outside_id").astype("str")
        table["worker"] = outside.where(outside != "", table["pseudonym"])
        table["leaning"] = table["leaning"].astype(float)
    table["excluded"] = table.index.isin(votes.excluded_workers(campaign))
    table = table.join(rates(table))
    table["abstention_rate"] = table["abstentions"] / (table["votes"] + table["abstentions"])

    diagnostics = results.latest_of_kind(question, Run.Kind.DIAGNOSTICS)
    stored_results = results.worker_results(diagnostics) if diagnostics else pd.DataFrame()
    found = stored_results.reindex(
        index=table.index, columns=[*ESTIMATES, "verdict", "evidence", "biased", "copy_group"]
    )
    found["biased"] = found["biased"].eq(True)
    found["copy_group"] = found["copy_group"].astype("float64").fillna(0).astype("int64")
    for name in ("verdict", "evidence"):
        found[name] = found[name].astype("str").fillna("")
    return pd.concat([table, found], axis="columns")


def learned_by(run: Run) -> pd.DataFrame:
    """Return a run's worker results, with sides and bias only as the diagnostics bear them out.

    Before any diagnostics have run, and for an earlier edition's run, they are given as fitted.
    """
    learned = results.worker_results(run)
    if run.is_of_earlier_edition:
        return learned
    is_diagnosis = run.kind == Run.Kind.DIAGNOSTICS
    diagnostics = (
        run if is_diagnosis else results.latest_of_kind(run.question, Run.Kind.DIAGNOSTICS)
    )
    return grounded(learned, results.worker_results(diagnostics)) if diagnostics else learned


def copy_groups(crowd: dict[str, Any], table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the diagnostics' groups of copies, with the `members` that a `worker_table` has."""
    names = table["worker"].to_dict()
    return [
        group | {"members": [(pk, names[pk]) for pk in group["workers"] if pk in names]}
        for group in crowd.get("copy_groups", [])
    ]


def rates(tallies: pd.DataFrame) -> pd.DataFrame:
    """Work out workers' votes, voting rates and DLA weights from their stored tallies."""
    counts = tallies[["first_votes", "second_votes"]].to_numpy("int64")
    names = ["first_rate", "second_rate", "dla_first_weight", "dla_second_weight"]
    table = pd.DataFrame(np.hstack(rates_and_weights(counts)), tallies.index, names)
    return table[counts.any(axis=1)].reindex(tallies.index).assign(votes=counts.sum(axis=1))


def select(
    table: pd.DataFrame, *, search: str = "", only: str = "", sort: str = "-votes"
) -> pd.DataFrame:
    """Return the rows of a `worker_table` that match, in order. `only` is a key of FILTERS."""
    if only and only not in FILTERS:
        raise InputError(f"There is no filter {only!r}. Use {', '.join(FILTERS)}.")
    column = sort.removeprefix("-")
    if column not in SORTS:
        raise InputError(f"Workers cannot be sorted by {sort!r}. Use {', '.join(SORTS)}.")
    if only in ("biased", "excluded"):
        table = table[table[only]]
    elif only:
        table = table[table["verdict"].isin(VERDICTS if only == "flagged" else [only])]
    if search:
        scans.check_search(search)
        names = table["worker"] + " " + table["pseudonym"]
        table = table[names.str.contains(search, case=False, regex=False)]
    keys = table[column].replace("", np.nan) if column == "verdict" else table[column]
    return table.loc[keys.sort_values(ascending=column == sort, kind="stable").index]


def has_small_group(campaign: Campaign) -> bool:
    sizes = campaign.workers.filter(vote_count__gt=0).aggregate(
        **{end: Count("pk", filter=Q(**{f"leaning__{end}": 0.5})) for end in ("lt", "exact", "gt")}
    )
    return any(0 < size < SMALLEST_GROUP_FOR_VIEWERS for size in sizes.values())
