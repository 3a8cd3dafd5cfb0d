"""The Open, Pause and Close buttons above every campaign page."""

from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.errors import InputError
from annotation.models import Campaign
from annotation.queries.setup.access import Role
from annotation.services.setup import campaigns
from annotation.services.setup.consequences import REOPENS
from annotation.views.base import CampaignRequest, campaign_page
from annotation.views.editing import asking_first


@campaign_page(post=Role.EDITOR)
def change_state(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    action = request.POST.get("action")
    if action == "close":
        campaigns.close(campaign)
    elif action in ("open", "pause"):
        # The buttons of a page that showed the campaign closed say that they reopen it.
        said = [REOPENS] if request.POST.get("state") == Campaign.State.CLOSED else []
        with asking_first(request, *said):
            (campaigns.open if action == "open" else campaigns.pause)(campaign)
    else:
        raise InputError("Choose open, pause or close.")
    return redirect(campaign)
