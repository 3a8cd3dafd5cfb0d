"""Filters for the page that compares groups."""

from django import template

from aggregation.groups.comparison import p_text

register = template.Library()

register.filter(p_text)


@register.filter
def signed(value: float, is_scale: bool) -> str:
    """A difference in a scale's units, or else in percentage points."""
    return f"{value:+z.{2 if is_scale else 1}f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def negative(value: float) -> float:
    return -value
