"""What the owners' pages show of an item."""

from django import template

from annotation.models import Campaign, Item
from annotation.queries.collecting import showing

register = template.Library()


@register.simple_tag
def context_of(campaign: Campaign, item: Item) -> list[dict[str, str]]:
    return showing.context_of(campaign, item.columns or {})
