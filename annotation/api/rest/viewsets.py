"""The base of every ViewSet. It sets each policy, so that none of the host's settings applies."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.utils.cache import add_never_cache_headers
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from annotation.api.base import JSONView
from annotation.api.rest.access import BearerToken, HasRole
from annotation.api.rest.pagination import Pages
from annotation.api.rest.serializers import StrictSerializer
from annotation.models import Campaign, Question
from annotation.queries.reviewing import results
from annotation.queries.setup.access import Role

ROLES = dict.fromkeys(["GET", "HEAD"], Role.VIEWER)
ROLES |= dict.fromkeys(["POST", "PATCH", "DELETE"], Role.EDITOR)


class AlwaysJSON(DefaultContentNegotiation):
    """Leaves `Accept: text/csv` and `?format=` to the downloads that they are meant for."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class PublicView(JSONView):
    content_negotiation_class = AlwaysJSON
    metadata_class = None
    # Keeps these views out of a schema that the host makes of its own API.
    schema: Any = None


class ViewSet(PublicView, GenericViewSet[Any]):
    authentication_classes = (BearerToken,)
    permission_classes = (HasRole,)
    filter_backends = ()
    pagination_class: Any = Pages
    lookup_value_converter = "int"

    # The role that each HTTP method needs, at an address that names a campaign.
    roles = ROLES
    # What each action takes in its query string. The others take nothing.
    query_serializers: dict[str, type[StrictSerializer]] = {}

    campaign: Campaign
    role = Role.OWNER

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if str(request.method).lower() not in self.action_map:
            raise MethodNotAllowed(str(request.method))
        super().initial(request, *args, **kwargs)
        query = self.query_serializers.get(self.action, StrictSerializer)(data=request.query_params)
        query.is_valid(raise_exception=True)
        self.query = query.validated_data

    @cached_property
    def question(self) -> Question:
        """The question that the query names, or else that of its run, or else the first."""
        return results.question_for(
            self.campaign, self.query.get("question"), self.query.get("run")
        )

    def complete(self, rows: Sequence[Any]) -> None:
        """Read in one go whatever else the serializer needs of the rows that it is to write."""

    def body(self, serializer_class: type[StrictSerializer]) -> dict[str, Any]:
        body = serializer_class(data=self.request.data, partial=self.request.method == "PATCH")
        body.is_valid(raise_exception=True)
        return body.validated_data

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of these query parameters that the caller gave."""
        return {name: self.query[name] for name in names if name in self.query}

    def reply(self, instance: Any, status: int = 200) -> Response:
        self.complete([instance])
        return Response(self.get_serializer(instance).data, status)

    def reply_with_page(self, rows: Any) -> Response:
        page = self.paginate_queryset(rows) or []
        self.complete(page)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kwargs)
