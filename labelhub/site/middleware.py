from collections.abc import Callable

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.response import SimpleTemplateResponse
from django.urls import resolve
from django.utils.deprecation import MiddlewareMixin

from annotation.services.locking import Busy
from labelhub.web.gateway import ASKED
from labelhub.web.listener import WORKER_API

Handler = Callable[[HttpRequest], HttpResponse]

BUSIEST = ("/answer/", "/alive/")


def shortcut_for_votes(get_response: Handler) -> Handler:
    """Spare the busiest calls the middleware below, which is all about cookies and pages.

    That middleware would add a fifth or more to the processor time of every vote.
    """

    def respond(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if not (path.startswith(WORKER_API) and path.endswith(BUSIEST)) or ASKED in request.META:
            return get_response(request)
        # A vote on a dead connection is refused and sent again, so it needs no round trip to check.
        connection.health_check_done = True  # type: ignore[attr-defined]
        view, arguments, options = resolve(path)
        response = view(request, *arguments, **options)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        response["Content-Length"] = len(response.content)
        return response

    return respond


class ExplainBusyDatabase(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Busy):
            return None
        return render(request, "labelhub/refused.html", {"message": error}, status=503)
