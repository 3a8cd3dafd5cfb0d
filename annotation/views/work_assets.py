"""The worker's page has one script and one style sheet, each joined from its sources on first use.

A crowd arrives all at once with empty caches, and every request costs the server about the same.
"""

import gzip
import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import staticfiles_storage
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

STYLES = ("css/theme.css", "work/work.css", "work/item.css", "work/studio.css")

# The modules keep to these two forms, and export nothing that is later reassigned.
_IMPORT = re.compile(r'^import (\{[\w$,\s]+\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) ([\w$]+))", re.MULTILINE)


class Asset(NamedTuple):
    content_type: str
    plain: bytes
    zipped: bytes
    digest: str


@require_safe
def serve(request: HttpRequest, digest: str, kind: str) -> HttpResponse:
    if kind not in ("js", "css"):
        raise Http404
    asset = _asset(kind)
    headers = {
        # During an upgrade, a page may ask for another version than this process has.
        "Cache-Control": "public, max-age=31536000, immutable"
        if digest == asset.digest
        else "no-store",
        "Vary": "Accept-Encoding",
    }
    if re.search(r"\bgzip\b", request.headers.get("Accept-Encoding", "")):
        headers["Content-Encoding"] = "gzip"
    body = asset.zipped if "Content-Encoding" in headers else asset.plain
    headers["Content-Length"] = str(len(body))
    return HttpResponse(body, asset.content_type, headers=headers)


def addresses() -> dict[str, str]:
    if settings.DEBUG:
        _asset.cache_clear()
    return {
        kind: reverse("annotation:work-asset", args=[_asset(kind).digest, kind])
        for kind in ("js", "css")
    } | {"icon": _icon()}


def join_modules(entry: str) -> str:
    """Give each module a scope of its own, after the modules that it imports."""
    sources: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    names = [entry]
    for name in names:
        sources[name] = _read(f"work/{name}.js")
        imports[name] = [module for _, module in _IMPORT.findall(sources[name])]
        names += [module for module in imports[name] if module not in names]
    scopes = ["const modules = {};\n"]
    for name in TopologicalSorter(imports).static_order():
        exported = ", ".join(export for _, export in _EXPORT.findall(sources[name]))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = modules.\2;", sources[name]))
        scopes.append(f"modules.{name} = (() => {{\n{body}return {{ {exported} }};\n}})();\n")
    return "\n".join(scopes)


@cache
def _asset(kind: str) -> Asset:
    text = join_modules("main") if kind == "js" else "\n".join(map(_read, STYLES))
    plain = text.encode()
    content_type = f"text/{'javascript' if kind == 'js' else 'css'}; charset=utf-8"
    digest = hashlib.sha256(plain).hexdigest()[:16]
    return Asset(content_type, plain, gzip.compress(plain, mtime=0), digest)


@cache
def _icon() -> str:
    return "data:image/svg+xml," + quote(_read("icon.svg").strip())


def _read(name: str) -> str:
    """A host's own copy of a file comes first, as it would among its static files."""
    if path := finders.find(f"annotation/{name}"):
        return Path(path).read_text(encoding="utf-8")
    with staticfiles_storage.open(f"annotation/{name}") as collected:
        return str(collected.read(), "utf-8")
