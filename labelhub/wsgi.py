"""The site, for any WSGI server."""

import os
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "labelhub.settings")

_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if settings.IS_HTTPS:
        # The proxy has done the TLS. Trusting the setting means it need not say so in a header.
        environ["wsgi.url_scheme"] = "https"
    if settings.PROXY_COUNT and (forwarded := environ.get("HTTP_X_FORWARDED_FOR")):
        # Each proxy appends the address that it saw. The client can make up any before those.
        seen = forwarded.split(",")[-settings.PROXY_COUNT :][0]
        with suppress(ValueError):
            environ["REMOTE_ADDR"] = _without_port(seen.strip())
    return _django(environ, start_response)


def _without_port(address: str) -> str:
    try:
        return str(ip_address(address))
    except ValueError:
        return str(ip_address(urlsplit(f"//{address}").hostname or ""))
