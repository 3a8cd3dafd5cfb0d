"""One row for each group on each item: its soft label, where that gives nobody away."""

from collections.abc import Iterator

import pandas as pd

from annotation.exports import columns
from annotation.models import Question, Run
from annotation.queries import sql
from annotation.queries.reviewing import groups, results


def group_rows(question: Question, run: Run) -> Iterator[pd.DataFrame]:
    items = question.campaign.items.filter(is_hidden=False)
    tasks = sql.frame(items, ["id", "task"]).set_index("id")["task"].astype("str")
    cells = groups.cells(run)
    cells = cells[cells.index.isin(tasks.index)]
    cells = cells.assign(task=tasks.reindex(cells.index).array).reset_index(drop=True)
    table = pd.DataFrame(
        {
            "task": cells["task"],
            "group": columns.named(groups.group_names(run), cells["group"]),
            "voters": cells["voters"],
            **{f"share_{label}": cells[f"share_{n}"] for n, label in enumerate(question.labels)},
            **{name: cells[name] for name in ("rank", "gap", "p_value")},
            **{
                name: columns.named(question.labels, cells[name])
                for name in ("label", "weighted_label")
            },
            "attribute": run.parameters["attribute"],
            "stale": bool(results.stale_because(question, run)),
            "run": run.pk,
        }
    )
    yield columns.marked(question.campaign, table)
