"""What every campaign page shares: the access check and the frame around it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_deny
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_http_methods

from annotation.errors import InputError, NotFound
from annotation.models import Campaign
from annotation.queries.setup.access import Role, campaign_for
from annotation.views.once import View, acted, acts_once, came_from


class CampaignRequest(HttpRequest):
    campaign: Campaign
    role: Role


class _NotAgreed(Exception):
    def __init__(self, questions: dict[str, str]) -> None:
        self.questions = questions


def account_page(view: View) -> View:
    """Guard a page for signed-in users, whatever middleware the host project has."""
    return login_required(xframe_options_deny(never_cache(csrf_protect(acts_once(view)))))


def campaign_page(*, get: Role | None = None, post: Role | None = None) -> Callable[[View], View]:
    """Guard `view(request, campaign, ...)` with the role that each HTTP method needs.

    A service's refusal of a POST becomes a message on the page that the user came from.
    """
    roles = {"GET": get, "HEAD": get, "POST": post}
    needs = {method: role for method, role in roles.items() if role}

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: CampaignRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            needed = needs[str(request.method)]
            request.campaign, request.role = campaign_for(request.user, slug, needed)
            try:
                return view(request, request.campaign, **kwargs)
            except _NotAgreed as pending:
                return _question_page(request, pending.questions)
            except InputError as error:
                if request.method == "POST":
                    messages.error(request, str(error))
                    return acted(back(request), False)
                if isinstance(error, NotFound):
                    raise Http404(str(error)) from None
                return page(request, "annotation/refusal.html", message=str(error), status=400)

        return account_page(require_http_methods(list(needs))(guarded))

    return decorate


def page(
    request: CampaignRequest, template: str, *, status: int = 200, **context: Any
) -> HttpResponse:
    """Render a template that extends annotation/campaign_page.html."""
    frame = {
        "campaign": request.campaign,
        "can_edit": request.role >= Role.EDITOR,
        "is_owner": request.role >= Role.OWNER,
    }
    return render(request, template, frame | context, status=status)


def back(request: CampaignRequest) -> HttpResponse:
    """Redirect to the page that a form names as `next`, or else the one it was sent from."""
    return redirect(_way_back(request))


def ask_first(request: CampaignRequest, questions: dict[str, str]) -> None:
    """Go on only if the user has agreed to each sentence, by its key. Otherwise a page asks them.

    It raises, so a transaction around it is undone. "Go ahead" sends the same form again.
    """
    if questions.keys() - set(request.POST.getlist("agreed")):
        raise _NotAgreed(questions)


def _question_page(request: CampaignRequest, questions: dict[str, str]) -> HttpResponse:
    way_back = _way_back(request)
    fields = dict(request.POST.lists()) | {"next": [way_back], "csrfmiddlewaretoken": []}
    sent = [(name, value) for name, values in fields.items() for value in values]
    template = "annotation/ask_first.html"
    return page(request, template, questions=questions, sent=sent, way_back=way_back)


def _way_back(request: CampaignRequest) -> str:
    return came_from(request) or request.campaign.get_absolute_url()
