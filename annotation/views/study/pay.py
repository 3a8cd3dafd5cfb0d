"""Who took part, and the lists that Prolific pays from."""

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse

from annotation.forms.recruiting import BonusForm
from annotation.models import Campaign, Worker
from annotation.platforms.prolific import Prolific
from annotation.queries.recruiting import pay
from annotation.queries.setup.access import Role
from annotation.views.base import CampaignRequest, campaign_page, page
from annotation.views.study.downloads import csv_download

PEOPLE_PER_PAGE = 100
OUTCOMES = {**dict(Worker.Outcome.choices), Worker.Outcome.DONE: "Finished", "": "Not finished"}


@campaign_page(get=Role.EDITOR)
def show_pay(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    workers = pay.joined_workers(campaign)
    counts = dict(workers.order_by().values_list("outcome").annotate(Count("pk")))
    shown = Paginator(workers, PEOPLE_PER_PAGE).get_page(request.GET.get("page"))
    form = BonusForm(request.GET)
    return page(
        request,
        "annotation/study/pay.html",
        counts={title: counts.get(outcome, 0) for outcome, title in OUTCOMES.items()},
        page=shown,
        people=[(pay.Participant.of(worker), OUTCOMES[worker.outcome]) for worker in shown],
        form=form,
        has_prolific=workers.filter(source=Prolific.name).exists(),
        lists=pay.prolific_lists(campaign, **form.choices()) if form.is_valid() else [],
    )


@campaign_page(get=Role.EDITOR)
def download_pay(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    return csv_download(pay.table(campaign), f"{campaign.slug}-participants")
