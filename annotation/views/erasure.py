"""Erasing one worker at their request."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.forms.campaigns import ConfirmForm
from annotation.models import Campaign
from annotation.queries.setup.access import Role
from annotation.services.setup import removal
from annotation.views.base import CampaignRequest, campaign_page, page


@campaign_page(get=Role.OWNER, post=Role.OWNER)
def erase_worker(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    worker = get_object_or_404(campaign.workers, pk=pk)
    form = ConfirmForm(worker.pseudonym, request.POST if request.method == "POST" else None)
    if form.is_valid():
        removal.erase_worker(worker)
        # It names nobody, since a message is stored until it is shown.
        messages.success(request, "The worker is erased, with every result that used their votes.")
        return redirect("annotation:workers", campaign.slug)
    status = 400 if form.errors else 200
    return page(request, "annotation/manage/erase.html", status=status, form=form, worker=worker)
