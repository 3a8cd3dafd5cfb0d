"""Planning a larger study from this campaign's votes."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from aggregation.planning.buying import MOST_VOTES
from aggregation.planning.cost import TERMS
from aggregation.planning.quality import CHOSEN, FIXED
from annotation.forms.plans import StudyForm
from annotation.models import Campaign, Run
from annotation.queries.reviewing import plans, results
from annotation.queries.setup.access import Role
from annotation.services.reviewing import runs
from annotation.templatetags.labelhub import question_address
from annotation.views.base import CampaignRequest, campaign_page, page
from annotation.views.review import charts, common
from annotation.views.review.freshness import why_waiting


@campaign_page(get=Role.VIEWER, post=Role.EDITOR)
def plan_page(request: CampaignRequest, campaign: Campaign) -> HttpResponse:
    question = common.question_of(request)
    typed = {name: request.GET[name] for name in TERMS if request.GET.get(name)}
    if request.method == "POST":
        return redirect(
            question_address(question, "plan", **typed, run=runs.start_plan(question).pk)
        )
    if text := request.GET.get("run"):
        pk = common.whole_number(text, "A run")
        run: Run | None = get_object_or_404(plans.plans(question), pk=pk)
    else:
        run = plans.plans(question).first()
    context: dict[str, Any] = {}
    if run and run.state == Run.State.SUCCEEDED:
        context = _findings(run, typed) | {"changed": results.stale_because(question, run)}
    return page(
        request,
        "annotation/review/plan.html",
        question=question,
        run=run,
        waiting_reason=why_waiting([run] if run else []),
        **context,
    )


def _findings(run: Run, typed: dict[str, str]) -> dict[str, Any]:
    form = StudyForm(typed)
    # What the pilot supplies is not sent back as typed, so that a newer plan can replace it.
    for name, value in plans.usual_terms(run).items():
        form.fields[name].widget.attrs["placeholder"] = "" if value is None else value
    priced = plans.priced(run, **(form.cleaned_data if form.is_valid() else {}))
    table = priced.rows.rename(columns={run.summary["measure"]: "value"})
    ways = {way: rows.to_dict("records") for way, rows in table.groupby("spending")}
    fixed, chosen = ways[FIXED], ways.get(CHOSEN)
    return {
        "found": run.summary,
        "form": form,
        "study": priced.study,
        "chart": charts.quality_plot(fixed, chosen or []),
        "rows": [*zip(fixed, chosen or fixed, strict=True)],
        "has_chosen": bool(chosen),
        "most_votes": MOST_VOTES,
    }
