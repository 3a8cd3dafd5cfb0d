"""Who took part, and the lists that Prolific pays from."""

from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.forms.recruiting import BonusForm, RewardForm
from annotation.models import Campaign
from annotation.models.outcomes import OUTCOMES
from annotation.platforms.prolific import Prolific
from annotation.queries.recruiting import pay
from annotation.queries.setup.access import Role
from annotation.views.base import CampaignRequest, campaign_page, page
from annotation.views.editing import edit
from annotation.views.study.downloads import csv_download

PEOPLE_PER_PAGE = 100


@campaign_page(get=Role.EDITOR, post=Role.EDITOR)
def show_pay(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    reward = edit(request, partial(RewardForm, campaign))
    if reward.is_valid():
        messages.success(request, "The reward is saved.")
        return redirect("annotation:pay", campaign.slug)
    submissions = pay.submissions(campaign)
    counts = dict(submissions.order_by().values_list("outcome").annotate(Count("pk")))
    shown = Paginator(submissions, PEOPLE_PER_PAGE).get_page(request.GET.get("page"))
    titles = {name: outcome.title for name, outcome in OUTCOMES.items()} | {"": "Not finished"}
    form = BonusForm(request.GET)
    return page(
        request,
        "annotation/study/pay.html",
        status=400 if reward.errors else 200,
        reward=reward,
        counts={title: counts[name] for name, title in titles.items() if name in counts},
        page=shown,
        people=[(pay.Participant.of(one), one.outcome_title) for one in shown],
        has_studies=submissions.values("study").order_by().distinct().count() > 1,
        form=form,
        has_prolific=submissions.filter(platform=Prolific.name).exists(),
        lists=pay.prolific_lists(campaign, **form.choices()) if form.is_valid() else [],
    )


@campaign_page(get=Role.EDITOR)
def download_pay(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    return csv_download(pay.table(campaign), f"{campaign.slug}-participants")
