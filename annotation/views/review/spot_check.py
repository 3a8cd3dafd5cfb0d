"""Labelling a few close calls by hand, blind to the crowd's answer."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.errors import Conflict
from annotation.models import Campaign, Job
from annotation.queries import comparison, results, spot_checks
from annotation.queries.access import Role
from annotation.services import curation, runs
from annotation.views.base import CampaignRequest, back, campaign_page, page
from annotation.views.review import common
from annotation.views.review.freshness import freshness


@campaign_page(get=Role.EDITOR)
def next_check(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    """Go to the item most worth checking.

    Each has an address of its own, so that a reload never swaps the item under the buttons.
    """
    return _check_page(request, campaign, None)


@campaign_page(get=Role.EDITOR, post=Role.EDITOR)
def check(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    if request.method != "POST":
        return _check_page(request, campaign, pk)
    item = get_object_or_404(campaign.items, pk=pk)
    if item.gold_is_held_out:
        raise Conflict("This item's gold label is held out to measure accuracy, so it stays.")
    if "clear" in request.POST:
        curation.set_gold(item, None)
        return back(request)
    curation.set_gold(item, request.POST.get("label", ""))
    if request.GET.get("from") == "item":
        return redirect("annotation:item", campaign.slug, item.pk)
    return redirect("annotation:spot-check", campaign.slug)


@campaign_page(post=Role.EDITOR)
def measure_checks(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    """Try the result's method without the checks, to see what they changed."""
    result = results.labels_run(campaign)
    runs.start(campaign, result.method, result.parameters, uses_gold=False)
    return back(request)


def _check_page(request: CampaignRequest, campaign: Campaign, pk: int | None) -> HttpResponse:
    picker = results.runs_by_method(campaign).get(spot_checks.PICKING_METHOD)
    suggested = spot_checks.suggested_items(campaign, picker) if picker else []
    if pk is None and suggested:
        return redirect("annotation:check", campaign.slug, suggested[0].pk)
    item = None if pk is None else get_object_or_404(campaign.items, pk=pk)
    others = suggested
    if item in suggested:
        position = suggested.index(item)
        others = suggested[position + 1 :] + suggested[:position]
    run = results.result(campaign)
    before = spot_checks.without_checks(run) if run and run.summary["gold"] else None
    measuring = campaign.runs.filter(
        method=campaign.result_method, uses_gold=False, state__in=Job.ACTIVE
    )
    checked = campaign.items.filter(gold__isnull=False, gold_is_held_out=False).order_by("pk")
    return page(
        request,
        "annotation/review/spot_check.html",
        run=run,
        picker=picker,
        item=item,
        skip_to=None if "from" in request.GET else next(iter(others), None),
        before=before,
        change=comparison.compare(campaign, before, run) if run and before else None,
        is_measuring=measuring.exists(),
        freshness=freshness(campaign, run),
        page=common.page_of(request, checked),
    )
