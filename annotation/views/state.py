"""The Open, Pause and Close buttons above every campaign page."""

from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.errors import InputError
from annotation.models import Campaign
from annotation.queries.setup.access import Role
from annotation.services.setup import campaigns
from annotation.views.base import CampaignRequest, campaign_page


@campaign_page(post=Role.EDITOR)
def change_state(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    actions = {"open": campaigns.open, "pause": campaigns.pause, "close": campaigns.close}
    action = actions.get(request.POST.get("action", ""))
    if action is None:
        raise InputError("Choose open, pause or close.")
    action(campaign)
    return redirect(campaign)
