"""Whether the site is up, for machines, and what it depends on, for people."""

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotation.models import Job
from annotation.queries.background import health
from annotation.services.background import broker, jobs
from labelhub import disk


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Answer 200 whenever votes can be stored, which needs neither the broker nor a worker."""
    try:
        workers = len(health.live_workers())
    except Error:
        workers = None
    has_database, has_room = workers is not None, not disk.is_full()
    # PostgreSQL takes votes without this disk, so a load balancer must keep sending them.
    takes_votes = has_database and (has_room or connection.vendor != "sqlite")
    facts = {"database": has_database, "workers": workers, "disk": has_room}
    return JsonResponse(facts, status=200 if takes_votes else 503)


@login_required
@never_cache
def health_page(request: HttpRequest) -> HttpResponse:
    models = jobs.MODELS.values()
    context = {
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "Embedded",
        "broker_is_up": broker.is_up(),
        "disk_is_full": disk.is_full(),
        "free_bytes": disk.free_bytes(),
        "takes_uploads": disk.room_for_uploads() > 0,
        "workers": health.live_workers(),
        "queued": sum(model.objects.filter(state=Job.State.QUEUED).count() for model in models),
        "running": sum(model.objects.filter(state=Job.State.RUNNING).count() for model in models),
    }
    return render(request, "labelhub/health.html", context)
