"""Setting quotas, and getting each group's link."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.forms.quotas import QuotasForm
from annotation.models import Campaign
from annotation.models.outcomes import OUTCOMES, SCREENED_OUT
from annotation.platforms import PLATFORMS
from annotation.queries.collecting import balance, quotas
from annotation.queries.reviewing import attributes
from annotation.queries.setup.access import Role
from annotation.views.base import CampaignRequest, campaign_page, page
from annotation.views.editing import edit

MOST_VALUES_SHOWN = 20


@campaign_page(get=Role.EDITOR, post=Role.EDITOR)
def edit_quotas(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    form = edit(request, partial(QuotasForm, campaign))
    if form.is_valid():
        messages.success(
            request, "The quotas are saved." if campaign.quotas else "There are no quotas."
        )
        return redirect("annotation:quotas", campaign.slug)
    platform = PLATFORMS[campaign.platform]
    has_exit = platform.exit(campaign.platform_options, OUTCOMES[SCREENED_OUT], "")
    return page(
        request,
        "annotation/study/quotas.html",
        status=400 if form.errors else 200,
        form=form,
        balance=balance.balance(campaign),
        links=quotas.links(campaign).items(),
        platform=platform,
        lacks_exit=platform.is_paid and not has_exit,
        offered=_values_on_offer(campaign, form.attributes),
    )


def _values_on_offer(
    campaign: Campaign, known: list[attributes.Attribute]
) -> list[tuple[str, list[str]]]:
    found = [
        (one.title, list(one.options) or sorted(set(attributes.values(campaign, one))))
        for one in known
    ]
    return [(title, values) for title, values in found if 0 < len(values) <= MOST_VALUES_SHOWN]
