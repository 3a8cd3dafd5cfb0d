"""The worker's page, and the owner's preview of it."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from aggregation.files.sketches import CANVAS, MAX_POINTS, MAX_STROKES
from annotation.models import Campaign
from annotation.platforms import PLATFORMS, Arrival
from annotation.queries.collecting import preview as previews
from annotation.queries.setup.access import Role, campaign_with_key
from annotation.services.collecting.replies import LONGEST_REASON
from annotation.services.collecting.steps import LONGEST_SURVEY_ANSWER
from annotation.views.base import CampaignRequest, campaign_page


@require_safe
@never_cache
@gzip_page
def work(request: HttpRequest, key: str) -> HttpResponse:
    """Stores nothing: the page's script joins, so a link scanner is never taken for a worker."""
    campaign = campaign_with_key(key)
    if campaign is None:
        return _guard(render(request, "annotation/work/missing.html", status=404), [])
    platform = PLATFORMS[campaign.platform]
    arrival = Arrival(
        params=request.GET.dict(), user=request.user if platform.needs_account else None
    )
    claimed_id = platform.claimed_id(arrival)
    if platform.needs_account and not claimed_id:
        return redirect_to_login(request.get_full_path())
    return _page(
        request,
        campaign,
        campaign.frame_origins,
        api=reverse("annotation:work-join", args=[key]).removesuffix("join/"),
        params=platform.page_params(campaign, arrival),
        # Each person who uses a browser is remembered under a name of their own.
        memory=f"labelhub:{key}:{platform.name}:{claimed_id}",
    )


@campaign_page(get=Role.EDITOR)
def preview(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    return _page(request, campaign, [], preview=previews.script(campaign))


def _page(
    request: HttpRequest, campaign: Campaign, frame_origins: Sequence[str], **config: Any
) -> HttpResponse:
    platform = PLATFORMS[campaign.platform]
    config |= {
        "consent": campaign.consent,
        "allowsAbstention": campaign.allows_abstention,
        "isPaid": platform.is_paid,
        "longestAnswer": LONGEST_SURVEY_ANSWER,
        "longestReason": LONGEST_REASON,
        "sketch": {"size": CANVAS, "mostStrokes": MAX_STROKES, "mostPoints": MAX_POINTS},
    }
    context = {"campaign": campaign, "platform": platform, "config": config}
    return _guard(render(request, "annotation/work/page.html", context), frame_origins)


def _guard(response: HttpResponse, frame_origins: Sequence[str]) -> HttpResponse:
    """Set the page's own policy, which a host project's middleware then leaves alone."""
    # A host may keep its static files on another origin.
    static_origin = urlsplit(static("annotation/icon.svg")).netloc
    ancestors = " ".join(frame_origins) or "'none'"
    response["Content-Security-Policy"] = (
        f"default-src 'self' {static_origin}; img-src 'self' blob: {static_origin}; "
        f"object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors {ancestors}"
    )
    # The address holds the campaign's key and the worker's id.
    response["Referrer-Policy"] = "no-referrer"
    if frame_origins:
        response.xframe_options_exempt = True
    else:
        response["X-Frame-Options"] = "DENY"
    return response
