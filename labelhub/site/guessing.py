"""How many wrong passwords django-axes allows one address for one account.

The allowance shrinks while the account is guessed at from many addresses. A browser that has signed
in to it before keeps the whole allowance, so strangers cannot lock the owner out.
"""

from datetime import timedelta
from ipaddress import IPv6Address
from typing import Any

from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Max, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from annotation.services.collecting.throttle import network_of

GUESSES = 8
# Once the account has had this many recent failures in all, an address gets fewer guesses.
SUSPICIOUS, FEWER_GUESSES = 3 * GUESSES, 2
# And after this many, all unknown browsers together get one guess in each pause.
ATTACKED, PAUSE = 100, timedelta(seconds=10)

COOKIE = "labelhub_browser"


def failure_limit(request: HttpRequest, credentials: dict[str, Any] | None) -> int:
    name = get_client_username(request, credentials) or ""
    if constant_time_compare(request.COOKIES.get(COOKIE, ""), _mark(name)):
        return GUESSES
    now = timezone.now()
    since = now - timedelta(hours=settings.AXES_COOLOFF_TIME)
    recent = AccessAttempt.objects.filter(username=name, attempt_time__gte=since)
    found = recent.aggregate(count=Sum("failures_since_start", default=0), last=Max("attempt_time"))
    if found["count"] >= ATTACKED and found["last"] > now - PAUSE:
        return 0
    return FEWER_GUESSES if found["count"] >= SUSPICIOUS else GUESSES


def hidden_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return hide((credentials or request.POST).get("username") or "")


def hidden_address(request: HttpRequest) -> str:
    """A keyed hash in the shape of an address, which is what django-axes can store."""
    network = network_of(request.META.get("REMOTE_ADDR") or "")
    return str(IPv6Address(bytes.fromhex(f"fd{hide(network)}")[:16]))


def hide(text: str) -> str:
    return salted_hmac("labelhub.guesses", text, algorithm="sha256").hexdigest()


def remember_browser(response: HttpResponse, name: str) -> HttpResponse:
    response.set_cookie(
        COOKIE,
        _mark(hide(name)),
        max_age=timedelta(days=365),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _mark(name: str) -> str:
    return salted_hmac("labelhub.browser", name, algorithm="sha256").hexdigest()
