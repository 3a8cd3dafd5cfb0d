"""What the review pages share: reading a request, and paging."""

from typing import Any

import pandas as pd
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.errors import InputError
from annotation.models import Campaign, Question, Run, Worker
from annotation.queries.reviewing import results, votes
from annotation.queries.setup.access import Role
from annotation.templatetags.labelhub import question_address
from annotation.views.base import CampaignRequest

PAGE_SIZE = 25


def question_of(request: CampaignRequest, *run_names: str) -> Question:
    """Return the question that the address names, or else that of its run, or else the first."""
    run = next(filter(None, map(request.GET.get, run_names or ["run"])), None)
    pk = whole_number(run, "A run") if run else None
    return results.question_for(request.campaign, request.GET.get("question"), pk)


def go_to(question: Question, name: str, *args: Any) -> HttpResponse:
    return redirect(question_address(question, name, *args))


def shown_run(request: CampaignRequest, question: Question) -> Run | None:
    """Return the run that the address names, by `run` or `method`, or else the result."""
    if method := request.GET.get("method"):
        return results.labels_run(question, method)
    return run_asked_for(request, question, "run") or results.result(question)


def run_asked_for(request: CampaignRequest, question: Question, name: str) -> Run | None:
    if not (text := request.GET.get(name)):
        return None
    return results.labels_run(question, pk=whole_number(text, "A run"))


def choices(request: HttpRequest, sort: str) -> dict[str, Any]:
    """Read a list's search, filter and order."""
    return {
        "search": request.GET.get("search", "").strip(),
        "only": request.GET.get("only", ""),
        "sort": request.GET.get("sort") or sort,
    }


def whole_number(text: str, what: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InputError(f"{what} must be a whole number.")
    return int(text)


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def page_of_table(request: HttpRequest, table: pd.DataFrame) -> tuple[Page[Any], list[Any]]:
    """Return the page asked for, and its rows as dictionaries with the index under `pk`."""
    page = page_of(request, range(len(table)))
    rows = table.iloc[list(page)]
    return page, rows.assign(pk=rows.index).to_dict("records")


def with_items(campaign: Campaign, rows: list[Any]) -> list[Any]:
    items = campaign.items.in_bulk([row["pk"] for row in rows])
    return [row | {"item": items[row["pk"]]} for row in rows if row["pk"] in items]


def live_outcomes(question: Question, items: list[int]) -> dict[int, dict[str, Any]]:
    """Stand in for `labels.outcomes` where there is no run, with the stored votes."""
    counts = votes.tallies(question, items).reindex(items, fill_value=0).to_numpy().tolist()
    return {
        pk: {"tally": tally, "abstentions": abstentions}
        for pk, (*tally, abstentions) in zip(items, counts, strict=True)
    }


def sees_identities(request: CampaignRequest) -> bool:
    return request.role >= Role.EDITOR


def name_of(request: CampaignRequest, worker: Worker) -> str:
    return str(worker) if sees_identities(request) else worker.pseudonym
