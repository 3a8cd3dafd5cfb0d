"""Tags for the page that audits models."""

from typing import Any

from django import template
from django.utils.html import format_html

from annotation.templatetags.labelhub import MISSING, number, percent
from annotation.templatetags.labelhub_groups import signed

register = template.Library()


@register.simple_tag
def figure(row: dict[str, Any], name: str, style: str = "share") -> str:
    """A figure above its interval, as a `share`, a `number`, or a difference in either."""
    show = {
        "share": lambda value: percent(value, 1),
        "number": number,
        "points": lambda value: signed(100 * value, False),
        "steps": lambda value: signed(value, True),
    }[style]
    value, low, high = (row.get(name + end) for end in ("", "_low", "_high"))
    if value is None or low is None:
        return MISSING if value is None else show(value)
    ends = show(low).removesuffix("%"), show(high).removesuffix("%")
    return format_html('{}<small class="range muted">{} to {}</small>', show(value), *ends)


@register.simple_tag
def direction(row: dict[str, Any], name: str) -> int:
    """1 if a figure's whole interval is above zero, -1 if it is below, and otherwise 0."""
    return ((row[f"{name}_low"] or 0) > 1e-9) - ((row[f"{name}_high"] or 0) < -1e-9)
