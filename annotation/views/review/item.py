"""The page that explains one item's label."""

from typing import Any

import numpy as np
import pandas as pd
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

import aggregation
from annotation.models import Campaign
from annotation.queries import explanation, labels, votes
from annotation.queries.access import Role
from annotation.views.base import CampaignRequest, campaign_page, page
from annotation.views.review import common
from annotation.views.review.freshness import freshness


@campaign_page(get=Role.VIEWER)
def item_page(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    item = get_object_or_404(campaign.items, pk=pk)
    run = common.shown_run(request)
    runs = [*filter(None, [run]), *labels.other_methods(campaign, run)]
    tables = labels.labels_by_run(runs, [item.pk])
    outcomes = [tables[one.pk].to_dict("records")[0] | {"run": one} for one in runs]
    explained = explanation.explain(item, run) if run else None
    shown, rows = _page_of_answers(request, explanation.answers(item, explained))
    return page(
        request,
        "annotation/review/item.html",
        item=item,
        columns=[(name, value) for name, value in (item.columns or {}).items() if value],
        run=run,
        outcomes=outcomes,
        outcome=outcomes[0] if run else None,
        tally=outcomes[0] if run else item,
        explanation=explained,
        method=aggregation.METHODS[run.method] if run else None,
        freshness=freshness(campaign, run, runs),
        page=shown,
        rows=rows,
    )


def _page_of_answers(request: CampaignRequest, table: pd.DataFrame) -> tuple[Any, list[Any]]:
    """Page through the answers, the heaviest first, each with a bar toward the label it helps."""
    table = table.sort_values("weight", ascending=False, kind="stable")
    table["push"] = table["weight"] * (2 * table["label"] - 1) / table["weight"].abs().max()
    shown, rows = common.page_of_table(request, table)
    workers = request.campaign.workers.in_bulk([row["pk"] for row in rows])
    excluded = set(votes.excluded_workers(request.campaign))
    for row in rows:
        row["name"] = common.name_of(request, workers[row["pk"]])
        row["excluded"] = row["pk"] in excluded
        row["is_left_out"] = row["label"] != votes.NO_LABEL and np.isnan(row["weight"])
        if not np.isnan(push := row["push"]):
            row["bar"] = {"x": f"{(1 + min(push, 0)) / 2:.1%}", "width": f"{abs(push) / 2:.1%}"}
    return shown, rows
