"""A studio's sketches, and hiding one."""

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotation.models import Campaign
from annotation.queries.collecting import sketches
from annotation.queries.setup.access import Role
from annotation.services.collecting import studio
from annotation.views.base import CampaignRequest, back, campaign_page, page

SKETCHES_PER_PAGE = 30


@campaign_page(get=Role.VIEWER)
def gallery(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    drawn = sketches.drawn(campaign).order_by(F("author").desc(nulls_last=True), "pk")
    if only_hidden := "hidden" in request.GET:
        drawn = drawn.filter(is_hidden=True)
    # Ids first, so that the database does not sort thousands of sketches' strokes.
    ids = Paginator(drawn.values_list("pk", flat=True), SKETCHES_PER_PAGE)
    shown = ids.get_page(request.GET.get("page"))
    items = drawn.filter(pk__in=list(shown))
    return page(
        request, "annotation/study/gallery.html", page=shown, items=items, only_hidden=only_hidden
    )


@campaign_page(post=Role.EDITOR)
def hide(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    studio.set_hidden(get_object_or_404(campaign.items, pk=pk), "hide" in request.POST)
    return back(request)
