"""The models that have labelled the items, and how they measure up to the people."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from aggregation.auditing.alternative import FEWEST_ITEMS
from aggregation.auditing.estimates import ALPHA
from aggregation.auditing.report import EPSILON
from aggregation.groups.grouping import SMALLEST_GROUP
from annotation.errors import InputError
from annotation.models import Campaign, Question, Run
from annotation.queries.reviewing import attributes, audits, methods, predictions, results
from annotation.queries.setup.access import Role
from annotation.services.reviewing import runs
from annotation.services.setup import removal
from annotation.templatetags.labelhub import question_address
from annotation.views.base import CampaignRequest, ask_first, campaign_page, page
from annotation.views.review import common
from annotation.views.review.freshness import why_waiting


@campaign_page(get=Role.VIEWER, post=Role.EDITOR)
def models_page(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    question = common.question_of(request)
    if request.method == "POST":
        return redirect(question_address(question, "models", run=_start(request, question).pk))
    models, asked = predictions.counted(predictions.annotators(question)), audits.audits(question)
    if text := request.GET.get("run"):
        run: Run | None = get_object_or_404(asked, pk=common.whole_number(text, "A run"))
    else:
        run = asked.first() if models else None
    context: dict[str, Any] = {}
    if run and run.state == Run.State.SUCCEEDED:
        context = _findings(run.summary) | {"changed": results.stale_because(question, run)}
    offered = attributes.available(campaign) if models and common.sees_identities(request) else {}
    usual = {"epsilon": EPSILON, "attribute": next(iter(offered)) if len(offered) > 1 else ""}
    return page(
        request,
        "annotation/review/models.html",
        question=question,
        run=run,
        models=models,
        chosen=run.parameters if run else usual,
        offered=offered.values(),
        result_can_use_models=question.result_method == methods.GUIDING_VOTES,
        waiting_reason=why_waiting([run] if run else []),
        fewest_items=FEWEST_ITEMS,
        smallest_group=SMALLEST_GROUP,
        alpha=ALPHA,
        **context,
    )


@campaign_page(post=Role.EDITOR)
def remove_model(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    get_object_or_404(predictions.sets_of(campaign), pk=pk)
    question, model = predictions.numbered(campaign, pk)
    warning = (
        f"This removes {model.title} and all its labels. They would have to be imported again."
    )
    ask_first(request, {"removes": warning})
    removal.remove_model(campaign, pk)
    messages.success(request, f"{model.title} is removed.")
    return common.go_to(question, "models")


def _start(request: CampaignRequest, question: Question) -> Run:
    if text := request.POST.get("like"):
        pk = common.whole_number(text, "A run")
        return runs.repeat(get_object_or_404(audits.audits(question), pk=pk))
    try:
        epsilon = float(request.POST.get("epsilon", EPSILON))
    except ValueError:
        raise InputError("Epsilon must be a number from 0 to 1, such as 0.1.") from None
    return runs.start_audit(question, epsilon, request.POST.get("attribute"))


def _findings(found: dict[str, Any]) -> dict[str, Any]:
    def rank(row: dict[str, Any]) -> tuple[float, float]:
        return -(row["advantage_probability"] or 0), -(row["agreement"] or 0)

    rows = [
        row | {part: [r for r in found[part] if r["model"] == row["model"]] for part in _PARTS}
        for row in sorted(found["models"], key=rank)
    ]
    remarks = defaultdict(list)
    for row in rows:
        remarks[row["note"]].append(row["model"])
    return {
        "found": found,
        "rows": rows,
        "is_scale": "distance" in rows[0],
        "remarks": [(note, names) for note, names in remarks.items() if note],
        "is_tested": any(row["passes"] is not None for row in rows),
        "has_gold": any(row["gold_items"] for row in rows),
        "gap_reach": _reach(rows, "agreement_gap"),
        "lean_reach": _reach(rows, "lean"),
    }


def _reach(rows: list[dict[str, Any]], name: str) -> float:
    """How far from zero a plot of these intervals must go."""
    ends = (row[name + end] or 0 for row in rows for end in ("_low", "_high"))
    return 1.05 * max(map(abs, ends)) or 1


_PARTS = ("slants", "groups")
