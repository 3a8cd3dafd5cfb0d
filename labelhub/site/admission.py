"""Who may send a large body. The web server asks before it reads one."""

from django.contrib.auth.views import redirect_to_login
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from aggregation.files.limits import MAX_FILE_BYTES
from annotation.api.errors import error_response
from annotation.errors import NotAdmitted, NotFound
from annotation.room import NO_ROOM
from annotation.services.collecting import visits
from annotation.services.setup import tokens
from labelhub import disk
from labelhub.site.middleware import Handler
from labelhub.web.gateway import ALLOWED, ASKED
from labelhub.web.listener import WORKER_API

LARGEST_BODY = 4 * 2**20
UPLOAD_PATHS = ("/new/", "/campaigns/", "/api/v1/campaigns/")
# The web server, Django and the import each hold a copy of an upload for a moment.
COPIES = 3


def admit_large_bodies(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponse:
        if (size := request.META.get(ASKED)) is None:
            return get_response(request)
        try:
            return _decide(request, size)
        except OperationalError:
            return _refuse(request, 503, "The database is not available. Please try again shortly.")

    return respond


def _decide(request: HttpRequest, size: int) -> HttpResponse:
    is_form = request.content_type == "multipart/form-data"
    is_upload = is_form and request.path_info.startswith(UPLOAD_PATHS)
    largest = LARGEST_BODY + (MAX_FILE_BYTES if is_upload else 0)
    if size > largest:
        what, most = ("An upload", MAX_FILE_BYTES) if is_upload else ("A request", LARGEST_BODY)
        return _refuse(request, 413, f"{what} can be at most {most // 10**6:,} MB.")
    if not _is_known(request):
        if not _is_for_api(request):
            return redirect_to_login(request.get_full_path())
        refusal = _refuse(request, 401, "Send a valid token as `Authorization: Bearer TOKEN`.")
        refusal["WWW-Authenticate"] = "Bearer"
        return refusal
    if size > (room := disk.room_for_uploads() // COPIES):
        return _refuse(request, 503, NO_ROOM)
    request.META[ALLOWED] = min(largest, room)
    return HttpResponse(status=204)


def _is_known(request: HttpRequest) -> bool:
    if not _is_for_api(request):
        return request.user.is_authenticated
    token = request.headers.get("Authorization", "").partition(" ")[2].strip()
    if not request.path_info.startswith(WORKER_API):
        return tokens.authenticate(token) is not None
    try:
        visits.look(request.path_info.removeprefix(WORKER_API).partition("/")[0], token)
    except (NotAdmitted, NotFound):
        return False
    return True


def _is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _refuse(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if _is_for_api(request):
        return JsonResponse(error_response(status, message).data, status=status)
    return render(request, "labelhub/refused.html", {"message": message}, status=status)
