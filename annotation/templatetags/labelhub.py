"""Tags and filters that all the pages share."""

import math
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from annotation.models import Question

register = template.Library()

MISSING = "\N{EN DASH}"
TABS_BY_QUESTION = ("overview", "labels", "workers", "groups", "plan", "models", "runs", "export")


@register.simple_tag
def question_address(question: Question, name: str, *args: Any, **query: Any) -> str:
    """Address a campaign's page for one question, which goes without saying if it is the only one.

    A value in `query` that is None or empty is left out.
    """
    campaign = question.campaign
    if len(campaign.asked) > 1:
        query = {"question": question.name, **query}
    given = urlencode({key: value for key, value in query.items() if value not in (None, "")})
    return reverse(f"annotation:{name}", args=[campaign.slug, *args]) + (given and f"?{given}")


@register.simple_tag(takes_context=True)
def tab(context: Any, name: str, title: str) -> str:
    """Link to a campaign's section. It is current for every page below its address."""
    campaign, path = context["campaign"], context["request"].path
    url = reverse(f"annotation:{name}", args=[campaign.slug])
    is_current = path == url if name == "overview" else path.startswith(url)
    if name in TABS_BY_QUESTION and (question := context.get("question")):
        url = question_address(question, name)
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>', url, "page" if is_current else "false", title
    )


@register.filter
def count(value: Any) -> str:
    return MISSING if _is_missing(value) else f"{int(value):,}"


@register.filter
def percent(value: Any, digits: int = 0) -> str:
    return MISSING if _is_missing(value) else f"{value:.{digits}%}"


@register.filter
def number(value: Any, digits: int = 2) -> str:
    return MISSING if _is_missing(value) else f"{value:z.{digits}f}"


@register.filter
def svg_path(coords: list[float]) -> str:
    # The first point twice, so that a stroke of one point shows as a dot.
    return "M" + " ".join(f"{value:g}" for value in [*coords[:2], *coords])


def _is_missing(value: Any) -> bool:
    return value is None or value == "" or math.isnan(value)
