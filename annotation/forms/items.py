"""The form that corrects an item."""

from typing import Any

from annotation.forms.campaigns import EditForm
from annotation.forms.entries import Text
from annotation.models import Item

_TITLES = {"warning": "Content warning", "text": "Text", "text_a": "Side A", "text_b": "Side B"}


class ItemForm(EditForm):
    """Has a field for each text that workers see with the item."""

    def __init__(self, item: Item, data: Any = None) -> None:
        super().__init__(data)
        shown = [field["name"] for field in item.campaign.context_fields]
        self.columns = {f"context_{number}": name for number, name in enumerate(shown)}
        texts = {key: (name, (item.columns or {}).get(name)) for key, name in self.columns.items()}
        texts |= {name: (title, getattr(item, name)) for name, title in _TITLES.items()}
        for name, (title, text) in texts.items():
            if text:
                self.fields[name] = Text(title, 4, initial=text)

    def changes(self, edited: set[str]) -> dict[str, Any]:
        parts = super().changes(edited)
        columns = {name: parts.pop(key) for key, name in self.columns.items() if key in parts}
        return parts | {"columns": columns}
