"""The parts of the API that need no token: its schema, its reference, and "not found"."""

import threading
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_deny
from django.views.decorators.http import require_safe
from django.views.static import serve
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.settings import SPECTACULAR_DEFAULTS, patched_settings
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from annotation.api.rest.openapi import Described
from annotation.api.rest.router import router
from annotation.api.rest.viewsets import PublicView
from annotation.errors import NotFound

# Every setting is given, so that none of the host's applies.
SETTINGS = {
    name: value
    for name, value in SPECTACULAR_DEFAULTS.items()
    if not name.startswith("SERVE_") and name != "DEFAULT_GENERATOR_CLASS"
} | {
    "TITLE": "LabelHub",
    "VERSION": version("labelhub"),
    "DESCRIPTION": "Everything a campaign's owner can do. Make a token on the API page, then "
    "send it as `Authorization: Bearer TOKEN`.",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
}

# drf-spectacular's settings are global while they are patched.
_generating = threading.Lock()


@cache
def document() -> dict[str, Any]:
    """Return the schema, with paths relative to the API's root."""
    # The ViewSets that serve have no `schema`, which keeps them out of the host's own.
    described = SimpleRouter(use_regex_path=False)
    for prefix, viewset, name in router.registry:
        attributes = {"schema": Described(), "__module__": viewset.__module__}
        described.register(prefix, type(viewset.__name__, (viewset,), attributes), name)
    generator = SchemaGenerator(patterns=described.urls)
    generator.coerce_path_pk = True
    with _generating, patched_settings(SETTINGS):
        return generator.get_schema(public=True)


class Schema(PublicView):
    def get(self, request: Request) -> Response:
        root = reverse("annotation:api-schema").removesuffix("/schema/")
        return Response(document() | {"servers": [{"url": root}]})


class Unknown(PublicView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        hint = "" if request.path.endswith("/") else " Addresses end with a slash."
        raise NotFound(f"There is no such address. See {reverse('annotation:api-docs')}.{hint}")


@require_safe
@xframe_options_deny
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "annotation/api_docs.html")


@require_safe
def swagger_file(request: HttpRequest, name: str) -> HttpResponseBase:
    """Serve Swagger UI from its package, which then need not be an installed app."""
    folder = files("drf_spectacular_sidecar") / "static/drf_spectacular_sidecar/swagger-ui-dist"
    return serve(request, name, str(folder))
