from typing import Any

from django.urls import path, re_path

from annotation.api.rest import docs
from annotation.api.rest.router import router
from annotation.views import tokens

BASE = "api/v1/"
ROUTES: list[Any] = router.urls

urlpatterns = [
    path("tokens/", tokens.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke_token, name="revoke-token"),
    # Not through `include`, which would hide these views from the loop in `annotation.urls`.
    *(path(BASE + str(url.pattern), url.callback, name=url.name) for url in ROUTES),
    path(BASE + "schema/", docs.Schema.as_view(), name="api-schema"),
    path(BASE + "docs/", docs.reference, name="api-docs"),
    *(
        path(f"{BASE}docs/{file}", docs.swagger_file, {"name": file}, name=f"api-docs-{name}")
        for name, file in {"style": "swagger-ui.css", "script": "swagger-ui-bundle.js"}.items()
    ),
    # Last of all LabelHub's addresses.
    re_path(f"^{BASE}", docs.Unknown.as_view()),
]
