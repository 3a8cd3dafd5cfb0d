"""Items, before there is anything to say about their labels."""

from functools import partial

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation import media
from annotation.forms.items import ItemForm
from annotation.models import Campaign
from annotation.queries.setup.access import Role
from annotation.services.importing import corrections
from annotation.services.setup import removal
from annotation.views.base import CampaignRequest, back, campaign_page, page
from annotation.views.editing import asking_first, edit


@campaign_page(get=Role.VIEWER)
def item_image(
    request: CampaignRequest, campaign: Campaign, pk: int, side: str = ""
) -> FileResponse:
    item = get_object_or_404(campaign.items, pk=pk)
    if not (name := {"": item.image, "a": item.image_a, "b": item.image_b}.get(side)):
        raise Http404("This item has no such image.")
    return media.image_response(name)


@campaign_page(get=Role.EDITOR, post=Role.EDITOR)
def correct_item(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    find = partial(get_object_or_404, campaign.items, pk=pk)
    item = find()
    form = edit(request, lambda data: ItemForm(find(), data), partial(corrections.correct, item))
    if form.is_valid():
        messages.success(request, f"The item {item.task} is corrected.")
        return redirect("annotation:item", campaign.slug, pk)
    status = 400 if form.errors else 200
    return page(request, "annotation/manage/correct_item.html", status=status, form=form, item=item)


@campaign_page(post=Role.EDITOR)
def delete_item(request: CampaignRequest, campaign: Campaign, pk: int) -> HttpResponse:
    # A worker's own sketch is hidden in the gallery, not deleted under their hands.
    item = get_object_or_404(campaign.items.filter(author=None), pk=pk)
    with asking_first(request, deletes=f"This deletes the item {item.task}, for good."):
        removal.delete_item(item)
    messages.success(request, f"The item {item.task} is deleted.")
    return back(request)
