"""Whether the site is up, for machines, and what it depends on, for people."""

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotation.models import Job
from annotation.queries.background import health
from annotation.services.background import jobs


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Answer 200 whenever the database does, since votes need neither the broker nor a worker."""
    try:
        workers = len(health.live_workers())
    except Error:
        return JsonResponse({"database": False, "workers": None}, status=503)
    return JsonResponse({"database": True, "workers": workers})


@login_required
@never_cache
def health_page(request: HttpRequest) -> HttpResponse:
    models = jobs.MODELS.values()
    context = {
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "Embedded",
        "broker_is_up": jobs.broker_is_up(),
        "workers": health.live_workers(),
        "queued": sum(model.objects.filter(state=Job.State.QUEUED).count() for model in models),
        "running": sum(model.objects.filter(state=Job.State.RUNNING).count() for model in models),
    }
    return render(request, "labelhub/health.html", context)
