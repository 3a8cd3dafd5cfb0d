"""Items, checks and questions as a worker is shown them, in a study and in its preview."""

from collections.abc import Callable
from typing import Any

from annotation.models import Campaign, Check, Item, Question
from annotation.templatetags.labelhub_markdown import markdown

Content = dict[str, Any]


def item_content(
    campaign: Campaign, item: Item, image_url: Callable[..., str], *, swapped: bool = False
) -> Content:
    """`image_url()` locates the item's image, and `image_url(place)` that of a side as shown."""
    content: Content = {"kind": item.kind, "text": item.text}
    if item.kind == "sketch":
        content["strokes"] = item.strokes
    elif item.kind == "image":
        content["image"] = image_url()
    elif item.kind == "pair":
        sides = [(item.text_a, item.image_a), (item.text_b, item.image_b)]
        content["pair"] = [
            {"text": text, "image": image_url(place)} if image else {"text": text}
            for place, (text, image) in enumerate(sides[::-1] if swapped else sides)
        ]
    else:
        # An item that came with imported votes may have nothing but its id.
        content["text"] = item.text or item.task
    if context := context_of(campaign, item.columns or {}):
        content["context"] = context
    if warning := item.warning or campaign.content_warning:
        content["warning"] = warning
    return content


def check_content(campaign: Campaign, check: Check) -> Content:
    """A check looks like an item. Its sides keep their order, since its text may name one."""
    text_a, text_b = check.get("pair", ("", ""))
    item = Item(text=check["text"], text_a=text_a, text_b=text_b, columns=check.get("context"))
    return item_content(campaign, item, image_url=str)


def questions_about(campaign: Campaign, *, is_pair: bool) -> list[Question]:
    return [question for question in campaign.asked if is_pair or not question.compares_pair]


def order_for(question: Question, turn: int) -> int:
    """Return a position in `question.orders`. The labels for a pair stay put as its sides move."""
    return 0 if question.compares_pair else turn % len(question.orders)


def asking(questions: list[Question], turn: int = 0) -> Content:
    """The fields of a step that put these questions to the worker who joined in this turn."""
    shown = [
        {
            "name": question.name,
            "text": question.wording,
            "options": [question.labels[n] for n in question.orders[order_for(question, turn)]],
            "ordered": question.is_ordered,
            "compares_pair": question.compares_pair,
            "reason": question.reason,
        }
        for question in questions
    ]
    return {"question": shown[0]["text"], "options": shown[0]["options"], "questions": shown}


def context_of(campaign: Campaign, columns: dict[str, Any]) -> list[dict[str, str]]:
    shown = []
    for field in campaign.context_fields:
        if (value := columns.get(field["name"])) not in (None, ""):
            shown.append({"name": field["name"], "text": str(value)})
            if field["format"] == "markdown":
                shown[-1]["html"] = markdown(str(value))
    return shown
