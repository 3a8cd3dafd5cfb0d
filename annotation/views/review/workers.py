"""The crowd as a whole, and one worker's page."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotation.models import Campaign, Run, Vote, Worker
from annotation.queries import conduct, labels, results, workers
from annotation.queries.access import Role
from annotation.views.base import CampaignRequest, campaign_page, page
from annotation.views.review import charts, common
from annotation.views.review.freshness import freshness


@campaign_page(get=Role.VIEWER)
def worker_list(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    question = common.question_of(request)
    table = workers.worker_table(question, identified=common.sees_identities(request))
    chosen = common.choices(request, sort="-votes")
    shown, rows = common.page_of_table(request, workers.select(table, **chosen))
    diagnostics = results.latest_of_kind(question, Run.Kind.DIAGNOSTICS)
    crowd = diagnostics.summary if diagnostics else {}
    hides_groups = not common.sees_identities(request) and workers.has_small_group(campaign)
    return page(
        request,
        "annotation/review/workers.html",
        question=question,
        total=len(table),
        crowd=crowd,
        flagged=int((table["verdict"] != "").sum()),
        map=charts.worker_map(table),
        biased=int(table["biased"].sum()),
        bias=charts.bias_plot(table) if crowd.get("sides_inferred") else None,
        copy_groups=workers.copy_groups(crowd, table),
        groups=[] if hides_groups else _by_side(crowd.get("group_votes", [])),
        button_order=conduct.share_by_button_order(question),
        filters=workers.FILTERS,
        freshness=freshness(question, diagnostics),
        page=shown,
        rows=rows,
        **chosen,
    )


@campaign_page(get=Role.VIEWER)
def worker_page(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    worker = get_object_or_404(campaign.workers, pk=pk)
    question = common.question_of(request)
    diagnostics = results.latest_of_kind(question, Run.Kind.DIAGNOSTICS)
    run = common.shown_run(request, question)
    habits = conduct.conduct_of(question, worker)
    shown = common.page_of(
        request, worker.votes.filter(question=question).order_by("pk").values_list("pk", flat=True)
    )
    answers = Vote.objects.filter(pk__in=list(shown)).select_related("item").order_by("pk")
    items = [vote.item_id for vote in answers]
    outcomes = (
        labels.outcomes(labels.labels_by_run([run], items)[run.pk])
        if run
        else common.live_outcomes(question, items)
    )
    return page(
        request,
        "annotation/review/worker.html",
        question=question,
        worker=worker,
        name=common.name_of(request, worker),
        row=workers.worker_table(question, only=worker).to_dict("records")[0],
        crowd=diagnostics.summary if diagnostics else {},
        run=run,
        conduct=habits,
        drift=charts.drift_plot(habits.stretches) if habits and habits.stretches else None,
        checks=_attention_checks(campaign, worker),
        personal=_personal(campaign, worker) if common.sees_identities(request) else [],
        exclusion=worker.exclusions.filter(undone_at=None).first(),
        freshness=freshness(question, diagnostics, [run]),
        page=shown,
        answers=[(vote, outcomes.get(vote.item_id)) for vote in answers],
    )


def _by_side(rows: list[dict[str, Any]]) -> list[tuple[str, list[dict[str, Any]]]]:
    sides: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        sides.setdefault(row["side"], []).append(row)
    return list(sides.items())


def _attention_checks(campaign: Campaign, worker: Worker) -> list[dict[str, Any]]:
    texts = {check["id"]: check["text"] for check in campaign.attention_checks}
    return [
        result | {"text": texts.get(name, "A check that has been removed")}
        for name, result in worker.check_results.items()
        if result["kind"] == "attention"
    ]


def _personal(campaign: Campaign, worker: Worker) -> list[tuple[str, Any]]:
    """What only editors may see of a worker."""
    questions = {question["id"]: question["text"] for question in campaign.survey}
    facts: list[tuple[str, Any]] = [*worker.attributes.items()]
    if worker.leaning is not None:
        facts.append(("Stated leaning, from 0 (left) to 1 (right)", f"{worker.leaning:.2f}"))
    facts += [(questions.get(name, name), answer) for name, answer in (worker.survey or {}).items()]
    return facts
