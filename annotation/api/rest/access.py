"""Who is calling, and whether their role in the campaign allows it."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from annotation.models import ApiToken
from annotation.queries.setup.access import campaign_for
from annotation.services.setup import tokens


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, ApiToken]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotAuthenticated("Send an API token as `Authorization: Bearer TOKEN`.")
        if (token := tokens.authenticate(secret.strip())) is None:
            raise NotAuthenticated("This token is wrong or revoked, or its account is inactive.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasRole(BasePermission):
    """Gives the view the campaign that its address names, and the caller's role in it."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if slug := view.kwargs.get("slug"):
            view.campaign, view.role = campaign_for(request.user, slug, view.roles[request.method])
        return True
